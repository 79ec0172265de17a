"""Weigh a view's n-gram counts by TF-IDF."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tutorlens.core.arrays import Array, starts_run
from tutorlens.features.ngrams import BITS, Counts

# Presence alone counts here, so that saying a thing twice gains nothing.
_BINARY_VIEWS = frozenset({"words", "sentence", "pairs", "positions"})
# Added to a row's squared length, so that one or two known words don't count as much as a whole sentence.
_DAMPING = {"sentence": 100.0}


class Weighted(NamedTuple):
    """A sparse matrix, sorted by row."""

    rows: Array
    columns: Array
    values: Array
    size: int

    def times(self, weights: Array) -> Array:
        """Each row is summed on its own, so that it can't depend on its batch."""
        product = np.zeros((self.size, weights.shape[1]))
        if len(self.rows):
            starts = starts_run(self.rows).nonzero()[0]
            terms = weights.take(self.columns, axis=0)
            terms *= self.values[:, None]
            product[self.rows[starts]] = np.add.reduceat(terms, starts)
        return product

    def as_scipy(self, width: int) -> Any:
        from scipy import sparse

        indices = (self.rows.astype(np.int32), self.columns.astype(np.int32))
        return sparse.csr_array((self.values, indices), shape=(self.size, width))


@dataclass
class Vocabulary:
    """The buckets of one view that training saw. It holds no text."""

    view: str
    buckets: Array
    idf: Array
    _columns: Array | None = field(default=None, repr=False)

    @classmethod
    def fit(cls, view: str, counts: Counts, least_rows: int = 2) -> "Vocabulary":
        frequency = np.bincount(counts.buckets, minlength=1)
        buckets = np.flatnonzero(frequency >= least_rows)
        idf = np.log((1 + counts.size) / (1 + frequency[buckets])) + 1
        return cls(view, buckets.astype(np.int32), idf.astype(np.float16))

    def weigh(self, counts: Counts) -> Weighted:
        """Rows of unit length, with sublinear counts."""
        if self._columns is None:
            lookup = np.zeros(1 << BITS, np.int32)
            lookup[self.buckets] = np.arange(1, len(self.buckets) + 1)
            self._columns = lookup
        columns = self._columns[counts.buckets]
        seen = columns > 0
        rows = counts.rows[seen]
        columns = columns[seen] - 1
        values = self.idf[columns].astype(np.float64)
        if self.view not in _BINARY_VIEWS:
            values *= 1 + np.log(counts.counts[seen])
        values /= np.sqrt(np.bincount(rows, values * values) + _DAMPING.get(self.view, 0))[rows]
        return Weighted(rows, columns, values.astype(np.float32), counts.size)
