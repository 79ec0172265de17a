"""Resample whole clusters, for figures that are not rates, such as macro-F1."""

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.stats.figures import Interval

DRAWS = 2000
_CELLS_AT_ONCE = 4_000_000


def with_resamples(sums: Array) -> Array:
    """The total of `sums` (one item a cluster): first as observed, and then in each of DRAWS resamples."""
    rng = np.random.default_rng(0)
    size = len(sums)
    flat = sums.reshape(size, -1)
    step = max(1, _CELLS_AT_ONCE // size)
    totals = [flat.sum(axis=0, keepdims=True)]
    for start in range(0, DRAWS, step):
        picks = rng.integers(size, size=(min(step, DRAWS - start), size))
        times_picked = np.array([np.bincount(row, minlength=size) for row in picks], float)
        totals.append(times_picked @ flat)
    return np.vstack(totals).reshape(1 + DRAWS, *sums.shape[1:])


def summary(values: Array) -> tuple[float, Interval]:
    """Of a figure that was computed on `with_resamples`: its observed value, and the central 95% of the others."""
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return float(values[0]), (float(low), float(high))
