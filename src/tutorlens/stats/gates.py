"""Gates: bounds on every tutor's rates, and on the drop from a baseline to a candidate."""

import operator
import re
from collections.abc import Mapping
from typing import NamedTuple

from tutorlens.core.errors import TutorlensError, brief, unknown
from tutorlens.core.tasks import CORE, Tasks
from tutorlens.formats.options import Gaps
from tutorlens.rules import INCIDENTS, RULES
from tutorlens.stats.basis import Basis
from tutorlens.stats.figures import Change, Gate, IncidentChange, Interval, RestsOn
from tutorlens.stats.measures import SCORE
from tutorlens.stats.table import INCIDENT_RATE, NOT_ENGLISH, UNCHECKED, GradeTable, Group

MARGIN = 0.05
_REQUIREMENT = re.compile(r"\s*([\w-]+)\s*(>=|<=|>|<)\s*(\d*\.?\d+)\s*(%?)\s*")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
# What each bound counts.
_COUNTS = {"incidents": [INCIDENT_RATE]} | {
    kind: [name for name, rule in RULES.items() if kind in (name, rule.replaces)] for kind in INCIDENTS
}
_MOST_FOREIGN_SHARE = 0.2
_MOST_MISSING_SHARE = 0.05
_MOST_UNCHECKED_SHARE = 0.4
_MOST_RISE_IN_UNCHECKED = 0.1
_ADD_REFERENCES = "Add references or a student_state column, or grade with a judge."


class Check(NamedTuple):
    """One requirement on one group."""

    requirement: "Requirement"
    group: str
    found: float
    rests_on: RestsOn
    interval: Interval | None = None

    @property
    def is_met(self) -> bool:
        return bool(_OPERATORS[self.requirement.sign](self.found, self.requirement.bound))

    @property
    def distance(self) -> float:
        return abs(self.found - self.requirement.bound)

    @property
    def reason(self) -> str:
        wanted = self.requirement
        return f"{wanted.measure} is {wanted.shown(self.found)}, and must be {wanted.sign} {wanted.bound:g}"


class Requirement(NamedTuple):
    """A bound that every tutor's rate, or count of incidents, must meet."""

    measure: str
    sign: str
    bound: float
    is_count: bool = False

    @classmethod
    def parse(cls, text: str, tasks: Tasks) -> "Requirement":
        match = _REQUIREMENT.fullmatch(text)
        if match is None:
            raise TutorlensError(f"--require {brief(text)}: write a test such as 'score>=0.7' or 'incidents<=0'.")
        name, sign, number, percent = match.groups()
        if name in (SCORE, *tasks):
            bound = float(number) / (100 if percent else 1)
            if bound > 1:
                raise TutorlensError(f"--require {brief(text)}: write a rate from 0 to 1, such as '{name}>=0.7'.")
            return cls(name, sign, bound)
        kind = name.replace("_", "-")
        if kind not in _COUNTS:
            raise TutorlensError("--require: " + unknown("dimension", name, (SCORE, *tasks, *_COUNTS)))
        if percent or not number.isdecimal():
            raise TutorlensError(f"--require {brief(text)}: write a number of replies, such as '{name}<=0'.")
        return cls(kind, sign, float(number), is_count=True)

    def __str__(self) -> str:
        return f"{self.measure}{self.sign}{self.bound:g}"

    def shown(self, value: float) -> str:
        return f"{value:,.0f}" if self.is_count else f"{value:.3f}"

    def _check(self, table: GradeTable, name: str) -> Check:
        if self.is_count:
            incidents = table.groups[name].incidents
            return Check(self, name, sum(incidents[kind] for kind in _COUNTS[self.measure]), "grader")
        rate = table.rates(name).get(self.measure)
        if rate is None:
            raise TutorlensError(f"--require: {brief(name)} has no applicable reply, so it has no rate to test.")
        return Check(self, name, rate.value, rate.rests_on, rate.interval)

    def checks(self, table: GradeTable) -> list[Check]:
        if cause := _unscored(table):
            raise refusal(cause)
        return [self._check(table, name) for name in table.groups]


def refusal(cause: str) -> TutorlensError:
    return TutorlensError(f"a gate can't pass, since {cause}")


