"""The two-stage model behind `fast` and `accurate`.

Linear heads read each view of a reply (hashed n-grams, or an encoder's vectors). A small network then weighs
their outputs together with the signals.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from tutorlens.models.ngrams import Array, Counts, Vocabulary
from tutorlens.tasks import Tasks

CLIP = 5.0
PROBABILITY_FLOOR = 1e-4  # a forest gives probabilities of exactly 0


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def spans(tasks: Tasks) -> dict[str, slice]:
    """Each task's columns, when all tasks' outputs stand side by side."""
    ends = accumulate(map(len, tasks.values()))
    return {task: slice(end - len(labels), end) for (task, labels), end in zip(tasks.items(), ends, strict=True)}


class Network(NamedTuple):
    inner: Array
    inner_bias: Array
    outer: Array
    direct: Array
    bias: Array

    def logits(self, inputs: Array) -> Array:
        hidden = np.maximum(inputs @ self.inner + self.inner_bias, 0)
        return np.asarray(hidden @ self.outer + inputs @ self.direct + self.bias)


class Features(Protocol):
    def counts(self, view: str) -> Counts: ...

    def dense(self, name: str) -> Array: ...


class Head(NamedTuple):
    """A linear map of one view. A dense view has no vocabulary."""

    view: str
    vocabulary: Vocabulary | None
    weights: Array

    def outputs(self, features: Features) -> Array:
        if self.vocabulary is None:
            return np.asarray(features.dense(self.view).astype(np.float64) @ self.weights)
        return self.vocabulary.weigh(features.counts(self.view)).times(self.weights)


@dataclass
class Stack:
    tasks: Tasks
    heads: list[Head]
    signals: list[str]
    mean: Array
    scale: Array
    network: Network

    def predict(self, features: Features) -> dict[str, Array]:
        inputs = np.hstack([*(head.outputs(features) for head in self.heads), *map(features.dense, self.signals)])
        # Clipping keeps an extreme reply within the range that training saw.
        logits = self.network.logits(np.minimum(np.maximum((inputs - self.mean) / self.scale, -CLIP), CLIP))
        if len(set(map(len, self.tasks.values()))) == 1:  # one call for all tasks, which a single reply notices
            return dict(
                zip(self.tasks, softmax(logits.reshape(len(logits), len(self.tasks), -1)).swapaxes(0, 1), strict=True)
            )
        return {task: softmax(logits[:, span]) for task, span in spans(self.tasks).items()}

    def arrays(self) -> Iterator[tuple[str, Array]]:
        yield from (
            ("mean", self.mean),
            ("scale", self.scale),
            *((name, array.astype(np.float32)) for name, array in self.network._asdict().items()),
        )
        for view, vocabulary, weights in self.heads:
            yield f"{view}.weights", weights.astype(np.float16) if vocabulary else weights
            if vocabulary:
                yield from ((f"{view}.buckets", vocabulary.buckets), (f"{view}.idf", vocabulary.idf))

    @classmethod
    def from_arrays(cls, tasks: Tasks, views: list[str], signals: list[str], arrays: Mapping[str, Array]) -> "Stack":
        heads = []
        for view in views:
            is_sparse = f"{view}.buckets" in arrays
            vocabulary = Vocabulary(view, arrays[f"{view}.buckets"], arrays[f"{view}.idf"]) if is_sparse else None
            heads.append(Head(view, vocabulary, arrays[f"{view}.weights"].astype(np.float32)))
        network = Network(*(arrays[name].astype(np.float64) for name in Network._fields))
        return cls(tasks, heads, signals, arrays["mean"], arrays["scale"], network)
