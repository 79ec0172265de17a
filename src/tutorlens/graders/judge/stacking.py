"""A logistic regression for each task, over all of a judge's ratings and the offline signals."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tutorlens.core.arrays import Array, softmax
from tutorlens.core.weights import load_arrays, save_arrays
from tutorlens.features.batch import Batch

_SIGNALS = "relation"
# Judges say 0 and 100 far more often than they are that sure.
_FLOOR = 0.02


def log_ratings(ratings: Array) -> Array:
    logs = np.log(ratings + _FLOOR)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


def inputs(ratings: Mapping[str, Array], batch: Batch) -> Array:
    """The ratings come first, in their order."""
    return np.hstack([*map(log_ratings, ratings.values()), batch.matrix(_SIGNALS)])


@dataclass
class Stacker:
    # By task: a row for each input and then one of biases, and a column for each label.
    weights: dict[str, Array]

    def predict(self, ratings: Mapping[str, Array], batch: Batch) -> dict[str, Array]:
        columns = inputs(ratings, batch)
        return {task: softmax(columns @ weights[:-1] + weights[-1]) for task, weights in self.weights.items()}

    def save(self, path: Path) -> None:
        save_arrays(path, self.weights)

    @classmethod
    def load(cls, path: Path) -> "Stacker":
        return cls(dict(load_arrays(path)))
