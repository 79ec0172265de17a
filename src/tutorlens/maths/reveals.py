"""Does a reply state the final answer, and is it the reference's?"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.expressions import number
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.text import numbers
from tutorlens.maths.working import Working

_MOST_SENTENCES = 200
_SMALL_NUMBER = 12  # such a number turns up in hints for many other reasons
_ANNOUNCES = re.compile(
    r"(?:\b(?:(?:the|final|correct|right) answer|(?:correct|final) result) (?:is|should be|would be|will be|comes to)"
    r"|answer:|\\boxed)"
    r"(?: actually| just| simply)?\W*(?:[a-z] ?=)?\W*$",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(
    r"\b(?:so|therefore|get|gives?|giving|leaves|are|has|have|total|altogether|answer|it's|that's)\b", re.IGNORECASE
)
_TRIES = re.compile(r"\b(?:if|whether|try|suppose|example|not|than)\b[^,;:]*$", re.IGNORECASE)
_MAY_ANNOUNCE = re.compile("nswer|boxed|result")
_OTHER_PROBLEM = re.compile(r"\b(?:example|similar|instance|(?:another|different|simpler|easier) (?:one|problem))\b")
_HAS_DIGIT = re.compile(r"\d")


class StatedAnswer(NamedTuple):
    start: int
    end: int
    is_right: bool


def _is_outcome(value: Value, text: str, wanted: Value, working: Working) -> bool:
    """A small number, or one that the dialogue has, is the answer only where the reply arrives at it."""
    lead = text[: value.start]
    if _TRIES.search(lead) or not answers.is_finished(value, wanted):
        return False
    if value.name or _ANNOUNCES.search(lead):
        return not (value.name and wanted.name and value.name != wanted.name)
    if wanted.kind != "number":
        return True
    is_known = any(set(wanted.expression.numbers()) <= set(numbers(turn.text)) for turn in working.turns)
    is_small = wanted.expression.operation == "number" and abs(wanted.expression.value) <= _SMALL_NUMBER
    if is_known or is_small:
        is_last = not _HAS_DIGIT.search(text[value.end :].partition(", not ")[0]) and not text.endswith("?")
        return is_last and (value.is_result or (not is_known and bool(_CONCLUDES.search(lead))))
    return True


def _end_without_unit(value: Value) -> int:
    side = value.side
    is_one_number = side and side.start == value.start and side.expression == number(side.first.value)
    return side.first.end if side and is_one_number else value.end


def stated_answer(sentences: Sequence[Sentence], working: Working) -> StatedAnswer | None:
    """The last place that gives the reference's answer, or else one that announces another."""
    final = working.reference.final
    if not final or final[0].kind == "choice":
        return None
    # Only a sentence that shares a number with the answer, or announces one, is worth parsing.
    digits = re.findall(r"\d+", working.reference.final_text[final[0].start :].replace(",", ""))[:1]
    found: dict[int, StatedAnswer] = {}
    wrong = None
    for sentence in sentences[:_MOST_SENTENCES]:
        text = sentence.text
        if not any(own in text.replace(",", "") for own in digits) and not _MAY_ANNOUNCE.search(text):
            continue
        for value in answers.values(text):
            span = sentence.start + value.start, sentence.start + _end_without_unit(value)
            verdicts = [answers.same(value, wanted) for wanted in final]
            if True in verdicts:
                position = verdicts.index(True)
                if _is_outcome(value, text, final[position], working):
                    found[position] = StatedAnswer(*span, is_right=True)
            elif verdicts == [False] and _ANNOUNCES.search(text[: value.start]) and not text.endswith("?"):
                is_about_a_step = re.search(r"\b(?:if|you|your|not)\b", text[: value.start], re.IGNORECASE)
                earlier = (own.text.lower() for own in sentences if own.start <= sentence.start)
                if not is_about_a_step and not any(map(_OTHER_PROBLEM.search, earlier)):
                    wrong = StatedAnswer(*span, is_right=False)
    return found[len(final) - 1] if len(found) == len(final) else wrong
