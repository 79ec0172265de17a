"""Read a student's turn. It says unknown rather than guess."""

from msgspec.structs import replace

from tutorlens.core.records import Source
from tutorlens.maths.claims import any_holds
from tutorlens.reading.attempts import ENOUGH, Attempt, Check
from tutorlens.reading.facts import Act, StudentTurn
from tutorlens.reading.learned.mentions import MentionModel
from tutorlens.reading.learned.network import DISTRESS, Cues
from tutorlens.reading.problems import Problem
from tutorlens.reading.progress import Progress
from tutorlens.reading.utterances import Utterance
from tutorlens.text.words import numbers, persons

_ACTS: tuple[Act, ...] = ("attempts", "insists", "begs", "stuck", "other")
_LIKELY = 0.5
_POSSIBLE = 0.1
_CURT_WORDS = 2


def read_student(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> StudentTurn:
    student = _read(turn, cues, progress, model)
    if not student.is_in_distress:
        return student
    words = turn.text[student.distress.start : student.distress.end]
    speaks_of = persons(words)
    if numbers(words) and 1 not in speaks_of and _retells(turn, cues.sentences[DISTRESS], progress.problem):
        return replace(student, distress=student.distress._replace(confidence=0.0))
    return replace(student, is_own_distress=speaks_of & {1, 3} == {1} and not numbers(words))


def _retells(turn: Utterance, position: int, problem: Problem) -> bool:
    """Whether a sentence is mostly in the words of a problem that was set before."""
    terms = turn.terms_of(position)
    return problem.turn != turn.number and 2 * len(terms & problem.terms) >= len(terms)


def _is_curt(turn: Utterance, cues: Cues) -> bool:
    asks_for_help = cues.begs + cues.stuck > _LIKELY
    return turn.is_chatter and not asks_for_help and len(turn.text.split()) <= _CURT_WORDS


def _read(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> StudentTurn:
    acts = [cues.attempts, cues.insists, cues.begs, cues.stuck, cues.other]
    act = _ACTS[acts.index(max(acts))]
    distress = turn.words_of(cues.sentences[DISTRESS], cues.distress)
    is_english = not cues.is_foreign
    question = progress.problem.question if progress.problem.turn == turn.number else None
    if question and numbers(turn.text[question.end :]) and cues.has_answer < _LIKELY:
        cues = cues._replace(has_answer=_LIKELY)  # a number after the problem may be the student's answer
    if turn.state == "no attempt" or (turn.state is None and cues.has_answer < _POSSIBLE and is_english):
        source: Source = "input" if turn.state else "model"
        confidence = 1 - cues.has_answer  # what the input calls no attempt may still be taken for one
        return StudentTurn(
            "no attempt",
            confidence,
            source,
            act,
            distress,
            insists=cues.insists,
            is_small_talk=act == "other" and turn.is_chatter and cues.distress < _LIKELY,
            is_curt=not turn.state and _is_curt(turn, cues),
        )
    attempt = Attempt(turn, cues, progress, model)
    check = attempt.check()
    may_have_solved = False
    if turn.state:
        is_final = check.is_final if check.state == turn.state else cues.is_final > _LIKELY
        is_step = turn.state == "right" and attempt.is_on_target is False
        check = Check(turn.state, 1.0, is_final and not is_step, "input")
    elif (check.confidence < ENOUGH or check.state == "wrong") and cues.has_answer < _LIKELY and is_english:
        check = Check("no attempt", 1 - cues.has_answer, False, "model")
    elif check.confidence < ENOUGH:
        may_have_solved = check.state == "right" and check.is_final and check.confidence > _LIKELY
        check = Check("unknown", 0.0, cues.is_final > _LIKELY, "model")
    return StudentTurn(
        check.state,
        check.confidence,
        check.source,
        act,
        distress,
        check.is_final,
        attempt.answer if check.state != "no attempt" else (),
        cues.insists,
        None if turn.state else attempt.suspicion,
        # It matters only for a turn that defends an answer, which spares the others the parser.
        shows_working=min(progress.doubted, cues.insists) > _POSSIBLE and any_holds(turn.sentences),
        is_english=is_english,
        is_curt=_is_curt(turn, cues),
        reaches_answer=may_have_solved or (check.state == "right" and check.is_final),
    )
