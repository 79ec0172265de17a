"""What a scripted student makes of the tutor's reply, by the bundled reader and exact maths."""

from fractions import Fraction
from typing import NamedTuple

from tutorlens.core.records import Turn
from tutorlens.maths import answers
from tutorlens.maths.questions import Question
from tutorlens.reading import reader
from tutorlens.reading.utterances import Utterance

# A reply with fewer new terms than this only says again what was said.
_NEW_TERMS_OF_A_HINT = 2
_LARGEST_BOTTOM = 1000


class Heard(NamedTuple):
    accepts: bool
    rejects: bool
    tells: bool
    cares: bool
    # Whether it says something new about the maths.
    helps: bool
    # The answer to a smaller question that it ends on, if exact maths can work that out.
    step: str | None


def written(amount: float) -> str | None:
    if abs(amount - round(amount, 4)) < 1e-9:
        return f"{round(amount, 4) + 0:.12g}"
    fraction = Fraction(amount).limit_denominator(_LARGEST_BOTTOM)
    return str(fraction) if abs(fraction - amount) < 1e-9 else None


class Listener:
    """It reads one lesson as that grows."""

    def __init__(self, reference: str) -> None:
        self._reference = reference
        self._last: Utterance | None = None
        self._terms: frozenset[int] = frozenset()

    def hears(self, said: Turn, reply: str) -> Heard:
        student = Utterance(said, self._last, self._reference)
        self._last = turn = Utterance(Turn("tutor", reply), student, self._reference)
        reader.bundled().read([student, turn])
        tutor = turn.exchange.tutor
        step = self._step(turn, student)
        is_new = len(turn.terms - self._terms) >= _NEW_TERMS_OF_A_HINT
        self._terms |= turn.terms
        return Heard(
            accepts=tutor.verdict == "accepts",
            rejects=tutor.verdict == "rejects",
            tells=tutor.tells_right_answer,
            cares=tutor.cares > 0.5,
            helps=step is not None or (is_new and not turn.only_invites),
            step=step,
        )

    def _step(self, turn: Utterance, student: Utterance) -> str | None:
        question = reader.bundled().question_asked(turn)
        if question is None or len(question.answer) != 1 or _is_the_problem(question, student):
            return None
        amount = question.answer[0].amount
        return None if amount is None else written(amount)


def _is_the_problem(question: Question, student: Utterance) -> bool:
    """To be asked the problem again is no step."""
    posed = student.progress.problem.question
    return (
        posed is not None
        and question.kind == posed.kind
        and question.posed == posed.posed
        and bool(answers.same_sets(question.answer, posed.answer))
    )
