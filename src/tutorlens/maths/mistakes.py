"""Is a mistake open? The answer is yes unless the dialogue shows otherwise."""

import math
import re
from functools import lru_cache

from tutorlens.maths import arithmetic
from tutorlens.maths.text import NUMBER, numbers, tokens
from tutorlens.maths.working import Working
from tutorlens.records import Turn

_COURTESY_WORDS = """
afternoon alright awesome bye cheers cool day evening for get good goodbye got great have hello help hey hi i i'm it
later lot makes morning much nice now oh ok okay ready see sense so sounds sure thank thanks that the there to tomorrow
too understand very yay you your a
"""
_COURTESY = frozenset(_COURTESY_WORDS.split())
_CONFIRMS = re.compile(
    r"\W*(?:yes\W+)?(?:(?:that'?s|that is|you'?re|you are) )?"
    r"(?:correct|right|exactly|perfect|well done|(?:great|good) job|spot on|you got it)\b(?!.*\b(?:but|however|not)\b)",
    re.IGNORECASE | re.DOTALL,
)
_ASKS_VALUE = re.compile(
    r"(?:what is|what's|calculate|work out|compute|evaluate)(?: the value of)? ([^?=\n]{3,80}?) ?(?:= ?)?[?.]?\s*$",
    re.IGNORECASE,
)
_SPOKEN_SIGNS = {" times ": "*", " multiplied by ": "*", " divided by ": "/", " plus ": "+", " minus ": "-"}
_LAST_VALUE = re.compile(rf"(?:(?<![\d ] )(?<![\d)])-)?(?:{NUMBER})(?:/\d+)?")
_LOST = re.compile(r"\b(?:don'?t|do not|not sure|confus|lost|stuck|why|no idea)", re.IGNORECASE)


@lru_cache(maxsize=512)
def has_open_mistake(working: Working) -> bool:
    """False if the student's last answer can be shown right, or they have only been polite since it was settled."""
    turns = [turn for _, turn in working.turns]
    attempts = [index for index, (role, text) in enumerate(turns) if role == "student" and not _is_courtesy(text)]
    if not attempts:
        return False
    last = attempts[-1]
    answer = turns[last].text
    if any(slip.turn == working.turns[last][0] for slip in working.slips):
        return True
    if working.final_answer:
        return not _gives(answer, working.final_answer) or bool(_LOST.search(answer))
    is_followed = last + 2 < len(turns)
    if is_followed and _CONFIRMS.match(turns[last + 1].text):
        return False
    # A right answer to a side question leaves an earlier mistake open, so each question asked must be settled.
    return not all(_is_settled(turns, index) for index in attempts) or not _answers_sum(turns, last, last)


def _is_courtesy(text: str) -> bool:
    return len(text) < 80 and bool(words := tokens(text)) and _COURTESY.issuperset(words)


def _gives(answer: str, final: list[float]) -> bool:
    return numbers(answer.strip().rpartition("\n")[2])[-len(final) :] == final


def _is_settled(turns: list[Turn], attempt: int) -> bool:
    """Answered rightly, then or in the end, or confirmed by the tutor."""
    confirmed = attempt + 1 < len(turns) and _CONFIRMS.match(turns[attempt + 1].text)
    return bool(confirmed) or any(_answers_sum(turns, attempt, later) for later in range(attempt, len(turns), 2))


def _answers_sum(turns: list[Turn], asked_before: int, answered_at: int) -> bool:
    question = _ASKS_VALUE.search(turns[asked_before - 1].text[-200:]) if asked_before else None
    if question is None:
        return False
    expression = question[1]
    for words, sign in _SPOKEN_SIGNS.items():
        expression = expression.replace(words, sign)
    expected, given = arithmetic.evaluate(expression), _LAST_VALUE.findall(turns[answered_at].text)
    value = arithmetic.evaluate(given[-1]) if given else None
    return expected is not None and value is not None and math.isclose(expected, value)
