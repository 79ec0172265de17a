"""Fit a two-stage classifier. Each stage learns from out-of-fold outputs of the one before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tutorlens.core.arrays import Array, softmax, task_columns
from tutorlens.core.tasks import Tasks
from tutorlens.features.batch import ENCODER_VIEW, LANGUAGE_VIEW, Batch, Encoder
from tutorlens.features.vocabulary import Vocabulary
from tutorlens.fitting import calibration
from tutorlens.graders.two_stage import network, ridge
from tutorlens.graders.two_stage.classifier import Classifier, Head, Network, standardise
from tutorlens.graders.two_stage.language import LanguageHead

# With more rows, an n-gram must occur more often to be kept, which keeps the model small.
_ROWS_PER_REQUIRED_USE = 4000
_MOST_REQUIRED_USES = 10
# Added rows mainly teach the heads words. How to weigh the heads is learned mostly from the user's labels.
_ADDED_IN_NETWORK = 0.3


@dataclass
class TrainingSet:
    """Examples as arrays."""

    batch: Batch
    encoder: Encoder | None
    tasks: Tasks
    # Each task's label positions, with -1 for a missing label.
    labels: dict[str, Array]
    folds: Array
    # These four are the fields of `Example`.
    weights: Array
    trusted: Array
    is_added: Array
    for_heads: Array
    # Columns that the network sees only while it learns, so that what they explain isn't put down to its inputs.
    nuisance: Array
    # By task and row, where a label comes with its probabilities.
    soft_labels: dict[str, dict[int, list[float]]]

    def targets(self) -> tuple[Array, Array]:
        """Each label's probability, and its weight."""
        targets = []
        weights = []
        for task, labels in self.tasks.items():
            given = self.labels[task]
            targets.append((given[:, None] == np.arange(len(labels))).astype(np.float32))
            for row, shares in self.soft_labels.get(task, {}).items():
                targets[-1][row] = shares
            weights += [self.weights * (given >= 0)] * len(labels)
        return np.hstack(targets).astype(np.float32), np.column_stack(weights)


def _ridge_by_fold(matrix: Any, penalty: float, rows: TrainingSet) -> tuple[Array, Array]:
    """The mean of the folds' solutions, and each row's output from the solution that didn't see it."""
    targets, weights = rows.targets()
    weights = weights * rows.for_heads[:, None]
    centred = targets - (targets * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
    held_out = np.zeros_like(targets)
    solutions = []
    for fold in np.unique(rows.folds):
        outside = rows.folds == fold
        inside = ~outside & rows.for_heads
        solution = ridge.solve(matrix[inside], centred[inside], weights[inside], penalty)
        held_out[outside] = matrix[outside] @ solution
        solutions.append(solution)
    return np.mean(solutions, axis=0), held_out


def _fit_language_head(smoothing: float, rows: TrainingSet) -> tuple[LanguageHead, Array]:
    targets, weights = rows.targets()
    shares = targets * weights * rows.for_heads[:, None]
    held_out = np.zeros(targets.shape)
    for fold in np.unique(rows.folds):
        outside = rows.folds == fold
        head = LanguageHead.fit(rows.batch.endings, shares * ~outside[:, None], smoothing)
        held_out[outside] = head.outputs(rows.batch, None)[outside]
    return LanguageHead.fit(rows.batch.endings, shares, smoothing), held_out


def _fit_head(view: str, penalty: float, rows: TrainingSet) -> tuple[Head | LanguageHead, Array]:
    """The head, and its out-of-fold outputs."""
    if view == LANGUAGE_VIEW:
        return _fit_language_head(penalty, rows)
    if view == ENCODER_VIEW:
        vectors = np.ascontiguousarray(rows.batch.matrix(view, rows.encoder))
        centre = vectors.mean(axis=0)
        spread = (vectors.std(axis=0) + 1e-6) * vectors.shape[1] ** 0.5
        solution, held_out = _ridge_by_fold(((vectors - centre) / spread).astype(np.float32), penalty, rows)
        weights = (solution / spread[:, None]).astype(np.float32)
        return Head(view, None, weights), held_out + centre @ weights
    counts = rows.batch.counts(view)
    least_rows = min(_MOST_REQUIRED_USES, 2 + counts.size // _ROWS_PER_REQUIRED_USE)
    vocabulary = Vocabulary.fit(view, counts, least_rows)
    solution, held_out = _ridge_by_fold(vocabulary.weigh(counts).as_scipy(len(vocabulary.buckets)), penalty, rows)
    as_stored = solution.astype(np.float16).astype(np.float32)
    return Head(view, vocabulary, as_stored), held_out


def _fit_network(inputs: Array, rows: TrainingSet, shape: network.Shape, seed: int) -> tuple[Network, Array]:
    """The mean of the folds' networks, and its out-of-fold logits."""
    targets, weights = rows.targets()
    weights = weights * np.where(rows.is_added, _ADDED_IN_NETWORK, 1)[:, None]
    rng = np.random.default_rng(seed)
    columns = list(task_columns(rows.tasks).values())
    widened = np.hstack([inputs, rows.nuisance])
    width = inputs.shape[1]
    members = []
    logits = np.zeros(targets.shape)
    for fold in np.unique(rows.folds):
        inside = rows.folds != fold
        member = network.fit(widened[inside], targets[inside], weights[inside], columns, shape, rng)
        member = member._replace(inner=member.inner[:width], direct=member.direct[:width])
        logits[~inside] = member.logits(inputs[~inside])
        members.append(member)
    return network.average(members), logits


def _calibrate(combined: Network, logits: Array, rows: TrainingSet) -> dict[str, Array]:
    """Fold each task's calibration into the network, and return its label offset."""
    offsets = {}
    for task, columns in task_columns(rows.tasks).items():
        usable = rows.trusted & (rows.labels[task] >= 0)
        if usable.any():
            labels = rows.labels[task][usable]
            own = logits[usable, columns]
            factor, bias = calibration.calibrate(own, labels)
            offsets[task] = calibration.tune_offset(softmax(factor * own + bias), labels)
            for array in (combined.outer, combined.direct, combined.bias):
                array[..., columns] *= factor
            combined.bias[columns] += bias
    return offsets


def fit_classifier(
    rows: TrainingSet, views: Mapping[str, float], signals: Sequence[str], shape: network.Shape, seed: int
) -> tuple[Classifier, dict[str, Array]]:
    """The calibrated classifier, and each task's label offset. `views` gives each head's penalty."""
    fitted = [_fit_head(view, penalty, rows) for view, penalty in views.items()]
    outputs = [held_out for _, held_out in fitted]
    inputs = np.hstack(outputs + [rows.batch.matrix(name, rows.encoder) for name in signals])
    mean = inputs.mean(axis=0)
    scale = inputs.std(axis=0)
    scale[scale < 1e-6] = np.inf  # an input that never varied says nothing
    combined, logits = _fit_network(standardise(inputs, mean, scale), rows, shape, seed)
    offsets = _calibrate(combined, logits, rows)
    return Classifier(rows.tasks, [head for head, _ in fitted], list(signals), mean, scale, combined), offsets
