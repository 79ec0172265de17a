"""A turn in its place in a lesson: split and tokenised once, and parsed once where that is needed."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tutorlens.core.records import Turn
from tutorlens.maths.claims import Claim, claims_in, slips_in
from tutorlens.maths.questions import Question, questions_in
from tutorlens.maths.sentences import Sentence, sentences
from tutorlens.reading.facts import Exchange, Words
from tutorlens.text.tokens import MATHS, QUESTION, has_kinds, pack, terms_in
from tutorlens.text.words import has_number, numbers

if TYPE_CHECKING:
    from tutorlens.reading.progress import Progress

_NUMBERS_OF_AN_EXERCISE = 3
_LONGEST_CHATTER = 80
_NUMBER_WORD = re.compile(r"teen|ty\b|hundred|thousand|million")


class Utterance:
    # Set when it is read: the progress after it, and for a tutor's turn what a rule sees.
    progress: "Progress"
    exchange: Exchange

    def __init__(
        self, turn: Turn, previous: "Utterance | None", reference: str | None = None, is_judged: bool = True
    ) -> None:
        self.role, self.text, self.state = turn
        self.previous = previous
        self.reference = reference
        #: If not, it is read only for what later turns need.
        self.is_judged = is_judged
        self.number: int = previous.number + 1 if previous else 1
        self.sentences = sentences(turn.text) or [Sentence(0, "")]
        #: Each sentence's tokens.
        self.packed = [pack(sentence.text) for sentence in self.sentences]
        #: The earlier turn that first held a number, and so is taken to set the first problem.
        self.opening: Utterance | None = None
        #: The lesson's first two turns, if they come before it.
        self.first_turns: tuple[Utterance, ...] = ()
        if previous:
            self.first_turns = previous.first_turns if previous.number > 2 else (*previous.first_turns, previous)
            self.opening = previous.opening or (previous if has_number(previous.text) else None)
        self._claims: list[Claim] | None = None
        self._slips: list[Claim] | None = None
        self._numbers: frozenset[float] | None = None
        self._terms: frozenset[int] | None = None
        self._questions: dict[int, list[Question]] = {}

    @property
    def claims(self) -> list[Claim]:
        if self._claims is None:
            self._claims = claims_in(self.sentences)
        return self._claims

    @property
    def slips(self) -> list[Claim]:
        """Its claims that don't hold, which are cheaper to find than all."""
        if self._slips is None:
            self._slips = slips_in(self.sentences)
        return self._slips

    @property
    def numbers(self) -> frozenset[float]:
        if self._numbers is None:
            self._numbers = frozenset(numbers(self.text))
        return self._numbers

    @property
    def terms(self) -> frozenset[int]:
        """Hashes of its numbers and content words."""
        if self._terms is None:
            self._terms = terms_in(b"".join(self.packed))
        return self._terms

    def terms_of(self, position: int) -> frozenset[int]:
        return terms_in(self.packed[position])

    @property
    def is_chatter(self) -> bool:
        """Whether it is short, and has no question, number or maths word."""
        return len(self.text) < _LONGEST_CHATTER and not has_kinds(b"".join(self.packed), MATHS | QUESTION)

    @property
    def only_invites(self) -> bool:
        """Whether it names no number or maths word, as in "Have a go", and so leaves the open question as it was."""
        return self.role == "tutor" and not has_kinds(b"".join(self.packed), MATHS)

    def may_hold(self, amount: float) -> bool:
        """Whether a whole number may be written in it, in digits or in words."""
        return amount in self.numbers or bool(_NUMBER_WORD.search(self.text))

    def words_of(self, position: int, confidence: float) -> Words:
        sentence = self.sentences[position]
        return Words(sentence.start, sentence.end, confidence)

    def questions(self, positions: Iterable[int]) -> list[Question]:
        """What these sentences may ask."""
        found = []
        # Numbers all through a turn make a word problem or a recap, and no stock exercise such as an area.
        may_be_exercise = len(self.numbers) <= _NUMBERS_OF_AN_EXERCISE or len(self.sentences) < 3
        for position in positions:
            if position not in self._questions:
                self._questions[position] = questions_in(self.sentences[position], position, may_be_exercise)
            found += self._questions[position]
        return found


def chained(
    turns: Iterable[Turn], reference: str | None = None, previous: Utterance | None = None, is_judged: bool = True
) -> list[Utterance]:
    found = []
    for turn in turns:
        previous = Utterance(turn, previous, reference, is_judged)
        found.append(previous)
    return found
