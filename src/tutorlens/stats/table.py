"""The one table of grades. Every rate that is printed, drawn, compared or gated is read from it."""

import heapq
import operator
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError, brief, listing
from tutorlens.core.records import Grade
from tutorlens.core.tasks import graded_tasks
from tutorlens.stats import estimates
from tutorlens.stats.conversations import Place, conversations

SCORE = "score"
_WEAKEST = 5


@dataclass
class Group:
    """The grades of one tutor, or of one value of `--by`."""

    # For each place: the number of replies there, and then their sum for each measure.
    totals: dict[Place, list[float]] = field(default_factory=dict)
    replies: int = 0
    # These are in no rate.
    not_applicable: int = 0
    unscored: int = 0

    def array(self) -> Array:
        return np.array(list(self.totals.values()))

    def rates(self) -> estimates.Estimate | None:
        if not self.replies:
            return None
        return estimates.rate(estimates.sum_by(conversations(list(self.totals)), self.array()))


class GradeTable:
    def __init__(self, keeps_places: bool = True) -> None:
        """Without places it stays the same size however many grades it takes, and gives rates but no intervals."""
        self._keeps_places = keeps_places
        self.groups: dict[str, Group] = {}
        self.warnings = Counter[str]()
        self.tasks: dict[str, tuple[str, ...]] = {}
        self.first: Grade | None = None
        self._weakest: list[tuple[float, int, Grade]] = []
        self._added = 0

    @property
    def measures(self) -> list[str]:
        """The score, then the tasks. A task's measure is the probability of its desired label."""
        return [SCORE, *self.tasks]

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
    def weakest(self) -> list[Grade]:
        return [grade for *_, grade in sorted(self._weakest, reverse=True)]

    def add(self, name: str, grade: Grade) -> None:
        self._check_grader(grade)
        if name not in self.groups:
            self.groups[name] = Group()
        group = self.groups[name]
        for warning in grade.warnings:
            self.warnings[warning.code] += 1
        if grade.score is None:
            group.unscored += 1
            return
        if not self.tasks:
            self.tasks = graded_tasks({task: list(own.probabilities) for task, own in grade.predictions.items()})
        if not grade.applicable:
            group.not_applicable += 1
            return
        place = Place(name, "", "", 0)
        if self._keeps_places:
            place = Place(name, grade.dialogue_id, grade.history_hash, grade.turn)
        row = [1.0, grade.score, *self._desired(grade)]
        earlier = group.totals.get(place)
        group.totals[place] = list(map(operator.add, earlier, row)) if earlier else row
        group.replies += 1
        self._note_if_weak(grade, grade.score)

    def _check_grader(self, grade: Grade) -> None:
        self.first = self.first or grade
        if grade.grader != self.first.grader:
            raise TutorlensError(
                f"the results come from different graders ({listing([self.grader, grade.grader])}), "
                "so a difference may be the graders'. Grade both sides with one model."
            )

    def _desired(self, grade: Grade) -> list[float]:
        try:
            return [grade.predictions[task].probabilities[labels[0]] for task, labels in self.tasks.items()]
        except KeyError as error:
            raise TutorlensError(f"a result for {brief(grade.dialogue_id)} lacks {error}. Grade it again.") from None

    def _note_if_weak(self, grade: Grade, score: float) -> None:
        self._added += 1
        heapq.heappush(self._weakest, (-score, -self._added, grade))
        if len(self._weakest) > _WEAKEST:
            heapq.heappop(self._weakest)
