"""Is the candidate better than the baseline? docs/compare.md gives the method."""

import math
from collections.abc import Mapping, Sequence

from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.records import INCIDENTS, RESULT_FORMAT
from tutorlens.stats.figures import Change, Comparison, ComparisonCounts, IncidentChange, Interval, Verdict
from tutorlens.stats.pairing import Pairing, pair
from tutorlens.stats.signature import signature
from tutorlens.stats.table import SCORE, GradeTable, Group

# A verdict must exceed this many times the grader's mean error. If errors are normal, one in ten does so by itself in a
# given direction. More dialogues shrink the interval, and not this.
ERRORS_TO_OUTLAST = 1.6
_FALSE_VERDICTS = 0.04  # a little under the promised 5%, since the t interval is itself approximate
_LEAST_CONVERSATIONS = 8
_SMALLEST_EFFECT = 0.01
_POWER_80 = 0.84
# As data grows, the t quantile falls towards the normal one, which is about this for nine measures.
_REACH_WITH_MORE_DATA = 3.2
_INCIDENT_CONFIDENCE = 0.9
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


def changes(
    pairing: Pairing, measures: Sequence[str], grader_error: Mapping[str, float], tests: int
) -> dict[str, Change]:
    """`tests` counts the measures of all scopes, whose intervals must hold together."""
    differences = pairing.candidate - pairing.baseline
    confidence = 1 - _FALSE_VERDICTS / tests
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
        is_within_error = None if error is None else abs(difference) < ERRORS_TO_OUTLAST * error
        found[name] = Change(
            baseline=float(pairing.baseline.values[column]),
            candidate=float(pairing.candidate.values[column]),
            difference=difference,
            interval=interval,
            verdict="can't tell" if is_within_error else verdict,
            more_dialogues=more if verdict == "can't tell" and not is_within_error else None,
            grader_error=error,
            within_grader_error=is_within_error,
        )
    return found


def _incidents(pairing: Pairing, sides: Mapping[str, Group]) -> IncidentChange:
    """One test on its own, and one-sided in effect: a rise must not hide behind the other measures' correction."""
    difference = (pairing.candidate - pairing.baseline).column(0)
    low, high = difference.intervals(_INCIDENT_CONFIDENCE)[0] if difference.clusters > 1 else (-1.0, 1.0)
    return IncidentChange(
        baseline=pairing.baseline.value,
        candidate=pairing.candidate.value,
        difference=difference.value,
        interval=(low, high),
        verdict=_verdict((-high, -low)),
        kinds={side: {kind: group.incidents[kind] for kind in INCIDENTS} for side, group in sides.items()},
    )


def compare(
    table: GradeTable, baseline: str, candidate: str, grader_error: Mapping[str, float], skipped: int = 0
) -> Comparison:
    sides = {"baseline": table.groups[baseline], "candidate": table.groups[candidate]}
    for name in (baseline, candidate):
        if not table.groups[name].replies:
            raise TutorlensError(f"{brief(name)} has no applicable reply, so there is nothing to compare.")
    tests = len(table.measures)
    pairing = pair(*(group.scopes["turns"] for group in sides.values()))
    found = changes(pairing, table.columns("turns"), grader_error, tests)
    mistakes = [group.scopes["mistakes"] for group in sides.values()]
    if all(sums.replies for sums in mistakes):
        found |= changes(pair(*mistakes), table.columns("mistakes"), grader_error, tests)
    dimensions = {name: found[name] for name in table.measures if name in found}
    counts = ComparisonCounts(
        paired=pairing.paired,
        unpaired=pairing.unpaired,
        conversations=min(pairing.baseline.clusters, pairing.candidate.clusters),
        left_out=pairing.left_out,
        not_applicable=table.not_applicable,
        unscored=table.unscored,
        warnings={side: dict(group.warnings) for side, group in sides.items()},
        skipped=skipped,
    )
    return Comparison(
        format=RESULT_FORMAT,
        baseline=baseline,
        candidate=candidate,
        grader=table.grader,
        verdict=dimensions[SCORE]["verdict"],
        dimensions=dimensions,
        incidents=_incidents(pairing, sides),
        counts=counts,
        signature=signature(grader=table.grader),
        gate=None,
    )
