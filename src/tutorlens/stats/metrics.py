"""Classification metrics. Those on confusion matrices also take a stack of them, for the bootstrap."""

import numpy as np

from tutorlens.core.arrays import Array

_BINS = 10


def confusion(truth: Array, predicted: Array, size: int) -> Array:
    """Rows are true labels, columns predicted ones."""
    return np.bincount(truth * size + predicted, minlength=size * size).reshape(size, size)


def per_class(matrix: Array) -> tuple[Array, Array, Array]:
    """Precision, recall and F1; 0 where undefined."""
    hits, actual, predicted = np.diagonal(matrix, axis1=-2, axis2=-1), matrix.sum(axis=-1), matrix.sum(axis=-2)
    return hits / np.maximum(predicted, 1), hits / np.maximum(actual, 1), 2 * hits / np.maximum(actual + predicted, 1)


def macro_f1(matrix: Array) -> Array:
    """Over the labels that occur or are predicted, as in scikit-learn."""
    present = (matrix.sum(axis=-1) + matrix.sum(axis=-2)) > 0
    return np.asarray(per_class(matrix)[2].sum(axis=-1) / np.maximum(present.sum(axis=-1), 1))


def accuracy(matrix: Array) -> Array:
    return np.asarray(np.trace(matrix, axis1=-2, axis2=-1) / np.maximum(matrix.sum(axis=(-2, -1)), 1))


def merge_first_two(matrix: Array) -> Array:
    """The lenient view, in which Yes and To some extent are one label."""
    merge = np.array([[1, 1, 0], [0, 0, 1]])
    return np.asarray(merge @ matrix @ merge.T)


def calibration_error(probability: Array, outcome: Array) -> float:
    """The mean gap between probability and frequency, over ten bins of equal width."""
    bins = np.minimum((probability * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, probability - outcome)).sum() / len(probability))


def ranks(values: Array) -> Array:
    """From 1, with ties sharing their mean rank."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[position])


def auc(score: Array, outcome: Array) -> float | None:
    positives, negatives = int(outcome.sum()), int((~outcome).sum())
    if not positives or not negatives:
        return None
    return float((ranks(score)[outcome].sum() - positives * (positives + 1) / 2) / (positives * negatives))


def spearman(left: Array, right: Array) -> float:
    """0 if either side is constant."""
    return float(np.corrcoef(ranks(left), ranks(right))[0, 1]) if np.ptp(left) and np.ptp(right) else 0.0
