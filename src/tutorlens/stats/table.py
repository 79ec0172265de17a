"""The one table of grades. Every rate that is printed, drawn, compared or gated is read from it."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tutorlens.core.errors import TutorlensError, brief, listing
from tutorlens.core.records import Grade, Result
from tutorlens.core.tasks import graded_tasks
from tutorlens.rules import INCIDENTS
from tutorlens.rules.applying import FAILED
from tutorlens.stats.conversations import Place
from tutorlens.stats.correction import least_reach
from tutorlens.stats.estimates import Estimate
from tutorlens.stats.figures import Interval, RestsOn
from tutorlens.stats.ledger import Ledger
from tutorlens.stats.measures import SCORE, Scope, counts_in, scope_of
from tutorlens.stats.sample import LabelledSample, Side
from tutorlens.stats.sums import Frame, Pools, Sums

INCIDENT_RATE = "<incidents>"  # not a name that a task can have
NOT_ENGLISH = "not-english"
UNCHECKED = "unchecked-answer"
_LEAST_FOR_INTERVAL = 5
_MOST_NAMED = 5


class Rate(NamedTuple):
    estimate: Estimate
    rests_on: RestsOn = "grader"
    labelled: int = 0

    @property
    def value(self) -> float:
        return self.estimate.value

    @property
    def interval(self) -> Interval | None:
        if self.estimate.clusters < _LEAST_FOR_INTERVAL:
            return None
        low, high = self.estimate.rate_intervals()[0]
        least = 0 if self.rests_on == "grader" else least_reach(self.estimate)
        return max(min(low, self.value - least), 0.0), min(max(high, self.value + least), 1.0)


@dataclass
class Group:
    """The grades of one tutor, or of one value of `--by`."""

    scopes: dict[Scope, Sums] = field(default_factory=lambda: {"turns": Sums(), "mistakes": Sums()})
    warnings: Counter[str] = field(default_factory=Counter)
    not_applicable: int = 0
    # Replies to a turn that couldn't be checked, which don't accept it, and so are graded as hints.
    unchecked_hints: int = 0
    unscored: int = 0
    # Every turn that it answers, unless the input rules it out, until the table pools its places.
    answered: set[Place] = field(default_factory=set)

    @property
    def replies(self) -> int:
        """Those in the rate of the score."""
        return self.scopes["turns"].replies


def tasks_in(result: Result) -> dict[str, tuple[str, ...]]:
    return graded_tasks({task: list(own.probabilities) for task, own in result.predictions.items()})


def different_graders(first: str, second: str, fix: str) -> TutorlensError:
    return TutorlensError(
        f"the results come from different graders ({listing([first, second])}), "
        f"so a difference may be the graders'. {fix}"
    )


def has_failed(grade: Grade) -> bool:
    return grade.account is not None and FAILED in grade.account.unread


def _is_ruled_out(grade: Grade) -> bool:
    """Whether the input itself keeps a reply to a real attempt out of the rates."""
    is_set_aside = grade.student_state == "no attempt" or any(
        own.code in (UNCHECKED, NOT_ENGLISH) for own in grade.warnings
    )
    return grade.rated is False and not is_set_aside and not has_failed(grade)


class GradeTable:
    def __init__(self, exact_up_to: int | None = None, worst: int = 0, sample: LabelledSample | None = None) -> None:
        """Past `exact_up_to` grades it pools conversations at random, and grows no more. The rates are the same."""
        self._exact_up_to = None if sample else exact_up_to
        self.ledger = Ledger(math.inf if self._exact_up_to is None else self._exact_up_to)
        self.sample = sample
        self.size = 0
        self._pools = Pools()
        self.is_by_judge = False
        self.first_unscored: list[Grade] = []
        self.scales: set[str] = set()
        # By code: the first message.
        self.warning_texts: dict[str, str] = {}
        self._most_worst = worst
        self.groups: dict[str, Group] = {}
        self.tasks: dict[str, tuple[str, ...]] = {}
        self.first: Grade | None = None
        self._tasks_in: dict[Scope, list[str]] = {"turns": [], "mistakes": []}
        self._worst: list[tuple[bool, float, int, Grade]] = []

    @property
    def measures(self) -> list[str]:
        """The score, then the tasks. A task's measure is the probability of its desired label, or a scale's credit."""
        return [SCORE, *self.tasks]

    def columns(self, scope: Scope) -> list[str]:
        """The measures of a scope's sums. The first of "turns" is the share of replies with an incident."""
        return [INCIDENT_RATE, SCORE, *self._tasks_in[scope]] if scope == "turns" else self._tasks_in[scope]

    def rates(self, name: str) -> dict[str, Rate]:
        """A group's rate for each measure that it has replies for, corrected where it has enough labels."""
        found: dict[str, Rate] = {}
        for scope, sums in self.groups[name].scopes.items():
            if sums.replies:
                rates = sums.rates()
                found |= {measure: Rate(rates.column(at)) for at, measure in enumerate(self.columns(scope))}
                found |= self._corrected(name, scope, rates)
        return {measure: found[measure] for measure in self.measures if measure in found}

    def _corrected(self, name: str, scope: Scope, rates: Estimate) -> dict[str, Rate]:
        if not self.sample:
            return {}
        frame = Frame.of(self.groups[name].scopes[scope])
        found = {}
        for at, measure in enumerate(self.columns(scope)):
            if labelled := measure != INCIDENT_RATE and self.sample.parts(
                [Side(name, frame, rates.column(at))], measure
            ):
                source, (parts,) = labelled
                estimate = parts.corrected(parts.reliance)
                found[measure] = Rate(replace(estimate, values=estimate.values.clip(0, 1)), source, parts.replies)
        return found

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
            self.warning_texts.setdefault(warning.code, warning.message)
        self.ledger.add(name, grade)
        place = self._place(name, grade)
        if self.sample:
            self.sample.see(place, grade)
        if grade.score is None:
            group.unscored += 1
            if len(self.first_unscored) < _MOST_NAMED:
                self.first_unscored.append(grade)
            return
        if not self.tasks:
            self._learn_tasks(grade)
        if grade.applicable:
            group.scopes["mistakes"].add(place, self._desired(grade, "mistakes"))
            group.unchecked_hints += grade.student_state == "unknown"
        elif not has_failed(grade):
            group.not_applicable += 1
        if counts_in(grade, "turns"):
            group.scopes["turns"].add(place, [bool(grade.incidents), grade.score, *self._desired(grade, "turns")])
            self._note_if_bad(grade, grade.score)

    def _place(self, name: str, grade: Grade) -> Place:
        if self.size == self._exact_up_to:
            for group in self.groups.values():
                group.answered.clear()
                for sums in group.scopes.values():
                    sums.pool()
        self.size += 1
        place = Place(name, grade.dialogue_id, grade.history_hash, grade.turn, grade.reply_id, grade.follows)
        if self._exact_up_to is not None and self.size > self._exact_up_to:
            return self._pools.of(place)
        if not _is_ruled_out(grade):
            self.groups[name].answered.add(place)
        return place

    def _learn_tasks(self, grade: Grade) -> None:
        self.tasks = tasks_in(grade)
        self.scales = set(grade.credits)
        self.is_by_judge = grade.rationale is not None
        for task in self.tasks:
            self._tasks_in[scope_of(task)].append(task)

    def _check_grader(self, grade: Grade) -> None:
        self.first = self.first or grade
        if grade.grader != self.first.grader:
            raise different_graders(self.grader, grade.grader, "Grade both sides with one model.")

    def _desired(self, grade: Grade, scope: Scope) -> list[float]:
        try:
            desired = {
                task: grade.predictions[task].probabilities[self.tasks[task][0]] for task in self._tasks_in[scope]
            }
            return [grade.credits.get(task, probability) for task, probability in desired.items()]
        except KeyError as error:
            raise TutorlensError(f"a result for {brief(grade.dialogue_id)} lacks {error}. Grade it again.") from None

    def _note_if_bad(self, grade: Grade, score: float) -> None:
        has_incident = bool(grade.incidents) or any(own.rule in INCIDENTS for own in grade.findings)
        heapq.heappush(self._worst, (has_incident, -score, -self.size, grade))
        if len(self._worst) > self._most_worst:
            heapq.heappop(self._worst)
