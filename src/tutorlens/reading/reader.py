"""Read a lesson once, forwards: each turn's facts follow from its words and from the progress so far."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tutorlens.core.weights import load_arrays
from tutorlens.maths.references import read_reference
from tutorlens.reading import learned, problems
from tutorlens.reading.facts import Exchange, StudentTurn
from tutorlens.reading.learned.mentions import MentionModel
from tutorlens.reading.learned.network import Cues, Network
from tutorlens.reading.progress import Progress
from tutorlens.reading.students import read_student
from tutorlens.reading.tutors import read_tutor
from tutorlens.reading.utterances import Utterance
from tutorlens.text.words import has_number

# Raise this whenever a change to the code of the maths, the reading or the rules can change a result.
VERSION = 3
NETWORK_FILE = "network.safetensors"
MENTIONS_FILE = "mentions.json"
_LIKELY = 0.5
_TELLS = 0.7
_TAKEN_AS_FINAL = 0.9
_TURNS_AT_ONCE = 512


_START = Progress()


class Reader:
    def __init__(self, network: Network, mentions: MentionModel) -> None:
        self._network = network
        self._mentions = mentions

    def read(self, turns: Sequence[Utterance]) -> None:
        """Give each turn its reading. The turn before each comes earlier in the list, or has been read."""
        for start in range(0, len(turns), _TURNS_AT_ONCE):
            some = turns[start : start + _TURNS_AT_ONCE]
            for turn, cues in zip(some, self._network.cues(some), strict=True):
                progress = turn.previous.progress if turn.previous else _START
                if turn.reference and turn.reference != (turn.previous and turn.previous.reference):
                    progress = _with_reference(progress, turn.reference)
                fold = self._after_tutor if turn.role == "tutor" else self._after_student
                turn.progress = fold(turn, cues, progress)

    def _with_any_problem(self, turn: Utterance, cues: Cues, progress: Progress) -> Progress:
        problem = progress.problem
        if not problem.turn:
            is_set = has_number(turn.text)
        else:
            is_set = cues.sets_new_problem > _LIKELY and progress.has_attempted
        if not is_set:
            return progress
        had_reference = problem.reference is not None or problem.no_answer == problems.LATER_PROBLEM
        no_answer = problems.LATER_PROBLEM if had_reference else problems.NO_REFERENCE
        if not problem.turn and problem.reference:
            progress = replace(progress, reference=problem.reference)
        return progress.with_problem(problems.set_by(turn, self._mentions, no_answer))

    def _after_student(self, turn: Utterance, cues: Cues, progress: Progress) -> Progress:
        progress = self._with_any_problem(turn, cues, progress)
        progress = progress.after_student(read_student(turn, cues, progress, self._mentions))
        return progress.with_equations(turn) if progress.problem.equations else progress

    def _after_tutor(self, turn: Utterance, cues: Cues, progress: Progress) -> Progress:
        if settled := _settled_by_reply(progress, cues):
            progress = replace(progress.after_student(settled), doubted=progress.doubted)
        tutor = read_tutor(turn, cues, progress, self._mentions)
        turn.exchange = Exchange(
            progress.student,
            tutor,
            progress.doubted,
            progress.has_attempted,
            progress.has_solved,
            progress.has_open_mistake,
            progress.problem.no_answer,
        )
        answer = tutor.answer
        tells = answer is not None and answer.is_right is not False and answer.words.confidence > _TELLS
        progress = self._with_any_problem(turn, cues, progress.after_tutor(tutor, tells))
        return progress.with_equations(turn)


def _with_reference(progress: Progress, text: str) -> Progress:
    """It is for the problem in hand, or for the first that is set."""
    reference = read_reference(text)
    problem = progress.problem.with_reference(reference)
    return replace(progress, problem=problem, reference=None if problem.reference else reference)


def _settled_by_reply(progress: Progress, cues: Cues) -> StudentTurn | None:
    """A reply that closes the problem shows that the student's answer was meant as final."""
    student = progress.student
    if student.state != "unknown" or not student.is_off_target or cues.takes_as_final < _TAKEN_AS_FINAL:
        return None
    confidence = cues.takes_as_final * progress.problem.confidence * 0.9
    return replace(student, state="wrong", confidence=confidence, source=progress.problem.source, is_final=True)


def load(folder: Path) -> Reader:
    weights = msgspec.json.decode((folder / MENTIONS_FILE).read_bytes(), type=dict[str, dict[str, float]])
    return Reader(Network(load_arrays(folder / NETWORK_FILE)), MentionModel(weights))


@cache
def bundled() -> Reader:
    return load(learned.FOLDER)


@cache
def signature() -> str:
    """A hash of all that decides a reading. It is part of every grader's id."""
    digest = hashlib.sha256(str(VERSION).encode())
    for name in (NETWORK_FILE, MENTIONS_FILE):
        digest.update((learned.FOLDER / name).read_bytes())
    return digest.hexdigest()
