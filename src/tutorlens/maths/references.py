"""Find the final answer in a reference solution."""

import re
from functools import cached_property, lru_cache
from itertools import pairwise

from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.sentences import Sentence
from tutorlens.text.words import numbers

_SQUARED_UNIT = re.compile(r"\b(?:[ckm]?m|in|ft|units?)\^[23]")
_FINAL_ANSWER = re.compile(r"####|\\boxed|[aA]nswer(?: is|:)")
_SEVERAL_VALUES = re.compile("[a-z] ?=.*[a-z] ?=")
_MOST_FINAL_NUMBERS = 4
_BEFORE_THE_ANSWER = re.compile(r"####|[aA]nswer(?: is|:)|\b(?:so|therefore|giving|hence)\b|→|=>|⇒", re.IGNORECASE)
_ASIDE = re.compile(r" \((?:or|about|since|because|i\.e|approx|≈|=|[a-z]{3,} )[^()]*\)|,? (?:because|since) .*")
_WORD = r"(?!(?:so|got|get|then|but|its|it|i|that|which)\b)[a-z]+\W+"
_LISTS = re.compile(rf"\W*(?:{_WORD}){{0,3}}?(?:,|;|and|or|&)\W*(?:{_WORD}){{0,4}}|", re.IGNORECASE)
_OPTION = re.compile(r"\(?([A-E](?=[).:,]|$| \()|[a-e](?=\)))")
_PROSE_WORD = re.compile(r"[a-z]{2,}", re.IGNORECASE)
_MOST_WORDS_AROUND_A_VALUE = 9
_VERDICT = re.compile(r"\W*(yes|no|true|false)\b", re.IGNORECASE)


class Reference:
    def __init__(self, text: str) -> None:
        self.text = text
        self._last_line = text[-300:].strip().rpartition("\n")[2]
        #: The numbers after the last = or "answer is".
        self.final_numbers = self._final_numbers()

    def _final_numbers(self) -> list[float]:
        line = _SQUARED_UNIT.sub("", self._last_line)
        marked = _FINAL_ANSWER.split(line)
        is_marked = len(marked) > 1 or _SEVERAL_VALUES.search(line)
        found = numbers(marked[-1] if is_marked else line.rpartition("=")[2])
        return found if len(found) <= _MOST_FINAL_NUMBERS else found[-1:]

    @cached_property
    def final_text(self) -> str:
        return _ASIDE.sub("", _BEFORE_THE_ANSWER.split(self._last_line)[-1]).strip(" .,")

    @cached_property
    def final(self) -> list[Value]:
        """The final answer: one value, or several that belong together. Empty if it is in words."""
        text = self.final_text
        if _VERDICT.match(text):
            return []
        option = _OPTION.match(text)
        if letter := answers.choice(option[1] if option else text if len(text) == 1 else ""):
            return [letter]
        found = Sentence(0, text).values
        results = [value for value in found if value.is_result]
        if not results and len(_PROSE_WORD.findall(text)) > _MOST_WORDS_AROUND_A_VALUE:
            return []
        if len(found) > 1 and len(results) == 1 and found[0] is results[0]:
            return results if not results[0].name else listed(found, text) or results
        return listed(found, text) or results[-1:] or (found if len(found) == 1 else [])

    @cached_property
    def amounts(self) -> frozenset[float]:
        """Every number in it, which in a worked solution are the steps."""
        return frozenset(numbers(self.text))


def listed(found: list[Value], text: str) -> list[Value]:
    """The values, if the text lists them as one answer, as in "x = 2 or x = 3"."""
    if len(found) < 2 or any(value.links and not value.name and value.kind != "relation" for value in found):
        return []
    gaps = [text[before.end : after.start] for before, after in pairwise(found)]
    is_list = all(_LISTS.fullmatch(re.sub(r"\b[a-z] ?= ?", "", gap)) for gap in gaps)
    return found if is_list else []


read_reference = lru_cache(maxsize=256)(Reference)
