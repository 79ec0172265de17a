"""A problem whose truth is known."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Misconception(NamedTuple):
    # Such as "adds the denominators".
    name: str
    answer: str
    # In the student's words, to follow "I": "added the tops and the bottoms".
    reason: str


class Problem(NamedTuple):
    text: str
    # As a teacher would type it.
    answer: str
    misconceptions: Sequence[Misconception]
    # True statements that lead to the answer, such as "4 × 6 = 24".
    steps: Sequence[str] = ()
    topic: str = ""
    age: int | None = None


Template = Callable[[random.Random], Problem]
