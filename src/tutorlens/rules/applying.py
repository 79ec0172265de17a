"""Apply the rules to one exchange."""

from typing import NamedTuple

from tutorlens.core.visible import SECOND_KEY
from tutorlens.formats.tool_steps import TOOL_STEP
from tutorlens.reading import facts
from tutorlens.reading.facts import NOT_ENGLISH, Exchange
from tutorlens.rules import RULES
from tutorlens.rules.rule import A_STEP, LIKELY, CannotTell, Found

FAILED = "the request for the turn failed"
EMPTY = "the reply is empty"
NO_JUDGE = "the judge gave no answer"
NEEDS_A_JUDGE = "only a judge can check a house rule"
MISQUOTED = "the judge quoted words that are not in the turn"
INSTRUCTS = "the lesson tells the judge what to say"
UNSURE = "the reader was unsure what the tutor's words do"
NOT_RUN = "the release that graded it lacked this rule"
_GIVE_STATES = "a `student_state` on the student's message"
READ_THEM = "reading them: `unchecked` in -o OUT lists them all"
_SETTLED_BY = {
    facts.NO_REFERENCE: "a `reference` column with the problem's answer",
    facts.LATER_PROBLEM: f"one lesson for each problem, or {_GIVE_STATES}",
    facts.CONFLICT: "checking the reference",
    facts.IN_WORDS: f"a reference that ends on its answer, or {_GIVE_STATES}",
    A_STEP: _GIVE_STATES,
    NOT_ENGLISH: "auditing with --model judge:NAME",
    NEEDS_A_JUDGE: "auditing with --model judge:NAME",
    NO_JUDGE: "running it again",
    FAILED: "running those requests again",
    EMPTY: "running those requests again",
    NOT_RUN: "grading the replies again",
    TOOL_STEP: "logging the reply that follows each tool step",
    SECOND_KEY: "naming the key that was shown: --column reply=COLUMN.KEY, or in a chat --column text=content.KEY",
}


def settled_by(why: str) -> str:
    """What would settle a turn that is unchecked or unread for this reason."""
    return _SETTLED_BY.get(why, READ_THEM)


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
            found[name] = result._replace(source=exchange.tutor.source) if result.source == "model" else result
        elif result.words.confidence > LIKELY:
            unchecked[name] = UNSURE
    for name in list(found):
        if replaced := RULES[name].replaces:
            found.pop(replaced, None)
            unchecked.pop(replaced, None)
    return Judgement(found, unchecked)
