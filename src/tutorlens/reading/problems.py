"""The problem in hand, and its answer where the reference or exact maths gives one."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from tutorlens.core.records import Source
from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.equations import Link
from tutorlens.maths.expressions import close
from tutorlens.maths.questions import Question
from tutorlens.maths.references import Reference
from tutorlens.maths.sentences import Sentence
from tutorlens.reading.facts import CONFLICT, IN_WORDS, NO_REFERENCE
from tutorlens.reading.learned import mentions
from tutorlens.reading.learned.mentions import MentionModel
from tutorlens.reading.utterances import Utterance
from tutorlens.text.words import tokens

_SENTENCES_OF_A_PROBLEM = 8
_MOST_GIVEN = 6
_FILLERS = frozenset({"a", "an", "the", "it's", "its", "it", "is", "?"})
_IS_THE_PROBLEM = 0.6
_OVERRULES_THE_REFERENCE = 0.9


class Problem(Struct, frozen=True, gc=False):
    # The turn that set it, or 0; and that turn's text and numbers.
    turn: int = 0
    text: str = ""
    given: frozenset[float] = frozenset()
    # The terms of that turn, and of its last question.
    terms: frozenset[int] = frozenset()
    asked: frozenset[int] = frozenset()
    # Set if the reference is this problem's.
    reference: Reference | None = None
    # Set if exact maths can solve it.
    question: Question | None = None
    # The confidence that the answer is this problem's.
    confidence: float = 0.0
    equations: Sequence[Link] = ()
    # Why its answer isn't known, if it isn't.
    no_answer: str | None = NO_REFERENCE

    @property
    def answer(self) -> Sequence[Value]:
        if self.reference and self.reference.final:
            return self.reference.final
        return self.question.answer if self.question else ()

    @property
    def source(self) -> Source:
        return "input" if self.reference else "exact"

    @property
    def solution(self) -> dict[str, float]:
        """The unknowns that the answer gives one value each."""
        values = [*self.answer, *(self.question.answer if self.question and self.reference else ())]
        amounts = {(value.name, value.amount) for value in values if value.name}
        names = [name for name, _ in amounts]
        return {name: amount for name, amount in amounts if amount is not None and names.count(name) == 1}

    def is_answered_by(self, given: Sequence[Value], turn: Utterance) -> bool | None:
        """For a student's turn, and the values that it puts forward."""
        wanted = self.answer
        options = answers.options(self.text) if ") " in self.text else {}
        is_choice = bool(wanted) and wanted[0].kind == "choice"
        if wanted and (options or is_choice) and turn.number != self.turn:
            if letter := answers.choice(turn.text):
                return answers.same(letter, wanted[0]) if is_choice else _is_option(wanted, letter, options)
            if is_choice:
                return _is_option(given, wanted[0], options)
        if not wanted and self.reference:
            return _opens_with(turn.text, self.reference.final_text) or None
        holds = answers.same_sets(given, wanted) if wanted and given else None
        if self.has_parts(given):
            return None
        if holds and len(wanted) > 2 and all(self.given.issuperset(own.expression.numbers()) for own in wanted):
            return all(map(answers.same, given, wanted))  # the problem's own numbers, to be put in order
        return holds

    def has_parts(self, given: Sequence[Value]) -> bool:
        """Whether they are some of the answer's values, and not all."""
        wanted = self.answer
        return 0 < len(given) < len(wanted) and all(any(answers.same(own, part) for part in wanted) for own in given)

    def is_finished_by(self, given: Sequence[Value]) -> bool:
        """Asked to write 0.75 as a fraction, a student who says 0.75 has the right value and no answer."""
        if len(given) != 1 or len(self.answer) != 1 or given[0].side is None:
            return True
        written = given[0].expression
        is_other_form = written.operation != self.answer[0].expression.operation
        is_as_posed = self.question is not None and written == self.question.posed
        is_copied = is_as_posed or (is_other_form and self.given.issuperset(written.numbers()))
        return answers.is_finished(given[0], self.answer[0]) and not is_copied

    def has_step(self, given: Sequence[Value]) -> bool:
        """Whether a result lies on the way: it is in a worked reference, or links the given numbers to the answer."""
        amount = given[-1].amount if given else None
        if amount is None or amount in self.given:
            return False
        if self.reference and amount in self.reference.amounts:
            return True
        answer = self.answer[0].amount
        if answer is None or len(self.given) > _MOST_GIVEN:
            return False
        leads_on = any(_makes(amount, third, answer) for third in self.given)
        return leads_on and any(_makes(first, second, amount) for first in self.given for second in self.given)

    def with_reference(self, reference: Reference) -> "Problem":
        question = self.question
        agrees = answers.same_sets(question.answer, reference.final) if question and reference.final else None
        is_comparable = question is not None and len(question.answer) == len(reference.final)
        if agrees is False and is_comparable and self.confidence > _OVERRULES_THE_REFERENCE:
            return replace(self, reference=None, question=None, confidence=0.0, no_answer=CONFLICT)
        if agrees is False or (reference.final and not agrees):
            question = None
        no_answer = None if reference.final or question else IN_WORDS
        return replace(self, reference=reference, question=question, confidence=1.0, no_answer=no_answer)


def _makes(first: float, second: float, result: float) -> bool:
    """By one operation."""
    quotients = (first / second, second / first) if first and second else ()
    return any(close(own, result, 1e-9) for own in (first + second, abs(first - second), first * second, *quotients))


def _is_option(given: Sequence[Value], letter: Value, options: dict[str, str]) -> bool | None:
    offered = Sentence(0, options.get(chr(int(letter.parts[0])), "")).values
    return answers.same_sets(given, offered) if given and offered else None


def _opens_with(text: str, answer: str) -> bool:
    """For an answer in words."""
    wanted, said = ([word for word in tokens(own) if word not in _FILLERS] for own in (answer, text[:300]))
    return bool(wanted) and said[: len(wanted)] == wanted


def candidates(turn: Utterance) -> list[Question]:
    """What may be the problem that a turn sets."""
    return turn.questions(range(len(turn.sentences))[-_SENTENCES_OF_A_PROBLEM:])


def set_by(turn: Utterance, model: MentionModel, no_answer: str = NO_REFERENCE) -> Problem:
    found = candidates(turn)
    scores = [model(mentions.posed("problem", turn, question)) for question in found]
    equations = [claim.equation for claim in turn.claims if claim.equation]
    if turn.role == "student":
        equations = equations[:1]  # the others may be their own working
    asks = next((at for at in reversed(range(len(turn.sentences))) if "?" in turn.sentences[at].text), -1)
    problem = Problem(
        turn.number, turn.text, turn.numbers, turn.terms, turn.terms_of(asks), equations=equations, no_answer=no_answer
    )
    if not found or max(scores) < _IS_THE_PROBLEM:
        return problem
    return replace(problem, question=found[scores.index(max(scores))], confidence=max(scores), no_answer=None)
