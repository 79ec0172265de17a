"""The change in each measure from a baseline to a candidate, and whether it is a verdict."""

import math
from collections.abc import Mapping, Sequence

from tutorlens.stats import correction
from tutorlens.stats.correction import Parts
from tutorlens.stats.estimates import LEAST_CONVERSATIONS, Estimate
from tutorlens.stats.figures import Change, Interval, RestsOn, Verdict
from tutorlens.stats.pairing import Pairing

# A verdict must exceed this many times the grader's mean error. If errors are normal, one in ten does so by itself in a
# given direction. More dialogues shrink the interval, and not this.
ERRORS_TO_OUTLAST = 1.6
_FALSE_VERDICTS = 0.04  # a little under the promised 5%, since the t interval is itself approximate
_SMALLEST_EFFECT = 0.01
_POWER_80 = 0.84
# As data grows, the t quantile falls towards the normal one, which is about this for nine measures, and for one.
_REACH_WITH_MORE_DATA = 3.2
_REACH_WITH_MORE_LABELS = 2.0
_ROUNDING = 1e-9


def verdict_of(interval: Interval) -> Verdict:
    low, high = interval
    if low > _ROUNDING:
        return "better"
    return "worse" if high < -_ROUNDING else "can't tell"


def _growth(difference: float, standard_error: float, reach: float) -> float:
    """How many times the data would confirm a difference of this size, four times out of five."""
    return ((reach + _POWER_80) * standard_error / max(abs(difference), _SMALLEST_EFFECT)) ** 2


def _more_dialogues(difference: Estimate, reach: float) -> int:
    growth = _growth(difference.value, float(difference.standard_errors[0]), min(reach, _REACH_WITH_MORE_DATA))
    return max(1, math.ceil(max(growth * difference.clusters, LEAST_CONVERSATIONS) - difference.clusters))


def growth_to_clear(change: Change, margin: float) -> float | None:
    """How many times the data would rule out a drop beyond the margin. None if the drop itself is that large."""
    room = change["difference"] + margin
    if room < _SMALLEST_EFFECT:
        return None
    return ((change["difference"] - change["interval"][0]) / room) ** 2


def by_grader(
    pairing: Pairing, measures: Sequence[str], grader_error: Mapping[str, float], tests: int
) -> dict[str, Change]:
    """`tests` counts the measures of all scopes, whose intervals must hold together."""
    confidence = 1 - _FALSE_VERDICTS / tests
    differences = pairing.candidate - pairing.baseline
    found = {}
    for column, name in enumerate(measures):
        difference = differences.column(column)
        has_enough = difference.clusters >= LEAST_CONVERSATIONS
        interval = difference.intervals(confidence)[0] if has_enough else (-1.0, 1.0)
        error = grader_error.get(name)
        is_within_error = None if error is None else abs(difference.value) < ERRORS_TO_OUTLAST * error
        needs_dialogues = verdict_of(interval) == "can't tell" and not is_within_error
        found[name] = Change(
            baseline=float(pairing.baseline.values[column]),
            candidate=float(pairing.candidate.values[column]),
            difference=difference.value,
            interval=interval,
            verdict="can't tell" if is_within_error else verdict_of(interval),
            more_dialogues=_more_dialogues(difference, difference.reach(confidence)) if needs_dialogues else None,
            grader_error=error,
            within_grader_error=is_within_error,
            rests_on="grader",
            labelled=0,
            more_labels=None,
        )
    return found


def by_labels(uncorrected: Change, source: RestsOn, baseline: Parts, candidate: Parts) -> Change:
    """Its interval covers the grader's error, which therefore needs no margin."""
    parts = candidate.minus(baseline)
    difference = parts.corrected(parts.reliance)
    low, high = correction.interval(difference)
    verdict = verdict_of((low, high))
    growth = _growth(difference.value, (high - low) / 2 / difference.reach(), _REACH_WITH_MORE_LABELS)
    return Change(
        baseline=min(max(baseline.corrected(parts.reliance).value, 0.0), 1.0),
        candidate=min(max(candidate.corrected(parts.reliance).value, 0.0), 1.0),
        difference=min(max(difference.value, -1.0), 1.0),
        interval=(low, high),
        verdict=verdict,
        more_dialogues=None,
        grader_error=uncorrected["grader_error"],
        within_grader_error=False,
        rests_on=source,
        labelled=parts.replies,
        more_labels=max(1, math.ceil(parts.replies * (growth - 1))) if verdict == "can't tell" else None,
    )
