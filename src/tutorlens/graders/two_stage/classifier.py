"""A two-stage classifier.

Heads read each view of a reply (hashed n-grams, or an encoder's vector). A small network then weighs their
outputs together with the signals.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tutorlens.core.arrays import Array, softmax, task_columns
from tutorlens.core.tasks import Tasks
from tutorlens.features.batch import LANGUAGE_VIEW, Batch, Encoder
from tutorlens.features.vocabulary import Vocabulary
from tutorlens.graders.two_stage.language import LanguageHead

# In standard deviations. Clipping keeps an extreme reply within the range that training saw.
_CLIP = 5.0


def standardise(inputs: Array, mean: Array, scale: Array) -> Array:
    return np.asarray(((inputs - mean) / scale).clip(-_CLIP, _CLIP))


class Network(NamedTuple):
    inner: Array
    inner_bias: Array
    outer: Array
    direct: Array
    bias: Array

    def logits(self, inputs: Array) -> Array:
        hidden = np.maximum(inputs @ self.inner + self.inner_bias, 0)
        return np.asarray(hidden @ self.outer + inputs @ self.direct + self.bias)


class Head(NamedTuple):
    """A linear map of one view. An encoder's view has no vocabulary."""

    view: str
    vocabulary: Vocabulary | None
    weights: Array

    def outputs(self, batch: Batch, encoder: Encoder | None) -> Array:
        if self.vocabulary is None:
            return np.asarray(batch.matrix(self.view, encoder).astype(np.float64, order="C") @ self.weights)
        return self.vocabulary.weigh(batch.counts(self.view)).times(self.weights)

    def arrays(self) -> dict[str, Array]:
        if self.vocabulary is None:
            return {"weights": self.weights}
        buckets, idf = self.vocabulary.buckets, self.vocabulary.idf
        return {"weights": self.weights.astype(np.float16), "buckets": buckets, "idf": idf}


def _stored_head(view: str, arrays: Mapping[str, Array]) -> Head | LanguageHead:
    own = {name.removeprefix(f"{view}."): array for name, array in arrays.items() if name.startswith(f"{view}.")}
    if view == LANGUAGE_VIEW:
        return LanguageHead.from_arrays(own)
    vocabulary = Vocabulary(view, own["buckets"], own["idf"]) if "buckets" in own else None
    return Head(view, vocabulary, own["weights"].astype(np.float32))


@dataclass
class Classifier:
    tasks: Tasks
    heads: list[Head | LanguageHead]
    signals: list[str]
    mean: Array
    scale: Array
    network: Network
    # Whether it reads replies cut down to their key sentences.
    focused: bool = False

    def predict(self, batch: Batch, encoder: Encoder | None) -> dict[str, Array]:
        outputs = [head.outputs(batch, encoder) for head in self.heads]
        signals = [batch.matrix(name, encoder) for name in self.signals]
        logits = self.network.logits(standardise(np.hstack(outputs + signals), self.mean, self.scale))
        return {task: softmax(logits[:, columns]) for task, columns in task_columns(self.tasks).items()}

    def arrays(self) -> dict[str, Array]:
        arrays = {"mean": self.mean, "scale": self.scale}
        arrays |= {name: array.astype(np.float32) for name, array in self.network._asdict().items()}
        for head in self.heads:
            arrays |= {f"{head.view}.{name}": array for name, array in head.arrays().items()}
        return arrays

    @classmethod
    def from_arrays(
        cls, tasks: Tasks, views: list[str], signals: list[str], arrays: Mapping[str, Array], focused: bool = False
    ) -> "Classifier":
        heads = [_stored_head(view, arrays) for view in views]
        network = Network(*(arrays[name].astype(np.float64) for name in Network._fields))
        return cls(tasks, heads, signals, arrays["mean"], arrays["scale"], network, focused)
