"""Make probabilities match human labels, and tune the label's offset for macro-F1."""

import numpy as np
from scipy.optimize import minimize

from tutorlens.core.arrays import Array, softmax
from tutorlens.stats.metrics import macro_f1

_PULL_TO_IDENTITY = 2.0
_OFFSETS = sorted(np.linspace(-2, 2.5, 46).round(1).tolist(), key=abs)
_SMOOTHING = 0.05
_LEAST_EXAMPLES = 10


def calibrate(logits: Array, labels: Array) -> tuple[float, Array]:
    """The scale and the bias that make softmax(scale · logits + bias) fit `labels`."""
    truth = np.eye(logits.shape[1])[labels]
    identity = np.r_[1.0, np.zeros(logits.shape[1])]

    def loss(parameters: Array) -> tuple[float, Array]:
        probabilities = softmax(parameters[0] * logits + parameters[1:])
        error, away = probabilities - truth, parameters - identity
        value = -np.log(probabilities[truth > 0] + 1e-12).sum() + _PULL_TO_IDENTITY * away @ away
        return value, np.r_[(error * logits).sum(), error.sum(axis=0)] + 2 * _PULL_TO_IDENTITY * away

    # A label with hardly any example keeps its bias: the model may know it from other data.
    is_rare = truth.sum(axis=0) < _LEAST_EXAMPLES
    bounds = [(0.05, None), *((0, 0) if rare else (None, None) for rare in is_rare)]
    best = minimize(loss, identity, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(best[0]), best[1:]


def tune_offset(probabilities: Array, labels: Array) -> Array:
    """What to add to log-probabilities before the argmax, for the best macro-F1.

    The search scores against the calibrated probabilities, which are a much steadier target than the labels.
    """
    size = probabilities.shape[1]
    logs, offset = np.log(probabilities + 1e-12), np.zeros(size)

    def expected_f1(trial: Array) -> float:
        return float(macro_f1(probabilities.T @ softmax((logs + trial) / _SMOOTHING)))

    # A label with hardly any example gets no help: its F1 can't be estimated.
    tunable = np.flatnonzero(np.bincount(labels, minlength=size) >= _LEAST_EXAMPLES)[1:]
    for label in np.tile(tunable, 2):
        offset[label] = max(_OFFSETS, key=lambda value: expected_f1(np.where(np.arange(size) == label, value, offset)))
    return offset
