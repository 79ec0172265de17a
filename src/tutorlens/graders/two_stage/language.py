"""A head that holds a 3-gram language model for each label, and says which of them finds a reply likeliest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from tutorlens.core.arrays import Array, starts_run
from tutorlens.features.batch import LANGUAGE_VIEW, Batch, Encoder
from tutorlens.features.ngrams import Endings

_CHANCE_OF_ANY_TOKEN = 0.01
# The part of each label's model that is the pooled one, which limits what one token can count against the label.
_POOLED_SHARE = 0.5
_LEAST_USES = 2


@dataclass
class LanguageHead:
    """It holds no text. Hashed n-grams that training met only once are left out."""

    view: ClassVar[str] = LANGUAGE_VIEW

    buckets: Array
    # By bucket and label.
    counts: Array
    # How many uses of a context it takes to trust it as much as the next shorter one.
    smoothing: float

    @classmethod
    def fit(cls, endings: Endings, shares: Array, smoothing: float) -> Self:
        """`shares` gives what each row counts for each label. A row of zeros leaves no trace."""
        is_used = shares.sum(axis=1)[endings.rows] > 0
        met = endings.buckets[is_used].ravel()
        rows = endings.rows[is_used].repeat(endings.buckets.shape[1])
        buckets, places, uses = np.unique(met, return_inverse=True, return_counts=True)
        counts = np.column_stack([np.bincount(places, own[rows], len(buckets)) for own in shares.T])
        is_kept = uses >= _LEAST_USES
        return cls(buckets[is_kept].astype(np.int32), counts[is_kept].astype(np.float32), smoothing)

    def _counts_of(self, buckets: Array) -> Array:
        """Each label's count, then their sum."""
        is_known = np.isin(buckets, self.buckets)
        counts = np.zeros((len(buckets), self.counts.shape[1]))
        counts[is_known] = self.counts[np.searchsorted(self.buckets, buckets[is_known])]
        return np.column_stack([counts, counts.sum(axis=1)])

    def outputs(self, batch: Batch, encoder: Encoder | None) -> Array:
        rows, buckets, size = batch.endings
        predicted = np.flatnonzero(~starts_run(rows))
        chances = np.full((len(predicted), 1), _CHANCE_OF_ANY_TOKEN)
        for order in range(1, buckets.shape[1]):
            ngram = self._counts_of(buckets[predicted, order])
            context = self._counts_of(buckets[predicted - 1, order - 1])
            chances = (ngram + self.smoothing * chances) / (context + self.smoothing)
        gains = np.log(_POOLED_SHARE + (1 - _POOLED_SHARE) * chances[:, :-1] / chances[:, -1:])
        totals = np.column_stack([np.bincount(rows[predicted], own, size) for own in gains.T])
        totals -= totals.mean(axis=1, keepdims=True)
        return np.asarray(totals / np.sqrt(np.bincount(rows[predicted], minlength=size))[:, None])

    def arrays(self) -> dict[str, Array]:
        return {"buckets": self.buckets, "counts": self.counts, "smoothing": np.array([self.smoothing])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["buckets"], arrays["counts"], arrays["smoothing"].item())
