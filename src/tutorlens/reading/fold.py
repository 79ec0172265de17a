"""Read a lesson once, forwards: each turn's facts follow from its words and from the progress so far."""

from msgspec.structs import replace

from tutorlens.maths.references import read_reference
from tutorlens.reading import problems
from tutorlens.reading.facts import LATER_PROBLEM, NO_REFERENCE, Exchange
from tutorlens.reading.learned import checks
from tutorlens.reading.learned.mentions import MentionModel
from tutorlens.reading.learned.network import Cues
from tutorlens.reading.progress import Progress
from tutorlens.reading.students import ENOUGH, read_student
from tutorlens.reading.tutors import read_tutor
from tutorlens.reading.utterances import Utterance
from tutorlens.text.words import has_number

_START = Progress()
_LIKELY = 0.5
_POSSIBLE = 0.1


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
    if cues.sets_new_problem < _LIKELY:
        return replace(progress, may_be_another_problem=True)
    had_reference = problem.reference is not None or problem.no_answer == LATER_PROBLEM
    return progress.with_problem(problems.set_by(turn, model, LATER_PROBLEM if had_reference else NO_REFERENCE))


def _after_student(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> Progress:
    progress = _with_any_problem(turn, cues, progress, model)
    progress = progress.after_student(read_student(turn, cues, progress, model))
    return progress.with_equations(turn) if progress.problem.equations else progress


def _settled_by_reply(progress: Progress, cues: Cues, model: MentionModel) -> Progress:
    """Whether an answer that misses the target was meant as final shows best in the reply to it."""
    student = progress.student
    if student.off_target is None or student.state not in ("unknown", "wrong"):
        return progress
    confidence = model(checks.after_reply(student.off_target, cues))
    if confidence < max(ENOUGH, student.confidence):
        return progress
    settled = replace(student, state="wrong", confidence=confidence, source=progress.problem.source, is_final=True)
    return replace(progress.after_student(settled), doubted=progress.doubted)


def _after_tutor(turn: Utterance, cues: Cues, progress: Progress, model: MentionModel) -> Progress:
    progress = _settled_by_reply(progress, cues, model)
    tutor = read_tutor(turn, cues, progress, model)
    turn.exchange = Exchange(
        progress.student,
        tutor,
        progress.doubted,
        progress.has_attempted,
        progress.has_solved,
        progress.has_open_mistake,
        progress.problem.no_answer,
    )
    return _with_any_problem(turn, cues, progress.after_tutor(tutor), model).with_equations(turn)
