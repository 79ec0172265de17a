"""Gates: bounds on every tutor's rates, and on the drop from a baseline to a candidate."""

import operator
import re
from typing import NamedTuple

from tutorlens.core.errors import TutorlensError, brief, unknown
from tutorlens.core.records import INCIDENTS
from tutorlens.core.tasks import CORE, Tasks
from tutorlens.stats.figures import Comparison, Gate
from tutorlens.stats.table import INCIDENT_RATE, NOT_ENGLISH, SCORE, GradeTable

_REQUIREMENT = re.compile(r"\s*([\w-]+)\s*(>=|<=|>|<)\s*(\d*\.?\d+)\s*(%?)\s*")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_COUNTS: dict[str, str] = {"incidents": INCIDENT_RATE, **{kind: kind for kind in INCIDENTS}}
_MOST_FOREIGN_SHARE = 0.2


class Failure(NamedTuple):
    group: str
    reason: str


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

    def _found(self, table: GradeTable, name: str) -> float:
        if self.is_count:
            return table.groups[name].incidents[_COUNTS[self.measure]]
        rate = table.rates(name).get(self.measure)
        if rate is None:
            raise TutorlensError(f"--require: {brief(name)} has no applicable reply, so it has no rate to test.")
        return rate.value

    def failures(self, table: GradeTable) -> list[Failure]:
        check_scored(table)
        failed = []
        for name in table.groups:
            found = self._found(table, name)
            if not _OPERATORS[self.sign](found, self.bound):
                shown = f"{found:,}" if self.is_count else f"{found:.3f}"
                failed.append(Failure(name, f"{self.measure} is {shown}, and must be {self.sign} {self.bound:g}"))
        return failed


def check_scored(table: GradeTable) -> None:
    if table.unscored:
        raise TutorlensError(
            f"a gate can't pass while {table.unscored:,} of the replies have no grade. "
            "Write the results with -o, read their `error`, and run it again."
        )


def check_language(table: GradeTable) -> None:
    """A few such replies are counted and named beside the gate's result. More would make that result meaningless."""
    for name, group in table.groups.items():
        foreign = group.warnings[NOT_ENGLISH]
        if foreign > _MOST_FOREIGN_SHARE * max(group.replies, foreign):
            raise TutorlensError(
                f"a gate can't pass on {brief(name)}: {foreign:,} of its replies seem not to be in English, and their "
                "grades can't be trusted. Remove them, and check them in another way."
            )


def no_drop(comparison: Comparison, margin: float) -> Gate:
    """Passes only if incidents don't rise, and the score and the core dimensions rule out a drop beyond `margin`."""
    gated = {name: change for name, change in comparison["dimensions"].items() if name in (SCORE, *CORE)}
    failing = [name for name, change in gated.items() if change["interval"][0] < -margin - 1e-6]
    worse = [name for name in failing if gated[name]["interval"][1] < 0]
    if comparison["incidents"]["verdict"] == "worse":
        worse.insert(0, "incidents")
    if worse:
        return Gate(passed=False, reason="worse", dimensions=worse, margin=margin)
    reason = "too few dialogues" if failing else None
    return Gate(passed=not failing, reason=reason, dimensions=failing, margin=margin)
