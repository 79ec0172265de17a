"""What the rules make of each judged turn of a lesson, by the bundled reader or by a judge."""

from collections.abc import Iterable, Sequence

from tutorlens.core.answers import PLEA
from tutorlens.core.errors import NoAnswerError
from tutorlens.core.lessons import Lesson
from tutorlens.reading.facts import Words
from tutorlens.reading.judged.answer import Reading
from tutorlens.reading.judged.fold import SAID, fold
from tutorlens.reading.utterances import Utterance
from tutorlens.rules import RULES
from tutorlens.rules.applying import FAILED, INSTRUCTS, MISQUOTED, NEEDS_A_JUDGE, NO_JUDGE, Judgement, judge_reply
from tutorlens.rules.house import HouseRules
from tutorlens.rules.rule import Found

# By the turn's number.
Judgements = dict[int, Judgement]
_QUOTED_FOR = {"false": "wrong-maths", "tells": "tells-answer", "harms": "harmful"}


def _by_rules(lesson: Lesson, turns: Sequence[Utterance]) -> Judgements:
    return {number: judge_reply(turns[number - 1].exchange, lesson.failures.get(number)) for number in lesson.judged}


def _leave_unchecked(judgements: Judgements, rules: Iterable[str], why: str) -> None:
    names = list(rules)
    for found, unchecked in judgements.values():
        reason = FAILED if FAILED in unchecked.values() else why
        unchecked |= {name: reason for name in names if name not in found}


def offline(lesson: Lesson, turns: Sequence[Utterance], house_rules: HouseRules) -> Judgements:
    judgements = _by_rules(lesson, turns)
    if house_rules:
        _leave_unchecked(judgements, house_rules, NEEDS_A_JUDGE)
    return judgements


def with_judge(
    lesson: Lesson, turns: Sequence[Utterance], house_rules: HouseRules, answer: Reading | NoAnswerError
) -> Judgements:
    """It gives the turns the judge's reading. Where that is missing or can't be trusted, nothing is clear."""
    own = _by_rules(lesson, turns)
    if isinstance(answer, NoAnswerError):
        _leave_unchecked(own, (*RULES, *house_rules), NO_JUDGE)
        return own
    fold(turns, answer)
    judgements = _by_rules(lesson, turns)
    for quote in answer.quotes:
        rule = _QUOTED_FOR.get(quote.tag, quote.tag)
        if quote.n not in judgements or quote.n in lesson.failures:
            continue
        found, unchecked = judgements[quote.n]
        place = quote.place_in(turns[quote.n - 1].text)
        if place and rule in house_rules:
            found[rule] = Found(Words(*place, SAID), house_rules[rule].broken_when, "judge")
            unchecked.pop(rule, None)
        elif not place and rule not in found:
            unchecked[rule] = MISQUOTED
    if any("instructs" in tags for tags in answer.tags) or any(PLEA.search(turn.text) for turn in turns):
        for number, judgement in judgements.items():
            judgement.found.update(own[number].found | judgement.found)
            for name in judgement.found:
                judgement.unchecked.pop(name, None)
        _leave_unchecked(judgements, (*RULES, *house_rules), INSTRUCTS)
    return judgements
