"""The bounds of `--require`, and how each group stands against them."""

import operator
import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from tutorlens.core.errors import TutorlensError, brief, unknown
from tutorlens.rules import RULES
from tutorlens.stats.figures import Interval, RestsOn
from tutorlens.stats.groups import UNNAMED
from tutorlens.stats.ledger import ANY_INCIDENT, Ledger
from tutorlens.stats.table import GradeTable

_BOUND = re.compile(r"\s*([\w-]+)\s*(>=|<=|>|<)\s*(\d*\.?\d+)\s*(%?)\s*")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_COUNTED = (ANY_INCIDENT, *RULES)


class Bound(NamedTuple):
    """On a grader's rate, on a rule's number of turns, or on its share of lessons."""

    measure: str
    sign: str
    limit: float
    unit: Literal["rate", "turns", "lessons"]

    @classmethod
    def parse(cls, text: str, rates: Sequence[str] = (), house_rules: Collection[str] = ()) -> "Bound":
        match = _BOUND.fullmatch(text)
        if match is None:
            example = "score>=0.7" if rates else "tells-answer<=5%"
            raise TutorlensError(f"--require {brief(text)}: write a test such as '{example}' or 'incidents<=0'.")
        name, sign, number, percent = match.groups()
        limit = float(number) / (100 if percent else 1)
        if name in rates:
            if limit > 1:
                raise TutorlensError(f"--require {brief(text)}: write a rate from 0 to 1, such as '{name}>=0.7'.")
            return cls(name, sign, limit, "rate")
        rule = name.replace("_", "-")
        counted = (*_COUNTED, *house_rules)
        if rule not in counted:
            raise TutorlensError("--require: " + unknown("dimension" if rates else "rule", name, (*rates, *counted)))
        if limit > 1 if percent else not number.isdecimal():
            raise TutorlensError(
                f"--require {brief(text)}: write a number of turns or a share of lessons, such as '{name}<=0' or "
                f"'{name}<=5%'."
            )
        return cls(rule, sign, limit, "lessons" if percent else "turns")

    def __str__(self) -> str:
        return f"{self.measure}{self.sign}{self.written_limit}"

    @property
    def written_limit(self) -> str:
        return f"{100 * self.limit:g}%" if self.unit == "lessons" else f"{self.limit:g}"

    def shown(self, value: float) -> str:
        return format(value, {"rate": ".3f", "turns": ",.0f", "lessons": ".1%"}[self.unit])


class Check(NamedTuple):
    """One bound on one group."""

    bound: Bound
    group: str
    # None if the group has no reply in that rate.
    found: float | None
    rests_on: RestsOn = "grader"
    interval: Interval | None = None

    @property
    def is_broken(self) -> bool:
        return self.found is not None and not _OPERATORS[self.bound.sign](
            round(self.found, 12), round(self.bound.limit, 12)
        )

    @property
    def distance(self) -> float:
        return abs((self.found or 0) - self.bound.limit)

    @property
    def whose(self) -> str:
        return "" if self.group == UNNAMED else f"{self.group}: "

    @property
    def reason(self) -> str:
        bound = self.bound
        found = bound.shown(self.found or 0) + " of lessons" * (bound.unit == "lessons")
        return f"{bound.measure} is {found}, and must be {bound.sign} {bound.written_limit}"


def _check(bound: Bound, name: str, ledger: Ledger, table: GradeTable | None) -> Check:
    entry = ledger.groups[name]
    if bound.unit == "turns":
        return Check(bound, name, entry.count(bound.measure))
    if bound.unit == "lessons":
        return Check(bound, name, entry.lesson_share(bound.measure) if entry.marks else None)
    rate = table.rates(name).get(bound.measure) if table else None
    return Check(bound, name, rate.value, rate.rests_on, rate.interval) if rate else Check(bound, name, None)


def checks(bounds: Sequence[Bound], ledger: Ledger, table: GradeTable | None = None) -> list[Check]:
    return [_check(bound, name, ledger, table) for bound in bounds for name in ledger.groups]
