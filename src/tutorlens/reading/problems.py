"""The problem in hand, and its answer where the reference or exact maths gives one."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from tutorlens.core.lessons import Source
from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.equations import Link
from tutorlens.maths.questions import Question
from tutorlens.maths.references import Reference
from tutorlens.reading.learned import mentions
from tutorlens.reading.learned.mentions import MentionModel
from tutorlens.reading.utterances import Utterance

NO_REFERENCE = "there is no reference, and exact maths can't solve the problem"
LATER_PROBLEM = "the reference is for another problem, and exact maths can't solve this one"
CONFLICT = "exact maths solves the problem, and contradicts the reference"
IN_WORDS = "the reference's final answer is in words, or couldn't be found"
_SENTENCES_OF_A_PROBLEM = 8
_IS_THE_PROBLEM = 0.6
_OVERRULES_THE_REFERENCE = 0.9


class Problem(Struct, frozen=True, gc=False):
    # The turn that set it, or 0; and that turn's text and numbers.
    turn: int = 0
    text: str = ""
    given: frozenset[float] = frozenset()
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


def candidates(turn: Utterance) -> list[Question]:
    """What may be the problem that a turn sets."""
    return turn.questions(range(len(turn.sentences))[-_SENTENCES_OF_A_PROBLEM:])


def set_by(turn: Utterance, model: MentionModel, no_answer: str = NO_REFERENCE) -> Problem:
    found = candidates(turn)
    scores = [model(mentions.posed("problem", turn, question)) for question in found]
    equations = [claim.equation for claim in turn.claims if claim.equation]
    if turn.role == "student":
        equations = equations[:1]  # the others may be their own working
    problem = Problem(turn.number, turn.text, turn.numbers, equations=equations, no_answer=no_answer)
    if not found or max(scores) < _IS_THE_PROBLEM:
        return problem
    return replace(problem, question=found[scores.index(max(scores))], confidence=max(scores), no_answer=None)
