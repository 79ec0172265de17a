"""Small array operations that several layers need."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

PROBABILITY_FLOOR = 1e-4  # added before a logarithm, since a forest gives probabilities of exactly 0


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def task_columns(tasks: Mapping[str, Sized]) -> dict[str, slice]:
    """Each task's columns, when all tasks' labels stand side by side."""
    columns = {}
    start = 0
    for task, labels in tasks.items():
        columns[task] = slice(start, start + len(labels))
        start += len(labels)
    return columns


def starts_run(values: Array) -> Array:
    """Whether each value differs from the one before."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def ends_run(values: Array) -> Array:
    """Whether each value differs from the one after."""
    return starts_run(values[::-1])[::-1]
