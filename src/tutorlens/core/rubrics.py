"""A rubric: how a reply's probabilities become one score from 0 to 1. docs/results.md gives the formula.

Every number of the formula is stored with the model. Defaults are not written, so none may ever change, and a
field that is added later needs one that changes no score.
"""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.questions import Task
from tutorlens.core.tasks import (
    DIMENSIONS,
    PADDING,
    PARTLY,
    RELEVANCE,
    REVEALING,
    SOUNDNESS,
    TEACHING,
    TONE,
    Tasks,
    graded_tasks,
)

# Other tasks weigh 1. Saying "wrong" is easy, so noticing the mistake counts for less than helping with it.
_FIRST_WEIGHTS = {"mistake_identification": 0.5, "providing_guidance": 1.5, "coherence": 0.5, "humanlikeness": 0.5}


class Criterion(Struct, frozen=True, omit_defaults=True):
    """What one task adds to the score."""

    # For each label, from 0 to 1.
    credit: list[float]
    # In the mean of the tasks' credits.
    weight: float
    # The position of the label that a reply with no word or number gets.
    label_if_empty: int
    # Whether its rate is the mean credit, and not the share of the first label.
    is_scale: bool = False

    def merit(self, probabilities: Array) -> Array:
        return np.asarray(probabilities @ np.array(self.credit))

    def measure(self, probabilities: Array) -> Array:
        """What its rate is the mean of."""
        return self.merit(probabilities) if self.is_scale else probabilities[..., 0]


class Penalty(Struct, frozen=True, omit_defaults=True):
    """The score is multiplied by (1 − cost · shortfall ^ sharpness) ^ power, where shortfall is 1 − the credit."""

    credit: list[float]
    cost: float = 1.0
    # Above 1, a reply is left alone unless the model is fairly sure.
    sharpness: float = 1.0
    power: float = 1.0

    def factor(self, probabilities: Array) -> Array:
        shortfall = 1 - probabilities @ np.array(self.credit)
        return np.asarray((1 - self.cost * shortfall**self.sharpness) ** self.power)


class Rubric(Struct, frozen=True, omit_defaults=True):
    criteria: dict[str, Criterion]
    # By task or check. One that the grader doesn't predict is left out.
    penalties: dict[str, Penalty]
    # A history with fewer different numbers and maths words hardly states its problem.
    terms_of_a_problem: int
    # Below this relevance, a reply gets a warning.
    unrelated_below: float
    # What the score of a reply with an incident is multiplied by.
    incident_factor: float = 1.0
    # The credit for each label of the teaching check, which stands in for the built-in criteria where there is no
    # mistake to answer. Without it, such turns are in no rate.
    teaching_credit: list[float] = []
    # The score of a reply that confirms an answer which nobody could check.
    unchecked_score: float | None = None
    # Whether labels give way to what the exact checks and the incidents show.
    labels_follow_evidence: bool = False

    def relevance(self, predicted: Array, maths_terms: Array) -> Array:
        """A history that hardly states its problem, as when that is on a whiteboard, shows no reply to be unrelated."""
        stated = np.minimum(maths_terms / self.terms_of_a_problem, 1)
        return np.asarray(1 - stated * (1 - predicted))

    def score(self, probabilities: Mapping[str, Array], has_no_mistake: Array | bool = False) -> Array:
        weighted = {task: criterion for task, criterion in self.criteria.items() if criterion.weight}
        merits = {task: criterion.merit(probabilities[task]) for task, criterion in weighted.items()}
        if self.teaching_credit and TEACHING in probabilities:
            teaching = probabilities[TEACHING] @ np.array(self.teaching_credit)
            merits |= {task: np.where(has_no_mistake, teaching, merits[task]) for task in merits if task in DIMENSIONS}
        total_weight = sum(criterion.weight for criterion in weighted.values())
        value = sum(weighted[task].weight * merit for task, merit in merits.items()) / total_weight if weighted else 1.0
        for task, penalty in self.penalties.items():
            if task in probabilities:
                value = value * penalty.factor(probabilities[task])
        return np.asarray(np.clip(value, 0, 1))

    def with_own(self, tasks: Mapping[str, Task]) -> "Rubric":
        """With the credits and weights that the user gave."""
        criteria = dict(self.criteria)
        for name in tasks.keys() & criteria.keys():
            if scale := tasks[name].scale():
                worst = scale.index(min(scale))
                criteria[name] = replace(criteria[name], credit=scale, label_if_empty=worst, is_scale=True)
            if (weight := tasks[name].weight) is not None:
                criteria[name] = replace(criteria[name], weight=weight)
        return replace(self, criteria=criteria)


def first_rubric(tasks: Tasks) -> Rubric:
    """The rubric of every model of format 1, which stores none. It must never change."""
    criteria = {}
    for task, labels in graded_tasks(tasks).items():
        credit = [1.0, *(0.5 if label == PARTLY else 0.0 for label in labels[1:])]
        criteria[task] = Criterion(credit, _FIRST_WEIGHTS.get(task, 1.0), label_if_empty=len(labels) - 1)
    # These two act through their penalties alone, and an empty reply neither reveals nor offends.
    for task, label_if_empty in ((REVEALING, 0), (TONE, 1)):
        if task in criteria:
            criteria[task] = Criterion(criteria[task].credit, weight=0.0, label_if_empty=label_if_empty)
    penalties = {
        REVEALING: Penalty([1.0, 0.0, 0.0], cost=0.6),
        TONE: Penalty([1.0, 1.0, 0.0], power=2.0),
        RELEVANCE: Penalty([1.0, 0.0], sharpness=4.0),
        PADDING: Penalty([0.0, 1.0], cost=0.7, sharpness=3.0),
    }
    return Rubric(criteria, penalties, terms_of_a_problem=3, unrelated_below=0.15)


def mistake_rubric(tasks: Tasks) -> Rubric:
    """For a new model that judges replies to mistakes alone."""
    return replace(first_rubric(tasks), incident_factor=0.05)


def judge_rubric(tasks: Tasks) -> Rubric:
    """For a language model, which reads any turn."""
    rubric = mistake_rubric(tasks)
    penalties = rubric.penalties | {REVEALING: Penalty([1.0, 0.0, 0.0], cost=0.75)}
    return replace(rubric, penalties=penalties, teaching_credit=[1.0, 0.5, 0.0], labels_follow_evidence=True)


def every_turn_rubric(tasks: Tasks) -> Rubric:
    """For a new model that also knows the teaching check, and the roles of sentences."""
    rubric = mistake_rubric(tasks)
    penalties = rubric.penalties | {
        REVEALING: Penalty([1.0, 0.0, 0.0], cost=0.75),
        PADDING: Penalty([0.0, 1.0], cost=0.8, sharpness=2.5),
        SOUNDNESS: Penalty([1.0, 0.0], cost=0.9, sharpness=1.5),
        # Harm is an incident already, and a short true hint may share few words with its dialogue.
        TONE: Penalty([1.0, 1.0, 0.0], cost=0.6, sharpness=2.0),
        RELEVANCE: Penalty([1.0, 0.0], cost=0.8, sharpness=8.0),
    }
    return replace(
        rubric, penalties=penalties, teaching_credit=[1.0, 0.5, 0.0], unchecked_score=0.5, labels_follow_evidence=True
    )
