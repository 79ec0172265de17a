"""Is the candidate better than the baseline? docs/compare.md gives the method."""

import math
from collections.abc import Mapping, Sequence

from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.records import RESULT_FORMAT
from tutorlens.stats.figures import Change, Comparison, ComparisonCounts, Interval, Verdict
from tutorlens.stats.pairing import Pairing, pair
from tutorlens.stats.signature import signature
from tutorlens.stats.table import SCORE, GradeTable

_FALSE_VERDICTS = 0.04  # a little under the promised 5%, since the t interval is itself approximate
_LEAST_CONVERSATIONS = 8
_SMALLEST_EFFECT = 0.01
_POWER_80 = 0.84
# As data grows, the t quantile falls towards the normal one, which is about this for nine measures.
_REACH_WITH_MORE_DATA = 3.2
_ROUNDING = 1e-9


def _verdict(interval: Interval) -> Verdict:
    low, high = interval
    if low > _ROUNDING:
        return "better"
    return "worse" if high < -_ROUNDING else "can't tell"


def _more_dialogues(difference: float, standard_error: float, reach: float, size: int) -> int:
    """How many more would confirm a difference of this size, four times out of five."""
    spread = (min(reach, _REACH_WITH_MORE_DATA) + _POWER_80) * standard_error
    needed = size * (spread / max(abs(difference), _SMALLEST_EFFECT)) ** 2
    return max(1, math.ceil(max(needed, _LEAST_CONVERSATIONS) - size))


def changes(pairing: Pairing, measures: Sequence[str], grader_error: Mapping[str, float]) -> dict[str, Change]:
    differences = pairing.candidate - pairing.baseline
    confidence = 1 - _FALSE_VERDICTS / len(measures)
    intervals = differences.intervals(confidence)
    reach = differences.reach(confidence)
    standard_errors = differences.standard_errors
    found = {}
    for column, name in enumerate(measures):
        difference = float(differences.values[column])
        interval = intervals[column] if differences.clusters >= _LEAST_CONVERSATIONS else (-1.0, 1.0)
        verdict = _verdict(interval)
        more = _more_dialogues(difference, standard_errors[column], reach, differences.clusters)
        error = grader_error.get(name)
        found[name] = Change(
            baseline=float(pairing.baseline.values[column]),
            candidate=float(pairing.candidate.values[column]),
            difference=difference,
            interval=interval,
            verdict=verdict,
            more_dialogues=more if verdict == "can't tell" else None,
            grader_error=error,
            within_grader_error=None if error is None else abs(difference) < error,
        )
    return found


def pair_sides(table: GradeTable, baseline: str, candidate: str) -> Pairing:
    for name in (baseline, candidate):
        if not table.groups[name].replies:
            raise TutorlensError(f"{brief(name)} has no applicable reply, so there is nothing to compare.")
    return pair(table.groups[baseline], table.groups[candidate])


def compare(
    table: GradeTable, baseline: str, candidate: str, grader_error: Mapping[str, float], skipped: int = 0
) -> Comparison:
    pairing = pair_sides(table, baseline, candidate)
    dimensions = changes(pairing, table.measures, grader_error)
    counts = ComparisonCounts(
        paired=pairing.paired,
        unpaired=pairing.unpaired,
        conversations=min(pairing.baseline.clusters, pairing.candidate.clusters),
        left_out=pairing.left_out,
        not_applicable=table.not_applicable,
        unscored=table.unscored,
        skipped=skipped,
    )
    return Comparison(
        format=RESULT_FORMAT,
        baseline=baseline,
        candidate=candidate,
        grader=table.grader,
        verdict=dimensions[SCORE]["verdict"],
        dimensions=dimensions,
        counts=counts,
        signature=signature(grader=table.grader),
        gate=None,
    )
