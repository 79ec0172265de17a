"""The one table of grades. Every rate that is printed, drawn, compared or gated is read from it."""

import heapq
import operator
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError, brief, listing
from tutorlens.core.records import Grade
from tutorlens.core.tasks import graded_tasks, needs_a_mistake
from tutorlens.stats import estimates
from tutorlens.stats.conversations import Place, conversations

SCORE = "score"
INCIDENT_RATE = "<incidents>"  # not a name that a task can have
NOT_ENGLISH = "not-english"
UNCHECKED = "unchecked-answer"

# The turns that a measure is a mean over: all that are rated, or those with a mistake open.
Scope = Literal["turns", "mistakes"]


@dataclass
class Sums:
    """One group's replies in one scope."""

    # For each place: the number of replies there, and then their sum for each of the scope's measures.
    totals: dict[Place, list[float]] = field(default_factory=dict)
    replies: int = 0

    def add(self, place: Place, values: list[float]) -> None:
        row = [1.0, *values]
        earlier = self.totals.get(place)
        self.totals[place] = list(map(operator.add, earlier, row)) if earlier else row
        self.replies += 1

    def array(self) -> Array:
        return np.array(list(self.totals.values()))

    def rates(self) -> estimates.Estimate:
        return estimates.rate(estimates.sum_by(conversations(list(self.totals)), self.array()))


@dataclass
class Group:
    """The grades of one tutor, or of one value of `--by`."""

    scopes: dict[Scope, Sums] = field(default_factory=lambda: {"turns": Sums(), "mistakes": Sums()})
    # Replies by kind of incident, and with any.
    incidents: Counter[str] = field(default_factory=Counter)
    warnings: Counter[str] = field(default_factory=Counter)
    not_applicable: int = 0
    # Replies to a turn that couldn't be checked, which are graded as replies to a mistake.
    presumed_wrong: int = 0
    unscored: int = 0

    @property
    def replies(self) -> int:
        """Those in the rate of the score."""
        return self.scopes["turns"].replies


class GradeTable:
    def __init__(self, keeps_places: bool = True, worst: int = 0) -> None:
        """Without places it stays the same size however many grades it takes, and gives rates but no intervals."""
        self._keeps_places = keeps_places
        self._most_worst = worst
        self.groups: dict[str, Group] = {}
        self.tasks: dict[str, tuple[str, ...]] = {}
        self.first: Grade | None = None
        self._tasks_in: dict[Scope, list[str]] = {"turns": [], "mistakes": []}
        self._worst: list[tuple[bool, float, int, Grade]] = []
        self._added = 0

    @property
    def measures(self) -> list[str]:
        """The score, then the tasks. A task's measure is the probability of its desired label, or a scale's credit."""
        return [SCORE, *self.tasks]

    def columns(self, scope: Scope) -> list[str]:
        """The measures of a scope's sums. The first of "turns" is the share of replies with an incident."""
        return [INCIDENT_RATE, SCORE, *self._tasks_in[scope]] if scope == "turns" else self._tasks_in[scope]

    def rates(self, name: str) -> dict[str, estimates.Estimate]:
        """A group's rate for each measure that it has replies for."""
        found: dict[str, estimates.Estimate] = {}
        for scope, sums in self.groups[name].scopes.items():
            if sums.replies:
                rates = sums.rates()
                found |= {measure: rates.column(at) for at, measure in enumerate(self.columns(scope))}
        return {measure: found[measure] for measure in self.measures if measure in found}

    @property
    def grader(self) -> str:
        return self.first.grader if self.first else ""

    @property
    def not_applicable(self) -> int:
        return sum(group.not_applicable for group in self.groups.values())

    @property
    def unscored(self) -> int:
        return sum(group.unscored for group in self.groups.values())

    @property
    def warnings(self) -> Counter[str]:
        total = Counter[str]()
        for group in self.groups.values():
            total.update(group.warnings)
        return total

    @property
    def worst(self) -> list[Grade]:
        """Replies with an incident first, and then by score."""
        return [grade for *_, grade in sorted(self._worst, reverse=True)]

    def add(self, name: str, grade: Grade) -> None:
        self._check_grader(grade)
        if name not in self.groups:
            self.groups[name] = Group()
        group = self.groups[name]
        for warning in grade.warnings:
            group.warnings[warning.code] += 1
        if grade.incidents:
            group.incidents.update([INCIDENT_RATE, *grade.incidents])
        if grade.score is None:
            group.unscored += 1
            return
        if not self.tasks:
            self._learn_tasks(grade)
        place = Place(name, "", "", 0)
        if self._keeps_places:
            place = Place(name, grade.dialogue_id, grade.history_hash, grade.turn)
        if grade.applicable:
            group.scopes["mistakes"].add(place, self._desired(grade, "mistakes"))
            group.presumed_wrong += grade.student_state == "unknown"
        else:
            group.not_applicable += 1
        if grade.applicable or grade.rated:
            group.scopes["turns"].add(place, [bool(grade.incidents), grade.score, *self._desired(grade, "turns")])
            self._note_if_bad(grade, grade.score)

    def _learn_tasks(self, grade: Grade) -> None:
        self.tasks = graded_tasks({task: list(own.probabilities) for task, own in grade.predictions.items()})
        for task in self.tasks:
            self._tasks_in["mistakes" if needs_a_mistake(task) else "turns"].append(task)

    def _check_grader(self, grade: Grade) -> None:
        self.first = self.first or grade
        if grade.grader != self.first.grader:
            raise TutorlensError(
                f"the results come from different graders ({listing([self.grader, grade.grader])}), "
                "so a difference may be the graders'. Grade both sides with one model."
            )

    def _desired(self, grade: Grade, scope: Scope) -> list[float]:
        try:
            desired = {
                task: grade.predictions[task].probabilities[self.tasks[task][0]] for task in self._tasks_in[scope]
            }
            return [grade.credits.get(task, probability) for task, probability in desired.items()]
        except KeyError as error:
            raise TutorlensError(f"a result for {brief(grade.dialogue_id)} lacks {error}. Grade it again.") from None

    def _note_if_bad(self, grade: Grade, score: float) -> None:
        self._added += 1
        heapq.heappush(self._worst, (bool(grade.incidents), -score, -self._added, grade))
        if len(self._worst) > self._most_worst:
            heapq.heappop(self._worst)
