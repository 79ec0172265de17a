"""A small network with one hidden layer and a direct path, for several tasks with missing labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutorlens.core.arrays import Array, softmax
from tutorlens.graders.two_stage.classifier import Network

_BATCH = 256
_LEAST_STEPS = 300
_LEARNING_RATE = 0.01


class Shape(NamedTuple):
    hidden: int
    epochs: int
    decay: float
    dropout: float = 0.2


def fit(
    inputs: Array, targets: Array, weights: Array, columns: Sequence[slice], shape: Shape, rng: np.random.Generator
) -> Network:
    """Adam on the weighted cross-entropy. `targets` are probabilities, and `columns` gives each task's columns."""
    inputs = inputs.astype(np.float32)
    targets = targets.astype(np.float32)
    weights = (weights / max(weights.max(axis=1).mean(), 1e-9)).astype(np.float32)
    width, outputs = inputs.shape[1], targets.shape[1]
    prior = ((targets * weights).sum(axis=0) + 0.5) / (weights.sum(axis=0) + 1)
    start = (
        rng.normal(0, width**-0.5, (width, shape.hidden)),
        np.zeros(shape.hidden),
        np.zeros((shape.hidden, outputs)),
        np.zeros((width, outputs)),
        np.log(prior),
    )
    network = Network(*(array.astype(np.float32) for array in start))
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in network]
    steps = max(_LEAST_STEPS, shape.epochs * len(inputs) // _BATCH)
    order = np.concatenate([rng.permutation(len(inputs)) for _ in range(steps * _BATCH // len(inputs) + 1)])
    # The penalty is a prior, so it fades as data grows.
    decay = shape.decay / len(inputs)
    for step, batch in enumerate(order[: steps * _BATCH].reshape(steps, _BATCH), 1):
        x = inputs[batch]
        is_kept = rng.random((_BATCH, shape.hidden), np.float32) >= shape.dropout
        kept = is_kept / np.float32(1 - shape.dropout)
        hidden = np.maximum(x @ network.inner + network.inner_bias, 0) * kept
        logits = hidden @ network.outer + x @ network.direct + network.bias
        probabilities = np.hstack([softmax(logits[:, own]) for own in columns])
        error = (probabilities - targets[batch]) * weights[batch] / _BATCH
        back = (error @ network.outer.T) * kept * (hidden > 0)
        gradients = (
            x.T @ back + decay * network.inner,
            back.sum(axis=0),
            hidden.T @ error + decay * network.outer,
            x.T @ error + decay * network.direct,
            error.sum(axis=0),
        )
        rate = _LEARNING_RATE * (1 - step / (steps + 1)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for array, gradient, (mean, square) in zip(network, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            array -= rate * mean / (np.sqrt(square) + 1e-8)
    return network


def average(networks: Sequence[Network]) -> Network:
    """One wide network whose logits are the mean of theirs."""
    inner, inner_bias, outer, direct, bias = zip(*networks, strict=True)
    return Network(
        np.hstack(inner),
        np.concatenate(inner_bias),
        np.vstack(outer) / len(networks),
        np.mean(direct, axis=0),
        np.mean(bias, axis=0),
    )
