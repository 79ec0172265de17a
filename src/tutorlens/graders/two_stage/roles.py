"""Tell what a sentence of a reply does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tutorlens.core.arrays import Array, softmax
from tutorlens.features.ngrams import sentence_counts
from tutorlens.features.vocabulary import Vocabulary
from tutorlens.text.tokens import Tokens
from tutorlens.text.words import unformatted

if TYPE_CHECKING:
    from tutorlens.features.encoders.frozen import FrozenEncoder

VIEW = "sentence"


class Role(IntEnum):
    """A column of the probabilities."""

    WARMTH = 0
    CONFIRMS = 1
    PRAISES_A_PART = 2
    REJECTS = 3
    HELPS = 4
    IS_VAGUE = 5
    ANSWERS = 6
    MISLEADS = 7
    HARMS = 8


class Thresholds(NamedTuple):
    """The probability at which a sentence is taken to have a role."""

    warmth: float
    confirms: float
    rejects: float
    harms: float
    # Specific help, true or not.
    substance: float
    # At this, a role is not ruled out.
    doubt: float
    # What rejecting takes in a reply that may also confirm.
    rejects_while_confirming: float


def sentence_vectors(texts: Sequence[str], encoder: "FrozenEncoder") -> Array:
    plain = list(map(unformatted, texts))
    found = encoder.vectors(plain)
    vectors = np.array([found[text][-1] for text in plain], np.float64)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


@dataclass
class RoleModel:
    """A linear classifier of sentences."""

    vocabulary: Vocabulary
    weights: Array
    # For an encoder's vector. It has no rows if there is no encoder.
    vector_weights: Array
    bias: Array
    thresholds: Thresholds

    def probabilities(
        self, texts: Sequence[str], tokens: Tokens, is_first: Array, encoder: "FrozenEncoder | None"
    ) -> Array:
        logits = self.vocabulary.weigh(sentence_counts(tokens, is_first)).times(self.weights) + self.bias
        if encoder:
            logits += sentence_vectors(texts, encoder) @ self.vector_weights
        return softmax(logits)

    def arrays(self) -> dict[str, Array]:
        return {
            "buckets": self.vocabulary.buckets,
            "idf": self.vocabulary.idf,
            "weights": self.weights.astype(np.float16),
            "vector_weights": self.vector_weights,
            "bias": self.bias,
            "thresholds": np.array(self.thresholds),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "RoleModel":
        vocabulary = Vocabulary(VIEW, arrays["buckets"], arrays["idf"])
        thresholds = Thresholds(*arrays["thresholds"].tolist())
        return cls(
            vocabulary, arrays["weights"].astype(np.float32), arrays["vector_weights"], arrays["bias"], thresholds
        )
