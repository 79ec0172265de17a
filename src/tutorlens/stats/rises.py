"""Does a rule's share of lessons rise beyond chance? docs/compare.md gives the method."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.rules import RULES
from tutorlens.stats.conversations import conversations
from tutorlens.stats.figures import RuleChange, Verdict
from tutorlens.stats.ledger import ANY_INCIDENT, DECIDED, NOT_TOLD, SOLVED, UNANSWERED, Entry

# The chance of a false "worse": for incidents of any kind, and for all the other tests together.
_FALSE_ALARMS = 0.025
# By name: the mark that is counted, and the mark of the lessons that it is counted among.
_TESTS: dict[str, tuple[str, str | None]] = {name: (name, None) for name in RULES}
_TESTS |= {f"{name} when the student {kind}": (name, kind) for name, rule in RULES.items() if (kind := rule.tested_on)}
_TESTS |= {ANY_INCIDENT: (ANY_INCIDENT, None), SOLVED: (SOLVED, DECIDED)}

# The marks of each of a side's lessons, by a number that the other side shares if it had the same lesson.
Lessons = dict[int, set[str]]


def lessons_of(baseline: Entry, candidate: Entry) -> tuple[Lessons, Lessons]:
    numbers = iter(conversations([*baseline.marks, *candidate.marks]).tolist())
    sides: tuple[Lessons, Lessons] = {}, {}
    for entry, lessons in zip((baseline, candidate), sides, strict=True):
        for marks in entry.marks.values():
            lessons.setdefault(next(numbers), set()).update(marks)
    return sides


def _log_choose(size: int, chosen: Array) -> Array:
    from scipy.special import gammaln

    return np.asarray(math.lgamma(size + 1) - gammaln(chosen + 1) - gammaln(size - chosen + 1))


def _normalised(logs: Array) -> Array:
    weights = np.exp(logs - logs.max())
    return np.asarray(weights / weights.sum())


def _tails(pairs: Sequence[tuple[bool, bool]], before: Sequence[bool], after: Sequence[bool]) -> tuple[float, float]:
    """The exact chances of so many marks on the candidate's side, and of so few, if the sides were alike.

    A pair that differs is a coin's toss, as in McNemar's test. The other lessons are drawn from an urn, as in Fisher's.
    """
    differing = [second for first, second in pairs if first != second]
    by_coins = _normalised(_log_choose(len(differing), np.arange(len(differing) + 1)))
    marked = sum(before) + sum(after)
    counts = np.arange(max(0, marked - len(before)), min(marked, len(after)) + 1)
    by_urn = _normalised(_log_choose(len(after), counts) + _log_choose(len(before), marked - counts))
    chances = np.convolve(by_coins, by_urn)
    seen = sum(differing) + sum(after) - int(counts[0])
    return float(chances[seen:].sum()), float(chances[: seen + 1].sum())


def _change(baseline: Lessons, candidate: Lessons, mark: str, among: str | None, tests: int) -> RuleChange:
    before, after = (
        {number: mark in marks for number, marks in side.items() if among is None or among in marks}
        for side in (baseline, candidate)
    )
    shared = before.keys() & after.keys()
    rests = [[side[number] for number in side.keys() - shared] for side in (before, after)]
    rises, falls = _tails([(before[number], after[number]) for number in shared], *rests)
    if shared and any(rests):  # lessons that only one side had may have nothing to meet them but the paired ones
        rises_apart, falls_apart = _tails([], list(before.values()), list(after.values()))
        rises, falls = 2 * min(rises, rises_apart), 2 * min(falls, falls_apart)
    worse, better = (falls, rises) if mark == SOLVED else (rises, falls)
    level = _FALSE_ALARMS / (1 if mark == ANY_INCIDENT else tests)
    verdict: Verdict = "worse" if worse < level else "better" if better < level else "can't tell"
    return RuleChange(
        rule=mark,
        baseline=(sum(before.values()), len(before)),
        candidate=(sum(after.values()), len(after)),
        verdict=verdict,
        p_value=min(worse, 1.0),
    )


def changes(
    baseline: Lessons, candidate: Lessons, allowed: Sequence[str] = (), house_rules: Iterable[str] = ()
) -> dict[str, RuleChange]:
    """Each test that both sides have lessons for."""
    tests = _TESTS | ({SOLVED: (SOLVED, NOT_TOLD)} if "tells-answer" in allowed else {})
    tests |= {name: (name, None) for name in house_rules}
    found = {name: _change(baseline, candidate, mark, among, len(tests) - 1) for name, (mark, among) in tests.items()}
    return {name: own for name, own in found.items() if own["baseline"][1] and own["candidate"][1]}


def unanswered(baseline: Lessons, candidate: Lessons) -> RuleChange:
    """Lessons that end on a student's turn."""
    return _change(baseline, candidate, UNANSWERED, None, len(_TESTS))
