"""Cut a dialogue into passages, and check the student's arithmetic."""

import re
from functools import lru_cache
from typing import NamedTuple

from tutorlens.maths import arithmetic
from tutorlens.maths.packed import pack
from tutorlens.maths.text import numbers
from tutorlens.records import Dialogue, Turn

# Where a passage stands, as bits.
PROBLEM, STUDENT, TUTOR, LAST_STUDENT, LAST_TUTOR, SLIP, SLIP_VALUE, REFERENCE, FINAL = (1 << bit for bit in range(9))

# Past these sizes, the middle of a history or of a turn is not read.
MOST_TURNS = 24
MOST_TURN_CHARS = 6000
_SQUARED_UNIT = re.compile(r"\b(?:[ckm]?m|in|ft|units?)\^[23]")
_FINAL_ANSWER = re.compile(r"####|\\boxed|[aA]nswer(?: is|:)")


class Slip(NamedTuple):
    turn: int
    text: str
    value: float


def shorten(text: str) -> str:
    half = MOST_TURN_CHARS // 2
    return text if len(text) <= MOST_TURN_CHARS else f"{text[:half]}\n{text[-half:]}"


def final_answer(reference: str) -> str:
    """What follows the last = or "answer is" on the reference's last line."""
    line = _SQUARED_UNIT.sub("", reference[-300:].strip().rpartition("\n")[2])
    marked = _FINAL_ANSWER.split(line)
    return marked[-1] if len(marked) > 1 or re.search("[a-z] ?=.*[a-z] ?=", line) else line.rpartition("=")[2]


def _as_text(values: list[float]) -> str:
    return " ".join(f"{abs(value):.12f}" for value in values)


class Working:
    """Read once for each dialogue, and shared by its replies."""

    def __init__(self, dialogue: Dialogue, reference: str | None) -> None:
        self.turns = list(enumerate(dialogue.turns, 1))
        self.shortened = len(self.turns) > MOST_TURNS or any(len(text) > MOST_TURN_CHARS for _, text in dialogue.turns)
        if self.shortened:
            kept = self.turns[:2] + self.turns[2:][2 - MOST_TURNS :]
            self.turns = [(number, Turn(role, shorten(text))) for number, (role, text) in kept]
        self.final_text = final_answer(reference) if reference else ""
        found = numbers(self.final_text) if reference else []
        #: The numbers that a reply must hold to state the final answer.
        self.final_answer = found if len(found) <= 4 else found[-1:]
        self.slips: list[Slip] = []
        # Each has a text, a place and a turn. A passage is a tutor's turn, or a line or sentence of the student's.
        passages: list[tuple[str, int, int]] = []
        for number, (role, text) in self.turns:
            is_last, opening = number + 2 > len(dialogue.turns), PROBLEM if number == 1 else 0
            if role == "tutor":
                passages.append((text, TUTOR | opening | LAST_TUTOR * is_last, number))
                continue
            place = STUDENT | opening | LAST_STUDENT * is_last
            for sentence in text.replace(". ", ".\n").replace("? ", "?\n").replace("! ", "!\n").split("\n"):
                has_slip = "=" in sentence and self._note_slips(number, sentence)
                passages.append((sentence, place | SLIP if has_slip else place, number))
        if self.slips:
            passages.append((_as_text([slip.value for slip in self.slips]), SLIP_VALUE, 0))
        if reference:
            passages += [(shorten(reference), REFERENCE, 0), (_as_text(self.final_answer), FINAL, 0)]
        self.texts, self.places, self.turn_numbers = zip(*passages, strict=True)
        self.packed = list(map(pack, self.texts))

    def _note_slips(self, turn: int, sentence: str) -> bool:
        wrong = [
            Slip(turn, sentence[start:end], value) for start, end, _, value in arithmetic.wrong_equations(sentence)
        ]
        self.slips += wrong
        return bool(wrong)


read_working = lru_cache(maxsize=512)(Working)
