"""Which tasks a recipe fits on some data, and their labels as numbers."""

from collections.abc import Sequence

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.progress import log
from tutorlens.core.records import Record, label_of
from tutorlens.core.tasks import REVEALED, REVEALING, TUTOR, Tasks
from tutorlens.fitting.recipe import Recipe

_MOST_TUTORS = 200


def tasks_for(records: Sequence[Record], recipe: Recipe) -> dict[str, tuple[str, ...]]:
    """Tasks with no labels in the data, or with only one, are left out."""
    offered = dict(recipe.label_sets)
    if recipe.names_authors:
        offered[TUTOR] = tuple(sorted({record.tutor for record in records if record.tutor}))
    tasks = {}
    for task, labels in offered.items():
        if not recipe.predict or task in recipe.predict:
            seen = {label_of(record, task) for record in records} - {None}
            if len(seen) > 1 and (task != TUTOR or len(seen) <= _MOST_TUTORS):
                tasks[task] = labels
            elif len(seen) > 1:
                log.warning("%s is left out: there are over %d tutors.", task, _MOST_TUTORS)
            elif seen and task != TUTOR:
                log.warning("%s is left out: every labelled row says %s.", task, listing(seen))
    if not tasks:
        raise TutorlensError(
            "there is nothing to learn: no task has two different labels in the data. "
            f"Name label columns after their task ({listing(recipe.predict or offered)}), or declare [tasks.NAME]."
        )
    return tasks


def positions(records: Sequence[Record], tasks: Tasks) -> dict[str, Array]:
    """Each row's label as a position in its task's labels, or -1. A plain "yes" to revealing counts as correct."""
    found = {}
    for task, labels in tasks.items():
        index = {label: position for position, label in enumerate(labels)}
        if task == REVEALING:
            index[REVEALED] = 1
        found[task] = np.array([index.get(label_of(record, task) or "", -1) for record in records], np.int64)
    return found


def class_weights(labels: Array, size: int) -> Array:
    """w_c = N / (C · N_c), equation 2 of Chen et al. 2025. Classes with no rows are not counted in C."""
    counts = np.bincount(labels[labels >= 0], minlength=size)
    return np.where(counts > 0, counts.sum() / np.maximum(np.count_nonzero(counts) * counts, 1), 0.0)
