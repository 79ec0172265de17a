"""Resample whole groups of rows."""

from collections.abc import Hashable, Sequence

import numpy as np

from tutorlens.models.ngrams import Array

DRAWS = 2000
_CELLS_AT_ONCE = 4_000_000

Interval = tuple[float, float]


def number(groups: Sequence[Hashable]) -> Array:
    """Each row's group as a number, whatever the order of the rows."""
    index = {name: position for position, name in enumerate(sorted(set(groups), key=str))}
    return np.array([index[name] for name in groups], np.int64)


def group_sums(groups: Array, values: Array) -> Array:
    sums = np.zeros((int(groups.max()) + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return sums


def resample(sums: Array) -> Array:
    """The total of `sums` (one entry a group) in each of `DRAWS` resamples of the groups."""
    rng, size = np.random.default_rng(0), len(sums)
    step, totals = max(1, _CELLS_AT_ONCE // size), []
    for start in range(0, DRAWS, step):
        picks = rng.integers(size, size=(min(step, DRAWS - start), size))
        totals.append(np.array([np.bincount(row, minlength=size) for row in picks], float) @ sums.reshape(size, -1))
    return np.vstack(totals).reshape(DRAWS, *sums.shape[1:])


def interval(draws: Array) -> Interval:
    """The central 95%."""
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return float(low), float(high)


def mean_with_interval(groups: Sequence[Hashable], values: Sequence[float] | Array) -> tuple[float, Interval]:
    totals = resample(group_sums(number(groups), np.column_stack([values, np.ones(len(values))])))
    return float(np.mean(values)), interval(totals[:, 0] / totals[:, 1])