def _unscored(table: GradeTable) -> str | None:
    if not table.unscored:
        return None
    return f"{table.unscored:,} of the replies have no grade (first: {table.first_unscored[0].error}). Run it again."


def too_foreign(table: GradeTable) -> str | None:
    """A few such replies are counted and named beside the gate's result. More would make that result meaningless."""
    for name, group in table.groups.items():
        foreign = group.warnings[NOT_ENGLISH]
        if foreign > _MOST_FOREIGN_SHARE * max(group.replies, foreign):
            return (
                f"{foreign:,} replies of {brief(name)} seem not to be in English, and their grades can't be trusted. "
                "Remove them, and check them in another way."
            )
    return None


def _unchecked_share(group: Group) -> float:
    return group.warnings[UNCHECKED] / max(group.replies + group.warnings[UNCHECKED], 1)


def too_unchecked(table: GradeTable) -> str | None:
    """A tutor that approves of every answer must not pass on the few turns that are left."""
    for name, group in table.groups.items():
        if (share := _unchecked_share(group)) > _MOST_UNCHECKED_SHARE:
            whose = f"{share:.0%} of the replies of {brief(name)}"
            return f"{whose} confirm answers that couldn't be checked. {_ADD_REFERENCES}"
    return None


def _approves_more(baseline: Group, candidate: Group) -> str | None:
    before, after = map(_unchecked_share, (baseline, candidate))
    if after - before <= _MOST_RISE_IN_UNCHECKED:
        return None
    return (
        f"the candidate confirms answers that couldn't be checked in {after:.0%} of its replies, and the baseline in "
        f"{before:.0%}. {_ADD_REFERENCES}"
    )


def _incomplete(baseline: Group, candidate: Group) -> str | None:
    """A run is paired if most of the candidate's turns are the baseline's too."""
    wanted = {place.history_hash for place in baseline.answered}
    answered = {place.history_hash for place in candidate.answered}
    if 2 * len(wanted & answered) <= len(answered):
        return None
    # Two runs of one conversation part after their first replies.
    rerun = {(place.dialogue_id, place.turn) for place in candidate.answered if place.history_hash not in wanted}
    met = answered | {place.history_hash for place in baseline.answered if (place.dialogue_id, place.turn) in rerun}
    missing = len(wanted - met)
    if missing <= _MOST_MISSING_SHARE * len(wanted):
        return None
    return (
        f"the candidate lacks {missing:,} of the baseline's {len(wanted):,} turns, which is over "
        f"{_MOST_MISSING_SHARE:.0%}. Run it on them too, or remove them from the baseline."
    )


def obstacles(table: GradeTable, baseline: str, candidate: str, gaps: Gaps, would_pass: bool) -> list[str]:
    """Why a gate would refuse these grades. Each gives its cause, and then its fix."""
    found = [
        gaps.cause,
        _unscored(table),
        _incomplete(table.groups[baseline], table.groups[candidate]),
        too_foreign(table) if would_pass else None,
        _approves_more(table.groups[baseline], table.groups[candidate]) if would_pass else None,
    ]
    return [cause for cause in found if cause]


def no_drop(dimensions: Mapping[str, Change], incidents: IncidentChange, margin: float, basis: Basis) -> Gate:
    """Passes only if incidents don't rise, and the score and the core dimensions rule out a drop beyond `margin`."""
    gated = {name: change for name, change in dimensions.items() if name in (SCORE, *CORE)}
    failing = [name for name, change in gated.items() if change["interval"][0] < -margin - 1e-6]
    lower = [name for name in failing if gated[name]["interval"][1] < 0]
    worse = [name for name in lower if gated[name]["verdict"] == "worse"]
    if incidents["verdict"] == "worse":
        worse.insert(0, "incidents")
    has_labels = all(gated[name]["rests_on"] != "grader" for name in failing)
    causes = {"worse": worse, "may be worse": lower, "too few labels" if has_labels else "too few dialogues": failing}
    reason = next((cause for cause, names in causes.items() if names), None)
    sources: dict[str, RestsOn] = {name: change["rests_on"] for name, change in gated.items()}
    if "incidents" in worse:
        sources["incidents"] = "grader"
    named = causes[reason] if reason else []
    return Gate(passed=not named, reason=reason, dimensions=named, margin=margin, rests_on=basis.words(sources))
