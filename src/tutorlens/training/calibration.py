"""Make probabilities match human labels, and tune the label's offset for macro-F1."""

import numpy as np
from scipy.optimize import minimize

from tutorlens.analysis.metrics import confusion, macro_f1
from tutorlens.models.ngrams import Array
from tutorlens.models.stack import softmax

_PULL_TO_IDENTITY = 2.0
_STRENGTHS = np.linspace(0, 1, 21)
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

    best = minimize(loss, identity, jac=True, method="L-BFGS-B").x
    return float(best[0]), best[1:]


def tune_offset(probabilities: Array, labels: Array) -> Array:
    """What to add to log-probabilities before the argmax: a share of −log(prior), so one number is tuned."""
    size = probabilities.shape[1]
    counts = np.bincount(labels, minlength=size)
    # A label with hardly any example gets no help: its F1 would be tuned on noise.
    rarity = -np.log(np.where(counts >= _LEAST_EXAMPLES, counts, counts.max()) / counts.max())
    logs = np.log(probabilities + 1e-12)
    scores = [macro_f1(confusion(labels, (logs + share * rarity).argmax(axis=1), size)) for share in _STRENGTHS]
    smooth = np.convolve(np.pad(scores, 2, "edge"), [1, 2, 3, 2, 1], "valid")
    offset: Array = _STRENGTHS[smooth.argmax()] * rarity
    return offset
