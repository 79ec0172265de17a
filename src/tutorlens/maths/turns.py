"""Analyse one turn by itself. Every later turn of its lesson reuses the outcome."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from tutorlens.core.records import Role, Turn
from tutorlens.maths import sums

# The middle of a longer turn is not read.
MOST_TURN_CHARS = 6000


class Slip(NamedTuple):
    """An equation that doesn't hold, and what its left side comes to."""

    passage: int
    text: str
    value: float


@dataclass(slots=True, eq=False)
class TurnAnalysis:
    role: Role
    text: str
    # A tutor's whole turn, or each line and sentence of a student's.
    passages: list[str]
    slips: list[Slip]


def shorten(text: str) -> str:
    half = MOST_TURN_CHARS // 2
    return text if len(text) <= MOST_TURN_CHARS else f"{text[:half]}\n{text[-half:]}"


def place_in(text: str, offset: int) -> int:
    """Where an offset in `shorten(text)` lies in the text itself."""
    is_after_the_cut = len(text) > MOST_TURN_CHARS and offset > MOST_TURN_CHARS // 2
    return offset + len(text) - MOST_TURN_CHARS - 1 if is_after_the_cut else offset


@lru_cache(maxsize=1024)
def analyse(turn: Turn) -> TurnAnalysis:
    """`turn` is already shortened, so that the cache stays small."""
    role, text = turn
    if role == "tutor":
        return TurnAnalysis(role, text, [text], [])
    sentences = text.replace(". ", ".\n").replace("? ", "?\n").replace("! ", "!\n").split("\n")
    slips = []
    for position, sentence in enumerate(sentences):
        if "=" in sentence:
            for equation in sums.wrong_equations(sentence):
                slips.append(Slip(position, sentence[equation.start : equation.end], equation.value))
    return TurnAnalysis(role, text, sentences, slips)
