"""Each tutor's rates and the weakest replies, gathered in flat memory; and gates on those rates."""

import heapq
import operator
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tutorlens.errors import TutorlensError, brief, listing, unknown
from tutorlens.formats.columns import ALIASES, follow, is_blank
from tutorlens.records import Grade, Result
from tutorlens.tasks import Tasks, fold_name

SCORE = "score"
UNNAMED = "(none)"
# A result has these as keys, under whatever name the file gave them.
_OWN_COLUMNS = {alias: name for name in ("tutor", "dialogue_id", "turn") for alias in sum(ALIASES[name], (name,))}
_WEAKEST = 5
_REQUIREMENT = re.compile(r"\s*(\w+)\s*(>=|<=|>|<)\s*(\d*\.?\d+)\s*(%?)\s*")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def group_of(result: Result, by: str | None) -> str:
    """The result's tutor, or its value in the column `by`."""
    value = follow(result.meta, by) if by else result.tutor
    if by and value is None and (own := _OWN_COLUMNS.get(fold_name(by))):
        value = getattr(result, own)
    return UNNAMED if is_blank(value) else str(value)


def check_grouping(groups: Iterable[str], by: str | None, example: Result) -> None:
    if by not in (None, "tutor") and set(groups) == {UNNAMED}:
        columns = listing(["tutor", "dialogue_id", "turn", *example.meta])
        raise TutorlensError(f"--by {by}: no row has that column. Choose from: {columns}.")


def measures(result: Grade, tasks: Tasks) -> list[float]:
    """The score, then each task's probability of its desired label."""
    return [result.score, *[result.predictions[task].probabilities[labels[0]] for task, labels in tasks.items()]]


@dataclass
class Group:
    sums: list[float]
    counted: int = 0
    not_applicable: int = 0

    @property
    def rates(self) -> list[float] | None:
        return [total / self.counted for total in self.sums] if self.counted else None


@dataclass
class Tally:
    tasks: Tasks
    by: str | None = None
    groups: dict[str, Group] = field(default_factory=dict)
    warnings: Counter[str] = field(default_factory=Counter)
    last: Grade | None = None
    _weakest: list[tuple[float, int, Grade]] = field(default_factory=list)
    _seen: int = 0

    def add(self, result: Grade) -> None:
        for warning in result.warnings:
            self.warnings[warning.code] += 1
        name, self.last = group_of(result, self.by), result
        group = self.groups.get(name) or self.groups.setdefault(name, Group([0.0] * (1 + len(self.tasks))))
        if not result.applicable:
            group.not_applicable += 1
            return
        group.counted += 1
        group.sums = list(map(operator.add, group.sums, measures(result, self.tasks)))
        self._seen += 1
        (heapq.heappush if self._seen <= _WEAKEST else heapq.heappushpop)(
            self._weakest, (-result.score, -self._seen, result)
        )

    @property
    def weakest(self) -> list[Grade]:
        return [result for *_, result in sorted(self._weakest, reverse=True)]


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

    def failures(self, tally: Tally) -> list[str]:
        failed = []
        for name, group in tally.groups.items():
            if group.rates is None:
                raise TutorlensError(f"--require: {brief(name)} has no applicable reply, so it has no rate to test.")
            rate = group.rates[(SCORE, *tally.tasks).index(self.measure)]
            if not _OPERATORS[self.sign](rate, self.bound):
                failed.append(f"{name}: {self.measure} is {rate:.3f}, and must be {self.sign} {self.bound:g}")
        return failed
