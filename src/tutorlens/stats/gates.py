"""Gates: bounds on every tutor's rates, and on the drop from a baseline to a candidate."""

import operator
import re
from typing import NamedTuple

from tutorlens.core.errors import TutorlensError, brief, unknown
from tutorlens.core.tasks import CORE, Tasks
from tutorlens.stats.figures import Comparison, Gate
from tutorlens.stats.table import SCORE, GradeTable

_REQUIREMENT = re.compile(r"\s*(\w+)\s*(>=|<=|>|<)\s*(\d*\.?\d+)\s*(%?)\s*")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


class Failure(NamedTuple):
    group: str
    reason: str


class Requirement(NamedTuple):
    """A bound that every tutor's rate must meet."""

    measure: str
    sign: str
    bound: float

    @classmethod
    def parse(cls, text: str, tasks: Tasks) -> "Requirement":
        match = _REQUIREMENT.fullmatch(text)
        if match is None or (bound := float(match[3]) / (100 if match[4] else 1)) > 1:
            raise TutorlensError(f"--require {brief(text)}: write a rate from 0 to 1, such as 'actionability>=0.7'.")
        if match[1] not in (SCORE, *tasks):
            raise TutorlensError("--require: " + unknown("dimension", match[1], (SCORE, *tasks)))
        return cls(match[1], match[2], bound)

    def failures(self, table: GradeTable) -> list[Failure]:
        check_scored(table)
        failed = []
        for name, group in table.groups.items():
            rates = group.rates()
            if rates is None:
                raise TutorlensError(f"--require: {brief(name)} has no applicable reply, so it has no rate to test.")
            rate = rates.values[table.measures.index(self.measure)]
            if not _OPERATORS[self.sign](rate, self.bound):
                failed.append(Failure(name, f"{self.measure} is {rate:.3f}, and must be {self.sign} {self.bound:g}"))
        return failed


def check_scored(table: GradeTable) -> None:
    if table.unscored:
        raise TutorlensError(
            f"a gate can't pass while {table.unscored:,} of the replies have no grade. "
            "Write the results with -o, read their `error`, and run it again."
        )


def no_drop(comparison: Comparison, margin: float) -> Gate:
    """Passes only if the intervals of the score and the core dimensions rule out a drop larger than `margin`."""
    gated = {name: change for name, change in comparison["dimensions"].items() if name in (SCORE, *CORE)}
    failing = [name for name, change in gated.items() if change["interval"][0] < -margin - 1e-6]
    worse = [name for name in failing if gated[name]["verdict"] == "worse"]
    if worse:
        return Gate(passed=False, reason="worse", dimensions=worse, margin=margin)
    reason = "too few dialogues" if failing else None
    return Gate(passed=not failing, reason=reason, dimensions=failing, margin=margin)
