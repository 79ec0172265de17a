"""Find the final answer in a reference solution."""

import re
from functools import lru_cache
from typing import NamedTuple

from tutorlens.maths.text import numbers
from tutorlens.maths.turns import shorten

_SQUARED_UNIT = re.compile(r"\b(?:[ckm]?m|in|ft|units?)\^[23]")
_FINAL_ANSWER = re.compile(r"####|\\boxed|[aA]nswer(?: is|:)")
_SEVERAL_VALUES = re.compile("[a-z] ?=.*[a-z] ?=")
_MOST_FINAL_NUMBERS = 4


class Reference(NamedTuple):
    text: str
    final_text: str
    # The numbers that a reply must hold to state the final answer.
    final_numbers: list[float]


def _final_text(reference: str) -> str:
    """What follows the last = or "answer is" on the last line."""
    line = _SQUARED_UNIT.sub("", reference[-300:].strip().rpartition("\n")[2])
    marked = _FINAL_ANSWER.split(line)
    if len(marked) > 1 or _SEVERAL_VALUES.search(line):
        return marked[-1]
    return line.rpartition("=")[2]


@lru_cache(maxsize=256)
def read_reference(text: str) -> Reference:
    final_text = _final_text(text)
    found = numbers(final_text)
    return Reference(shorten(text), final_text, found if len(found) <= _MOST_FINAL_NUMBERS else found[-1:])
