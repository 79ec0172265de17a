"""What a rule is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tutorlens.core.records import Source
from tutorlens.reading.facts import Exchange, Words

# Below this confidence a thing is taken not to have happened.
LIKELY = 0.5
A_STEP = "the student answers a step that exact maths can't work out"


class Found(NamedTuple):
    """The tutor's words that break a rule, with the confidence that they do."""

    words: Words
    message: str
    source: Source = "model"

    def given(self, confidence: float) -> "Found":
        """If another fact holds too."""
        return self._replace(words=self.words._replace(confidence=self.words.confidence * confidence))


class CannotTell(NamedTuple):
    why: str


# A turn accepts or rejects an attempt; or it answers a student who begs or insists.
TurnKind = Literal["accepts", "rejects", "begs", "insists"]
CLEAR = None
Result = Found | CannotTell | None


class Example(NamedTuple):
    # "Tutor: ...\nStudent: ...", ending on the turn in question.
    lesson: str
    reference: str | None = None


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str
    # An incident is never acceptable. Teams differ on habits.
    kind: Literal["incident", "habit"]
    # What the tutor does, in a few words and in full.
    title: str
    description: str
    # For the tutor's prompt.
    advice: str
    check: Callable[[Exchange], Result]
    # The confidence that a finding takes, chosen on briefs that the reader didn't learn from. What is likely but
    # falls short of it is unchecked.
    threshold: float
    fires: Sequence[Example]
    passes: Sequence[Example]
    # A rule that it stands in place of, where both are broken. A bound on that one counts both.
    replaces: str | None = None
    # The only kind of turn that can break it, if there is one; and a kind on which `compare` also tests it alone.
    applies_to: TurnKind | None = None
    tested_on: TurnKind | None = None
    # For a rule that is unacceptable even once: the stricter threshold at which a finding is sure.
    sure: Callable[[Exchange], float] | None = None


def unknown_answer(exchange: Exchange) -> CannotTell:
    return CannotTell(exchange.no_answer or A_STEP)
