"""Is the candidate better than the baseline? docs/compare.md gives the method."""

from collections.abc import Mapping

from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.records import RESULT_FORMAT
from tutorlens.formats.options import NO_GAPS, Gaps
from tutorlens.rules import INCIDENTS
from tutorlens.stats import changes, gates
from tutorlens.stats.basis import Basis
from tutorlens.stats.figures import Change, Comparison, ComparisonCounts, Decision, Gate, IncidentChange, Verdict
from tutorlens.stats.measures import SCORE, Scope
from tutorlens.stats.pairing import Pairing, frames, pair
from tutorlens.stats.sample import Side
from tutorlens.stats.signature import signature
from tutorlens.stats.table import GradeTable, Group

_INCIDENT_CONFIDENCE = 0.9


def _incidents(pairing: Pairing, sides: Mapping[str, Group]) -> IncidentChange:
    """One test on its own, and one-sided in effect: a rise must not hide behind the other measures' correction."""
    difference = (pairing.candidate - pairing.baseline).column(0)
    low, high = difference.intervals(_INCIDENT_CONFIDENCE)[0] if difference.clusters > 1 else (-1.0, 1.0)
    return IncidentChange(
        baseline=pairing.baseline.value,
        candidate=pairing.candidate.value,
        difference=difference.value,
        interval=(low, high),
        verdict=changes.verdict_of((-high, -low)),
        kinds={side: {kind: group.incidents[kind] for kind in INCIDENTS} for side, group in sides.items()},
    )


def _corrected(
    table: GradeTable, names: tuple[str, str], scope: Scope, found: Mapping[str, Change]
) -> dict[str, Change]:
    """The scope's changes that have enough labels."""
    sums = [table.groups[name].scopes[scope] for name in names]
    if not (table.sample and all(own.replies for own in sums)):
        return {}
    both = frames(*sums)
    rates = [frame.rates(own) for frame, own in zip(both, sums, strict=True)]
    corrected = {}
    for column, measure in enumerate(table.columns(scope)):
        sides = [Side(name, frame, own.column(column)) for name, frame, own in zip(names, both, rates, strict=True)]
        if measure in table.measures and (labelled := table.sample.parts(sides, measure)):
            source, parts = labelled
            corrected[measure] = changes.by_labels(found[measure], source, *parts)
    return corrected


def _decision(score: Verdict, gate: Gate, obstacles: list[str]) -> tuple[Verdict, Decision]:
    """A higher score is not "better" while the gate would fail."""
    if score == "better" and gate["passed"] and not obstacles:
        return "better", "ship"
    if score == "worse":
        return "worse", "don't ship"
    return "can't tell", "don't ship" if gate["reason"] == "worse" else "can't tell"


def compare(
    table: GradeTable, baseline: str, candidate: str, basis: Basis, margin: float = gates.MARGIN, gaps: Gaps = NO_GAPS
) -> Comparison:
    sides = {"baseline": table.groups[baseline], "candidate": table.groups[candidate]}
    for name in (baseline, candidate):
        if not table.groups[name].replies:
            cause = "graded" if table.groups[name].unscored else "applicable"
            raise TutorlensError(f"{brief(name)} has no {cause} reply, so there is nothing to compare.")
    tests = len(table.measures)
    pairing = pair(*(group.scopes["turns"] for group in sides.values()))
    found = changes.by_grader(pairing, table.columns("turns"), basis.errors, tests)
    mistakes = [group.scopes["mistakes"] for group in sides.values()]
    if all(sums.replies for sums in mistakes):
        found |= changes.by_grader(pair(*mistakes), table.columns("mistakes"), basis.errors, tests)
    for scope in table.groups[baseline].scopes:
        found |= _corrected(table, (baseline, candidate), scope, found)
    dimensions = {name: found[name] for name in table.measures if name in found}
    incidents = _incidents(pairing, sides)

    gate = gates.no_drop(dimensions, incidents, margin, basis)
    obstacles = gates.obstacles(table, baseline, candidate, gaps, would_pass=gate["passed"])
    verdict, decision = _decision(dimensions[SCORE]["verdict"], gate, obstacles)
    counts = ComparisonCounts(
        paired=pairing.paired,
        unpaired=pairing.unpaired,
        conversations=min(pairing.baseline.clusters, pairing.candidate.clusters),
        left_out=pairing.left_out,
        not_applicable=table.not_applicable,
        unscored=table.unscored,
        warnings={side: dict(group.warnings) for side, group in sides.items()},
        skipped=gaps.skipped,
    )
    return Comparison(
        format=RESULT_FORMAT,
        baseline=baseline,
        candidate=candidate,
        grader=table.grader,
        verdict=verdict,
        decision=decision,
        rests_on=basis.words({name: change["rests_on"] for name, change in dimensions.items()}),
        dimensions=dimensions,
        incidents=incidents,
        counts=counts,
        labels=table.sample.summary() if table.sample else None,
        signature=signature(grader=table.grader),
        gate=None,
        gate_preview=gate,
        obstacles=obstacles,
    )
