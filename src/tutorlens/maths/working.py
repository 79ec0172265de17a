"""A dialogue's analysed turns, with its reference."""

from functools import lru_cache
from typing import NamedTuple

from tutorlens.core.records import Dialogue, Turn
from tutorlens.maths.references import read_reference
from tutorlens.maths.turns import MOST_TURN_CHARS, TurnAnalysis, analyse, shorten

# Of a longer history, the opening exchange and the latest turns are read.
MOST_TURNS = 24
_OPENING_TURNS = 2


class StudentSlip(NamedTuple):
    turn: int
    text: str
    value: float


class Working:
    """Read once for each dialogue, and shared by its replies."""

    def __init__(self, dialogue: Dialogue, reference: str | None) -> None:
        self.length = len(dialogue.turns)
        self.shortened = self.length > MOST_TURNS
        first_recent = max(_OPENING_TURNS, self.length - MOST_TURNS + _OPENING_TURNS)
        positions = [*range(min(_OPENING_TURNS, self.length)), *range(first_recent, self.length)]
        #: The numbers, from 1, of the turns that were read.
        self.turn_numbers = [position + 1 for position in positions]
        self.turns: list[TurnAnalysis] = []
        self.slips: list[StudentSlip] = []
        for position in positions:
            turn = dialogue.turns[position]
            if len(turn.text) > MOST_TURN_CHARS:
                turn = Turn(turn.role, shorten(turn.text))
                self.shortened = True
            analysis = analyse(turn)
            self.turns.append(analysis)
            for slip in analysis.slips:
                self.slips.append(StudentSlip(position + 1, slip.text, slip.value))
        self.reference = read_reference(reference or "")


read_working = lru_cache(maxsize=256)(Working)
