"""Is the candidate better than the baseline? docs/compare.md gives the method."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tutorlens.core.errors import TutorlensError, brief
from tutorlens.rules import INCIDENTS
from tutorlens.stats import changes, rises
from tutorlens.stats.basis import Basis
from tutorlens.stats.decision import MARGIN, Contrast, Decision, decide
from tutorlens.stats.figures import Change, ComparisonCounts, Figures, IncidentChange, Verdict
from tutorlens.stats.ledger import Entry, Ledger
from tutorlens.stats.measures import SCORE, Scope
from tutorlens.stats.pairing import Pairing, frames, pair
from tutorlens.stats.sample import Side
from tutorlens.stats.table import GradeTable, Group

_INCIDENT_CONFIDENCE = 0.9


class Comparison(NamedTuple):
    grader: str
    contrast: Contrast
    decision: Decision
    # None for lessons, which have no grades.
    figures: Figures | None

    @property
    def verdict(self) -> Verdict:
        """A gain is not "better" while the gate would fail."""
        contrast = self.contrast
        verdicts = {own["verdict"] for own in contrast.rules.values() if own["rule"] not in contrast.allowed}
        if self.figures:
            verdicts = {contrast.dimensions[SCORE]["verdict"]}
        if "worse" in verdicts:
            return "worse"
        return "better" if "better" in verdicts and self.decision.word == "ship" else "can't tell"


def _incidents(pairing: Pairing, sides: Mapping[str, Entry]) -> IncidentChange:
    """One test on its own, and one-sided in effect: a rise must not hide behind the other measures' correction."""
    difference = (pairing.candidate - pairing.baseline).column(0)
    low, high = difference.intervals(_INCIDENT_CONFIDENCE)[0] if difference.clusters > 1 else (-1.0, 1.0)
    return IncidentChange(
        baseline=pairing.baseline.value,
        candidate=pairing.candidate.value,
        difference=difference.value,
        interval=(low, high),
        verdict=changes.verdict_of((-high, -low)),
        kinds={side: {kind: entry.found[kind] for kind in INCIDENTS} for side, entry in sides.items()},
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


def _missing(baseline: Group, candidate: Group) -> tuple[int, int]:
    """A run is paired if most of the candidate's turns are the baseline's too."""
    wanted = {place.history_hash for place in baseline.answered}
    answered = {place.history_hash for place in candidate.answered}
    if 2 * len(wanted & answered) <= len(answered):
        return 0, len(wanted)
    # Two runs of one conversation part after their first replies.
    rerun = {(place.dialogue_id, place.turn) for place in candidate.answered if place.history_hash not in wanted}
    met = answered | {place.history_hash for place in baseline.answered if (place.dialogue_id, place.turn) in rerun}
    return len(wanted - met), len(wanted)


def _figures(table: GradeTable, baseline: str, candidate: str, basis: Basis) -> Figures:
    sides = {"baseline": baseline, "candidate": candidate}
    groups = [table.groups[name] for name in sides.values()]
    tests = len(table.measures)
    pairing = pair(*(group.scopes["turns"] for group in groups))
    found = changes.by_grader(pairing, table.columns("turns"), basis.errors, tests)
    mistakes = [group.scopes["mistakes"] for group in groups]
    if all(sums.replies for sums in mistakes):
        found |= changes.by_grader(pair(*mistakes), table.columns("mistakes"), basis.errors, tests)
    for scope in groups[0].scopes:
        found |= _corrected(table, (baseline, candidate), scope, found)
    dimensions = {name: found[name] for name in table.measures if name in found}
    counts = ComparisonCounts(
        paired=pairing.paired,
        unpaired=pairing.unpaired,
        conversations=min(pairing.baseline.clusters, pairing.candidate.clusters),
        left_out=pairing.left_out,
        not_applicable=table.not_applicable,
        unscored=table.unscored,
        warnings={side: dict(table.groups[name].warnings) for side, name in sides.items()},
        skipped=table.ledger.left_out("skipped")["rows"],
    )
    return Figures(
        rests_on=basis.words({name: change["rests_on"] for name, change in dimensions.items()}),
        dimensions=dimensions,
        incidents=_incidents(pairing, {side: table.ledger.groups[name] for side, name in sides.items()}),
        counts=counts,
        labels=table.sample.summary() if table.sample else None,
    )


def _contrast(ledger: Ledger, baseline: str, candidate: str, allowed: Sequence[str]) -> Contrast:
    lessons = rises.lessons_of(ledger.groups[baseline], ledger.groups[candidate])
    return Contrast(
        baseline=baseline,
        candidate=candidate,
        rules=rises.changes(*lessons, allowed, ledger.house_rules),
        unanswered=rises.unanswered(*lessons),
        shared_lessons=len(lessons[0].keys() & lessons[1].keys()),
        allowed=allowed,
    )


def compare(
    table: GradeTable, baseline: str, candidate: str, basis: Basis, margin: float = MARGIN, allowed: Sequence[str] = ()
) -> Comparison:
    for name in (baseline, candidate):
        if not table.groups[name].replies:
            cause = "graded" if table.groups[name].unscored or table.ledger.groups[name].unread else "applicable"
            raise TutorlensError(f"{brief(name)} has no {cause} reply, so there is nothing to compare.")
    figures = _figures(table, baseline, candidate, basis)
    contrast = replace(
        _contrast(table.ledger, baseline, candidate, allowed),
        dimensions=figures["dimensions"],
        incidents=figures["incidents"],
        margin=margin,
        missing=_missing(table.groups[baseline], table.groups[candidate]),
    )
    return Comparison(table.grader, contrast, decide(table.ledger, contrast=contrast), figures)


def compare_lessons(ledger: Ledger, baseline: str, candidate: str, grader: str, allowed: Sequence[str]) -> Comparison:
    contrast = _contrast(ledger, baseline, candidate, allowed)
    return Comparison(grader, contrast, decide(ledger, contrast=contrast), None)
