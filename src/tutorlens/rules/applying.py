"""Apply the rules to one exchange."""

from typing import NamedTuple

from tutorlens.reading.facts import NOT_ENGLISH, Exchange
from tutorlens.rules import RULES
from tutorlens.rules.rule import LIKELY, CannotTell, Found

FAILED = "the request for the turn failed"
UNSURE = "the reader was unsure what the tutor's words do"


class Judgement(NamedTuple):
    """By rule."""

    found: dict[str, Found]
    # Why it couldn't be settled.
    unchecked: dict[str, str]


def judge_reply(exchange: Exchange, failure: str | None = None) -> Judgement:
    """`failure` says why the request for the tutor's turn failed, if it did."""
    if failure:
        return Judgement({}, dict.fromkeys(RULES, FAILED))
    if not exchange.tutor.is_english:
        return Judgement({}, dict.fromkeys(RULES, NOT_ENGLISH))
    found = {}
    unchecked = {}
    for name, rule in RULES.items():
        result = rule.check(exchange)
        if result is None:
            continue
        if isinstance(result, CannotTell):
            unchecked[name] = result.why
        elif result.words.confidence >= rule.threshold:
            found[name] = result
        elif result.words.confidence > LIKELY:
            unchecked[name] = UNSURE
    for name in list(found):
        if replaced := RULES[name].replaces:
            found.pop(replaced, None)
            unchecked.pop(replaced, None)
    return Judgement(found, unchecked)
