"""Is a mistake open? The answer is yes unless the dialogue shows otherwise."""

import math
import re
from functools import lru_cache

from tutorlens.maths import arithmetic
from tutorlens.maths.text import NUMBER, NUMBERS, tokens
from tutorlens.maths.turns import TurnAnalysis
from tutorlens.maths.working import Working

_COURTESY_WORDS = """
afternoon alright awesome bye cheers cool day evening for get good goodbye got great have hello help hey hi i i'm it
later lot makes morning much nice now oh ok okay ready see sense so sounds sure thank thanks that the there to tomorrow
too understand very yay you your
"""
_COURTESY = frozenset(_COURTESY_WORDS.split())
_CONFIRMS = re.compile(
    r"\W*(?:yes\W+)?(?:(?:that'?s|that is|you'?re|you are) )?"
    r"(?:correct|right|exactly|perfect|well done|(?:great|good) job|spot on|you got it)"
    r"(?:, \w+)?(?:[.!]|$)(?!.*\b(?:but|however|not|again|check|another go)\b)",
    re.IGNORECASE | re.DOTALL,
)
_ASKS_VALUE = re.compile(
    r"(?:what is|what's|calculate|work out|compute|evaluate)(?: the value of)? ([^?=\n]{3,80}?) ?(?:= ?)?[?.]?\s*$"
)
_SPOKEN_SIGNS = {" times ": "*", " multiplied by ": "*", " divided by ": "/", " plus ": "+", " minus ": "-"}
_VALUE = re.compile(rf"(?:(?<![\d)] )(?<![\w)])-\$?)?(?:{NUMBER})(?:/\d+)?")
_VARIABLE = re.compile(r"(?<![a-z])[a-z](?![a-z])(?<! [mgl])|[√π]")
_LOST = re.compile(r"\b(?:don'?t|do not|not sure|confus|lost|stuck|why|no idea)", re.IGNORECASE)


@lru_cache(maxsize=512)
def has_open_mistake(working: Working) -> bool:
    """False if the student's last answer can be shown right, or they have only been polite since it was settled."""
    turns = working.turns
    attempts = [index for index, turn in enumerate(turns) if turn.role == "student" and not _is_courtesy(turns, index)]
    if not attempts:
        return False
    last = attempts[-1]
    answer = turns[last].text
    if any(slip.turn == working.turn_numbers[last] for slip in working.slips):
        return True
    if working.reference.final_text.strip():
        return not _gives(answer, working.reference.final_text) or bool(_LOST.search(answer))
    # A right answer to a side question leaves an earlier mistake open, so each question asked must be settled.
    asked = [index for index in attempts if index == attempts[0] or NUMBERS.search(turns[index - 1].text)]
    last_tries = [max(index for index in attempts if index < following) for following in (*asked[1:], len(turns))]
    return not all(
        _is_settled(turns, question, last_try, last) for question, last_try in zip(asked, last_tries, strict=True)
    )


def _is_courtesy(turns: list[TurnAnalysis], index: int) -> bool:
    """What follows a question about numbers is an answer, however polite."""
    text = turns[index].text
    words = tokens(text) if len(text) < 80 else []
    if not words or not _COURTESY.issuperset(words):
        return False
    before = turns[index - 1].text[-200:].rpartition(". ")[2] if index else ""
    return not (before.endswith("?") and any(map(str.isdecimal, before)))


def _last_value(text: str) -> float | None:
    found = _VALUE.findall(text[-200:].replace("−", "-"))
    return arithmetic.evaluate(found[-1]) if found else None


def _gives(answer: str, final: str) -> bool:
    """A single value is compared as a number. Anything else, such as algebra, must be written the same."""
    if len(_VALUE.findall(final)) == 1 and not _VARIABLE.search(final):
        expected, given = _last_value(final), _last_value(answer)
        return expected is not None and given is not None and math.isclose(expected, given)
    ours, theirs = ("".join(text.lower().split()).rstrip(".?!") for text in (answer.rpartition("=")[2], final))
    return ours == theirs


def _is_settled(turns: list[TurnAnalysis], question: int, last_try: int, last: int) -> bool:
    """Confirmed by the tutor, or answered rightly before the next question or in the end."""
    is_confirmed = last_try + 1 < len(turns) and _CONFIRMS.match(turns[last_try + 1].text)
    return bool(is_confirmed) or any(_answers_sum(turns, question, answer) for answer in {last_try, last})


def _answers_sum(turns: list[TurnAnalysis], asked_before: int, answered_at: int) -> bool:
    question = _ASKS_VALUE.search(turns[asked_before - 1].text[-120:].lower()) if asked_before else None
    if question is None:
        return False
    expression = question[1]
    for words, sign in _SPOKEN_SIGNS.items():
        expression = expression.replace(words, sign)
    expected, value = arithmetic.evaluate(expression), _last_value(turns[answered_at].text)
    return expected is not None and value is not None and math.isclose(expected, value)
