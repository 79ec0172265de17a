"""Linear models and tree ensembles on TF-IDF, stored as plain arrays."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tutorlens.core.arrays import Array, softmax
from tutorlens.core.weights import load_arrays, save_arrays
from tutorlens.features.batch import Batch
from tutorlens.features.vocabulary import Vocabulary, Weighted
from tutorlens.graders.protocol import Execution, Outcomes


def features(batch: Batch, vocabularies: list[Vocabulary]) -> Weighted:
    """The views side by side."""
    parts = [vocabulary.weigh(batch.counts(vocabulary.view)) for vocabulary in vocabularies]
    starts = np.cumsum([0, *(len(vocabulary.buckets) for vocabulary in vocabularies)])
    rows = np.concatenate([part.rows for part in parts])
    columns = np.concatenate([part.columns + start for part, start in zip(parts, starts, strict=False)])
    order = np.lexsort((columns, rows))
    return Weighted(rows[order], columns[order], np.concatenate([p.values for p in parts])[order], len(batch.records))


def _leaf_sums(matrix: Weighted, trees: dict[str, Array]) -> Array:
    """Walk every tree for every row at once. A leaf has `left` -1; an absent feature follows `absent`."""
    keys = np.append(matrix.rows << 32 | matrix.columns, 1 << 62)
    values = np.append(matrix.values, 0)
    nodes = np.tile(trees["roots"], matrix.size)
    walking = np.flatnonzero(trees["left"][nodes] >= 0)
    while len(walking):
        at = nodes[walking]
        wanted = (walking // len(trees["roots"])) << 32 | trees["feature"][at]
        found = np.searchsorted(keys, wanted)
        onward = np.where(values[found] <= trees["threshold"][at], trees["left"][at], trees["right"][at])
        nodes[walking] = np.where(keys[found] == wanted, onward, trees["absent"][at])
        walking = walking[trees["left"][nodes[walking]] >= 0]
    return np.array([trees["value"][row].sum(axis=0, dtype=np.float64) for row in nodes.reshape(matrix.size, -1)])


def _probabilities(matrix: Weighted, arrays: dict[str, Array]) -> Array:
    total = matrix.times(arrays["weights"]) if "weights" in arrays else _leaf_sums(matrix, arrays)
    if "bias" in arrays:
        return softmax(total + arrays["bias"])
    return np.asarray(total / total.sum(axis=1, keepdims=True))


@dataclass
class Tfidf:
    vocabularies: list[Vocabulary]
    # For each task: `weights` and `bias` (linear), trees and `bias` (boosted), or trees alone (a forest).
    classifiers: dict[str, dict[str, Array]]

    execution = Execution.PROCESSES

    def predict(self, batch: Batch, tasks: Collection[str]) -> Outcomes:
        matrix = features(batch, self.vocabularies)
        return Outcomes({task: _probabilities(matrix, own) for task, own in self.classifiers.items() if task in tasks})

    def save(self, folder: Path) -> dict[str, Any]:
        for vocabulary in self.vocabularies:
            save_arrays(
                folder / f"{vocabulary.view}.safetensors", {"buckets": vocabulary.buckets, "idf": vocabulary.idf}
            )
        for number, arrays in enumerate(self.classifiers.values()):
            save_arrays(folder / f"task-{number}.safetensors", arrays)
        return {"views": [v.view for v in self.vocabularies], "tasks": list(self.classifiers)}


def load(folder: Path, spec: dict[str, Any]) -> Tfidf:
    stored = {view: load_arrays(folder / f"{view}.safetensors") for view in spec["views"]}
    return Tfidf(
        [Vocabulary(view, arrays["buckets"], arrays["idf"]) for view, arrays in stored.items()],
        {task: load_arrays(folder / f"task-{number}.safetensors") for number, task in enumerate(spec["tasks"])},
    )
