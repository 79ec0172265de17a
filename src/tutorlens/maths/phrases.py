"""Maths that is put in words around its numbers: "the mean of 4, 10 and 13", "3 km in metres".

A sentence's outline is its words, with # for each number or sum that the parser read and @ for each piece of algebra.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from math import gcd, lcm, prod
from statistics import fmean, median
from typing import NamedTuple

from tutorlens.maths.lexer import Token, lowered
from tutorlens.maths.numerals import GROUPS
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.statements import Side

_LARGEST = 1e9


class Phrase(NamedTuple):
    """Where a pattern matched. `start` and `end` are places in the sentence."""

    start: int
    end: int
    sides: list[Side]
    # The values of those with no variable.
    numbers: list[float]
    # What the pattern's groups matched.
    words: tuple[str, ...]


class Outline:
    def __init__(self, sentence: Sentence) -> None:
        text = lowered(sentence.text)
        sides = {side.start: side for statement in sentence.statements for side in statement.sides}
        self._pieces: list[Side | Token] = []
        words = []
        end = 0
        for token in sentence.tokens:
            if side := sides.get(token.start):
                self._pieces.append(side)
                words.append("@ " if side.variables else "# ")
                end = side.end
            elif token.start >= end and token.text not in "#@\n":
                self._pieces.append(token)
                words.append(f"{text[token.start : token.end] if token.spoken else token.text} ")
        self._ends = list(accumulate(map(len, words), initial=1))
        #: Every word has a space on each side.
        self.text = " " + "".join(words)

    def find(self, wording: str) -> Iterator[Phrase]:
        """Those whose numbers can be read in one way only."""
        for match in _pattern(wording).finditer(self.text):
            first, last = (bisect_right(self._ends, place) for place in (match.start() + 1, match.end() - 1))
            pieces = self._pieces[first - 1 : last]
            sides = [piece for piece in pieces if isinstance(piece, Side)]
            values = [side.expression.at() for side in sides if not side.variables]
            numbers = [value for value in values if value is not None and abs(value) <= _LARGEST]
            if len(numbers) == len(values) and not any(side.is_ambiguous for side in sides):
                yield Phrase(pieces[0].start, pieces[-1].end, sides, numbers, match.groups(""))


@cache
def _pattern(words: str) -> re.Pattern[str]:
    """For whole words of an outline. Few runs need them all, so each is compiled when it is first used."""
    return re.compile(f" (?:{words})(?= )")


def _whole(function: Callable[..., int]) -> Callable[[list[float]], float | None]:
    return lambda numbers: function(*map(int, numbers)) if all(0 < own == int(own) for own in numbers) else None


LIST = r"#(?: (?:, )?(?:and )?#){1,11}(?! (?:, )?(?:and )?(?:[#@_]|[b-hj-z] ))"
#: Ways to name a number by other numbers: a kind, a word that it needs, a pattern, and the number.
NAMED: list[tuple[str, str, str, Callable[[list[float]], float | None]]] = [
    ("sum in words", "than", "# more than #", sum),
    ("sum in words", "than", "# (?:less|fewer) than #", lambda n: n[1] - n[0]),
    ("sum in words", "over", "# over #", lambda n: n[0] / n[1] if n[1] else None),
    ("sum in words", "at", "#(?: [a-z]+)? at # each", prod),
    ("sum in words", "sum", f"sum of {LIST}", sum),
    ("sum in words", "product", "product of # and #", prod),
    ("sum in words", "difference", "difference between # and #", lambda n: abs(n[0] - n[1])),
    ("sum in words", "square", "square of #", lambda n: n[0] ** 2),
    ("sum in words", "cube", "cube of #", lambda n: n[0] ** 3),
    ("multiple", "lcm lowest least", f"(?:lcm|l[a-z]+st common (?:multiple|denominator)) of {LIST}", _whole(lcm)),
    ("factor", "hcf gcf gcd highest greatest", f"(?:hcf|gc[fd]|[a-z]+est common [fd][a-z]+or) of {LIST}", _whole(gcd)),
    ("average", "mean average", f"(?:mean|average) of {LIST}", fmean),
    ("average", "median", f"median of {LIST}", median),
    ("average", "range", f"range of {LIST}", lambda n: max(n) - min(n)),
]
GROUP = "|".join(GROUPS)
