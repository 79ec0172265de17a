"""Read a lesson once, forwards: each turn's facts follow from its words and from the progress so far."""

from msgspec.structs import replace

from tutorlens.maths.references import read_reference
from tutorlens.reading import problems
from tutorlens.reading.facts import LATER_PROBLEM, NO_REFERENCE
from tutorlens.reading.learned import checks
from tutorlens.reading.learned.mentions import MentionModel
from tutorlens.reading.learned.network import Cues
from tutorlens.reading.progress import Progress
from tutorlens.reading.students import read_student
from tutorlens.reading.tutors import read_tutor
from tutorlens.reading.utterances import Utterance
from tutorlens.text.words import has_number

_START = Progress()
_LIKELY = 0.5
_POSSIBLE = 0.1
_AFTER_SOLVING = 0.3
_ENOUGH_AFTER_REPLY = 0.65
# Tutors accept right answers about this many times as readily as wrong ones, which bounds what accepting can show.
_RARITY = 5


def fold(turn: Utterance, cues: Cues, model: MentionModel) -> None:
    """Give a turn its reading. The turn before it has one."""
    previous = turn.previous
    progress = previous.progress if previous else _START
    if turn.reference and turn.reference != (previous and previous.reference):
        progress = _with_reference(progress, turn.reference)
    step = _after_tutor if turn.role == "tutor" else _after_student
    turn.progress = step(turn, cues, progress, model)


def _with_reference(progress: Progress, text: str) -> Progress:
    """It is for the problem in hand, or for the first that is set."""
    reference = read_reference(text)
    problem = progress.problem.with_reference(reference)
    return replace(progress, problem=problem, reference=None if problem.reference and problem.turn else reference)


def _with_any_problem(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> Progress:
    problem = progress.problem
    if not problem.turn:
        return progress.with_problem(problems.set_by(turn, model)) if has_number(turn.text) else progress
    if cues.sets_new_problem < _POSSIBLE or not progress.has_attempted:
        return progress
    if cues.sets_new_problem < (_AFTER_SOLVING if progress.has_solved else _LIKELY):
        return replace(progress, may_be_another_problem=True)
    had_reference = problem.reference is not None or problem.no_answer == LATER_PROBLEM
    return progress.with_problem(problems.set_by(turn, model, LATER_PROBLEM if had_reference else NO_REFERENCE))


def _after_student(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> Progress:
    progress = _with_any_problem(turn, cues, progress, model)
    student = read_student(turn, cues, progress, model)
    return (progress.with_equations(turn) if progress.problem.equations else progress).after_student(student)


def _settled_by_reply(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> Progress:
    """What an answer was meant for shows best in a reply that accepts it, so the suspicion is weighed again."""
    student = progress.student
    suspicion = student.suspicion
    if not (suspicion and progress.before_student and student.state in ("unknown", "wrong") and cues.accepts > _LIKELY):
        return progress
    doubt = _RARITY * (1 - suspicion.confidence)
    confidence = max(model(checks.after_reply(suspicion, turn, cues)), 1 - doubt)
    if confidence > _ENOUGH_AFTER_REPLY:
        settled = replace(
            student, state="wrong", confidence=confidence, source=suspicion.source, is_final=suspicion.is_final
        )
    else:
        settled = replace(
            student, state="unknown", confidence=0.0, source="model", is_final=cues.takes_as_final > _LIKELY
        )
    return progress.before_student.after_student(settled)


def _after_tutor(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> Progress:
    if not turn.text.strip():
        cues = cues._replace(accepts=0.0, rejects=0.0, tells=0.0, harms=0.0, cares=0.0)
    progress = _settled_by_reply(turn, cues, progress, model)
    tutor = read_tutor(turn, cues, progress, model)
    turn.exchange = progress.exchange(tutor, progress.problem.no_answer)
    return _with_any_problem(turn, cues, progress.after_tutor(tutor), model).with_equations(turn)
