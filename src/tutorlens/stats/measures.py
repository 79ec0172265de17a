"""What a reply adds to each rate: by its grade, and by its labels."""

from typing import Literal

import numpy as np
from msgspec.structs import replace

from tutorlens.core import labels
from tutorlens.core.arrays import Array
from tutorlens.core.questions import BUILT_IN
from tutorlens.core.records import Grade, Record
from tutorlens.core.rubrics import Rubric
from tutorlens.core.tasks import CORE, REVEALED, REVEALING, TEACHING, TEACHING_COLUMN, Tasks, needs_a_mistake

SCORE = "score"
_TEACHING_CREDIT = dict(zip(BUILT_IN[TEACHING].names, (1.0, 0.5, 0.0), strict=True))

# The turns that a measure is a mean over: all that are rated, or those with a mistake open.
Scope = Literal["turns", "mistakes"]


def scope_of(measure: str) -> Scope:
    return "mistakes" if needs_a_mistake(measure) else "turns"


def counts_in(grade: Grade, scope: Scope) -> bool:
    return grade.score is not None and (grade.applicable or (scope == "turns" and bool(grade.rated)))


def measure_of(grade: Grade, measure: str) -> float:
    """The score, a scale's credit, or the probability of a task's desired label."""
    if measure == SCORE:
        return grade.score or 0.0
    return grade.credits.get(measure, next(iter(grade.predictions[measure].probabilities.values())))


def _shares(record: Record, task: str, names: tuple[str, ...]) -> Array | None:
    if given := labels.probabilities(record, task, names):
        return np.array(given)
    label = record.labels.get(task)
    if task == REVEALING and label == REVEALED:
        label = names[1]
    return np.eye(len(names))[names.index(label)] if label in names else None


def _score(record: Record, rubric: Rubric, shares: dict[str, Array]) -> float | None:
    """The rubric's formula over the labelled tasks, if the main ones are. No check of the grader's is in it."""
    if labels.is_model_labelled(record) and (score := labels.number_in(record, SCORE)) is not None:
        return score
    weighted = [task for task, criterion in rubric.criteria.items() if criterion.weight]
    needed = [task for task in weighted if task in CORE] or weighted
    if needed and all(task in shares for task in needed):
        criteria = {task: criterion for task, criterion in rubric.criteria.items() if task in shares}
        return float(replace(rubric, criteria=criteria).score(shares))
    if credit := record.labels.get(TEACHING_COLUMN):
        return _TEACHING_CREDIT[credit] * float(replace(rubric, criteria={}).score(shares))
    return None


def labelled_values(record: Record, rubric: Rubric, tasks: Tasks) -> dict[str, float]:
    """By measure, for those that the record has labels for."""
    shares = {}
    for task in rubric.criteria:
        if (own := _shares(record, task, tuple(tasks[task]))) is not None:
            shares[task] = own
    values = {task: float(rubric.criteria[task].measure(own)) for task, own in shares.items()}
    score = _score(record, rubric, shares)
    return values if score is None else values | {SCORE: score}
