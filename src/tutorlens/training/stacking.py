"""Fit a stack. Each stage learns from out-of-fold outputs of the one before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from tutorlens.models.ngrams import VIEWS, Array, Vocabulary, Weighted
from tutorlens.models.stack import CLIP, Features, Head, Stack, softmax, spans
from tutorlens.tasks import Tasks
from tutorlens.training import calibration, network, ridge

# With more rows, an n-gram must occur more often to be kept, which keeps the model small.
_ROWS_PER_REQUIRED_USE = 4000
# Added rows mainly teach the heads words. How to weigh the heads is learned mostly from the user's labels.
_ADDED_IN_NETWORK = 0.3


@dataclass
class Examples:
    """The rows that a stack is fitted on."""

    features: Features
    # Each task's label positions, with -1 for a missing label.
    labels: dict[str, Array]
    weights: Array
    folds: Array
    # The rows that calibration trusts: the user's own, unaugmented.
    trusted: Array
    # The rows that the recipe added: the project's own data, and made-up negatives.
    is_added: Array
    # The rows that the heads learn from. The others teach only the network.
    for_heads: Array
    # Columns that the network sees only while it learns, so that what they explain isn't put down to its inputs.
    nuisance: Array


def as_matrix(weighted: Weighted, width: int) -> Any:
    indices = (weighted.rows.astype(np.int32), weighted.columns.astype(np.int32))
    return sparse.csr_array((weighted.values, indices), shape=(weighted.size, width))


def _targets(examples: Examples, tasks: Tasks) -> tuple[Array, Array]:
    """One-hot targets and their weights."""
    targets, weights = [], []
    for task, labels in tasks.items():
        known = examples.labels[task]
        targets.append(known[:, None] == np.arange(len(labels)))
        weights.append(np.repeat((examples.weights * (known >= 0))[:, None], len(labels), axis=1))
    return np.hstack(targets).astype(np.float32), np.hstack(weights)


def _fit_head(view: str, penalty: float, examples: Examples, targets: Array, weights: Array) -> tuple[Head, Array]:
    """The mean of the folds' heads, and each row's output from the head that didn't see it."""
    vocabulary, sparse_view = None, view in VIEWS
    if sparse_view:
        counts = examples.features.counts(view)
        vocabulary = Vocabulary.fit(view, counts, least_rows=min(10, 2 + counts.size // _ROWS_PER_REQUIRED_USE))
        matrix = as_matrix(vocabulary.weigh(counts), len(vocabulary.buckets))
    else:
        vectors = examples.features.dense(view)
        centre, spread = vectors.mean(axis=0), (vectors.std(axis=0) + 1e-6) * vectors.shape[1] ** 0.5
        matrix = ((vectors - centre) / spread).astype(np.float32)
    weights = weights * examples.for_heads[:, None]
    centred = targets - (targets * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
    held_out, solutions = np.zeros_like(targets), []
    for fold in np.unique(examples.folds):
        inside = examples.folds != fold
        rows = inside & examples.for_heads
        solutions.append(ridge.solve(matrix[rows], centred[rows], weights[rows], penalty))
        held_out[~inside] = matrix[~inside] @ solutions[-1]
    mean = np.mean(solutions, axis=0)
    if sparse_view:
        return Head(view, vocabulary, mean.astype(np.float16).astype(np.float32)), held_out
    mean = (mean / spread[:, None]).astype(np.float32)
    return Head(view, None, mean), held_out + centre @ mean


def fit_stack(
    examples: Examples,
    tasks: Tasks,
    views: Mapping[str, float],
    signals: Sequence[str],
    settings: network.Settings,
    seed: int,
) -> tuple[Stack, dict[str, Array]]:
    """The calibrated stack, and each task's label offset. `views` gives each head's ridge penalty."""
    targets, weights = _targets(examples, tasks)
    fitted = [_fit_head(view, penalty, examples, targets, weights) for view, penalty in views.items()]
    inputs = np.hstack([*(outputs for _, outputs in fitted), *map(examples.features.dense, signals)])
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0)
    scale[scale < 1e-6] = np.inf  # an input that never varied says nothing
    inputs = np.clip((inputs - mean) / scale, -CLIP, CLIP)
    weights = weights * np.where(examples.is_added, _ADDED_IN_NETWORK, 1)[:, None]
    rng, columns = np.random.default_rng(seed), spans(tasks)
    members, logits, widened = [], np.zeros(targets.shape), np.hstack([inputs, examples.nuisance])
    for fold in np.unique(examples.folds):
        inside = examples.folds != fold
        member = network.fit(widened[inside], targets[inside], weights[inside], [*columns.values()], settings, rng)
        members.append(member._replace(inner=member.inner[: len(mean)], direct=member.direct[: len(mean)]))
        logits[~inside] = members[-1].logits(inputs[~inside])
    combined, offsets = network.average(members), {}
    for task, span in columns.items():
        rows = examples.trusted & (examples.labels[task] >= 0)
        labels = examples.labels[task][rows]
        if not len(labels):
            continue
        factor, bias = calibration.calibrate(logits[rows, span], labels)
        offsets[task] = calibration.tune_offset(softmax(factor * logits[rows, span] + bias), labels)
        for array in (combined.outer, combined.direct, combined.bias):
            array[..., span] *= factor
        combined.bias[span] += bias
    return Stack(tasks, [head for head, _ in fitted], list(signals), mean, scale, combined), offsets
