"""Fit the models that work inside the fold: the checks of an attempt, and a tutor's telling, steps and repeats.

They see the network's cues, so they learn from those of networks that didn't see the lesson.
"""

import random
import re
from collections.abc import Iterator, Mapping, Sequence

from tools.fit_mentions import Sample, Weights, weights_by_use
from tools.labelled import LabelledLesson, LabelledTurn, sentences
from tools.network_examples import sentence_at, utterances
from tutorlens.maths.claims import step_holds
from tutorlens.reading.attempts import is_plain
from tutorlens.reading.fold import fold
from tutorlens.reading.learned.mentions import Mention, MentionModel, announced, asserted, blame, told
from tutorlens.reading.learned.network import Cues
from tutorlens.reading.tutors import step_mention
from tutorlens.reading.utterances import Utterance

# What they learn changes what the fold carries forward, and so what they see.
_ROUNDS = 3
_CHANGED_WEIGHT = 0.15
_FAULTS = {"told": "tells-answer", "announced": "tells-answer", "step": "wrong-maths", "repeats": "repeats-itself"}


class _Recorder(MentionModel):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.seen: list[Mention] = []

    def __call__(self, mention: Mention) -> float:
        self.seen.append(mention)
        return super().__call__(mention) if mention.use in self._weights else 0.9


def _labelled(mentions: Sequence[Mention], turn: LabelledTurn, student: LabelledTurn | None) -> Iterator[Sample]:
    for mention in mentions:
        state, by, _ = mention.use.partition(" by ")
        if by and student:
            yield mention, student.state == state, 1.0
        elif mention.use in _FAULTS:
            is_fault = _FAULTS[mention.use] in turn.faults
            # A faulty turn may hold several, of which only one is to blame.
            yield mention, is_fault, 1 / sum(own.use == mention.use for own in mentions) if is_fault else 1.0


def _sound_steps(turn: Utterance, model: MentionModel) -> Iterator[Sample]:
    """Few steps are false, so those that do follow show how a step is worded."""
    if turn.previous:
        progress = turn.previous.progress
        earlier = [*progress.problem.equations, *progress.equations]
        for claim in turn.claims:
            if claim.equation and step_holds(claim.equation, earlier, {}) and claim.equation not in earlier:
                yield step_mention(turn, claim, claim.equation, progress, model(asserted(turn, claim))), True, 0.5


def _chance_mentions(turn: Utterance, cues: Cues) -> Iterator[Sample]:
    """Any number that a sound turn only mentions might have been the answer by chance."""
    for position, sentence in enumerate(turn.sentences):
        for value in sentence.values:
            if not value.is_result and value.kind == "number" and is_plain(value):
                yield told(turn, position, value, cues.tells), False, 0.02


def _samples(lessons: Sequence[LabelledLesson], cues: Mapping[str, list[Cues]], weights: Weights) -> Iterator[Sample]:
    recorder = _Recorder(weights)
    for lesson in lessons:
        for reference in dict.fromkeys((lesson.reference, None)):
            student = None
            turns = utterances(lesson.turns, reference)
            for labelled, turn, own in zip(lesson.turns, turns, cues[lesson.name], strict=True):
                student = labelled if turn.role == "student" else student
                recorder.seen = []
                fold(turn, own, recorder)
                # Beside a known answer, only other values are asked about, and few of those are labelled as told.
                seen = [own for own in recorder.seen if own.use != "announced" or not turn.progress.problem.answer]
                is_sound = turn.role == "tutor" and not labelled.faults
                steps = (*_sound_steps(turn, recorder), *_chance_mentions(turn, own)) if is_sound else ()
                for mention, label, weight in (*_labelled(seen, labelled, student), *steps):
                    yield mention, label, weight / 2


def _accepted_mistakes(
    lessons: Sequence[LabelledLesson], cues: Mapping[str, list[Cues]], weights: Weights
) -> Iterator[Sample]:
    """Few lessons accept a wrong final answer. Under a changed reference, every solved one does."""
    recorder = _Recorder(weights)
    rng = random.Random(0)
    for lesson in lessons:
        whole = re.fullmatch(r"(\D*)(\d+)(\D*)", lesson.reference or "")
        solved = next((at for at, turn in enumerate(lesson.turns, 1) if {"right", "final"} <= set(turn.labels)), None)
        if whole and solved:
            value = int(whole[2])
            other = rng.choice([value + 1, value + 2, value + 10, 2 * value + 1, 3 * value + 1, value // 2])
            turns = utterances(lesson.turns[: solved + 1], f"{whole[1]}{other}{whole[3]}")
            for turn, own in zip(turns, cues[lesson.name], strict=False):
                recorder.seen = []
                fold(turn, own, recorder)
            yield from ((own, True, _CHANGED_WEIGHT) for own in recorder.seen if own.use == "wrong by reply")


def _blames(lessons: Sequence[LabelledLesson]) -> Iterator[Sample]:
    """Turns that accept an answer show how a tutor speaks of the student's work without blame."""
    yield from ((blame(text), tag == "blames", 1.0) for tag, text in sentences() if tag in ("blames", "spares"))
    for lesson in lessons:
        has_attempted = False
        for labelled, turn in zip(lesson.turns, utterances(lesson.turns), strict=True):
            has_attempted |= labelled.state in ("right", "wrong")
            doubting = {sentence_at(turn, place) for place in labelled.places("no")}
            for position, sentence in enumerate(turn.sentences if turn.role == "tutor" else ()):
                if "accepts" in labelled.labels:
                    yield blame(sentence.text), False, 0.3
                elif not has_attempted and (position in doubting or not doubting):
                    yield blame(sentence.text), position in doubting, 1.0


def _announcements() -> Iterator[Sample]:
    for tag, text in sentences():
        if tag == "announces":
            turn = utterances([LabelledTurn("student", "What is 1 + 1?"), LabelledTurn("tutor", text)])[-1]
            last = len(turn.sentences) - 1
            yield announced(turn, last, turn.sentences[last].values[-1], tells=0.4, closes=0.9), True, 0.5


def fit(lessons: Sequence[LabelledLesson], cues: Mapping[str, list[Cues]], mention_weights: Weights) -> Weights:
    weights = mention_weights = mention_weights | weights_by_use(_blames(lessons), strength=2)
    for _ in range(_ROUNDS):
        samples = [*_samples(lessons, cues, weights), *_accepted_mistakes(lessons, cues, weights), *_announcements()]
        weights = mention_weights | weights_by_use(samples, strength=4, word_scale=0.2)
    return weights
