"""The one estimate of a rate: a mean over replies, with a standard error that treats each cluster as one draw.

A cluster is a conversation, or a maths problem. *Totals* have a row for each cluster: the number of its replies, and
then their sum for each measure.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.stats.figures import Interval

CONFIDENCE = 0.95
# With fewer, a standard error is itself too unsure.
LEAST_CONVERSATIONS = 8


def numbered(names: Sequence[Hashable]) -> Array:
    """Each name as a number, whatever the order of the rows."""
    index = {name: position for position, name in enumerate(sorted(set(names), key=str))}
    return np.array([index[name] for name in names], np.int64)


def sum_by(clusters: Array, rows: Array, size: int | None = None) -> Array:
    sums = np.zeros((size or int(clusters.max()) + 1, *rows.shape[1:]))
    np.add.at(sums, clusters, rows)
    return sums


def counted(values: Array) -> Array:
    """Each reply's values as totals of its own."""
    return np.column_stack([np.ones(len(values)), values])


def ratio(totals: Array) -> Array:
    """The rates that totals stand for."""
    return np.asarray(totals[..., 1:] / totals[..., :1])


@dataclass(frozen=True)
class Estimate:
    """Rates, or a weighted sum or difference of rates over the same clusters, for several measures at once."""

    values: Array
    # By cluster and measure: how far the cluster pulls the value.
    pulls: Array
    # How many clusters the scarcest part rests on.
    clusters: int

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.values - other.values, self.pulls - other.pulls, min(self.clusters, other.clusters))

    def column(self, position: int) -> "Estimate":
        """Of one measure alone."""
        return Estimate(self.values[[position]], self.pulls[:, [position]], self.clusters)

    @property
    def value(self) -> float:
        """Of its first measure."""
        return float(self.values[0])

    @property
    def standard_errors(self) -> Array:
        correction = self.clusters / max(self.clusters - 1, 1)
        return np.asarray(np.sqrt(correction * (self.pulls**2).sum(axis=0)))

    def reach(self, confidence: float = CONFIDENCE) -> float:
        """How many standard errors an interval extends on each side: a quantile of Student's t."""
        from scipy.special import stdtrit

        return float(stdtrit(max(self.clusters - 1, 1), (1 + confidence) / 2))

    def intervals(self, confidence: float = CONFIDENCE) -> list[Interval]:
        """For differences of rates."""
        widths = self.reach(confidence) * self.standard_errors
        lows = (self.values - widths).clip(-1, 1)
        highs = (self.values + widths).clip(-1, 1)
        return list(zip(lows.tolist(), highs.tolist(), strict=True))

    def rate_intervals(self) -> list[Interval]:
        """The same for rates, in Wilson's form, which stays between 0 and 1 and has a width even at those ends."""
        spread = self.values * (1 - self.values)
        variance = self.standard_errors**2
        has_variance = (variance > 1e-18) & (spread > 0)
        # The number of independent yes-or-no answers that would give this variance.
        size = np.where(has_variance, spread / np.maximum(variance, 1e-18), self.clusters)
        pull = self.reach() ** 2 / size
        centre = (self.values + pull / 2) / (1 + pull)
        widths = np.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
        return list(zip((centre - widths).clip(0, 1).tolist(), (centre + widths).clip(0, 1).tolist(), strict=True))


def rate(totals: Array) -> Estimate:
    counts = totals[:, :1]
    values = ratio(totals.sum(axis=0))
    pulls = (totals[:, 1:] - counts * values) / counts.sum()
    return Estimate(values, pulls, int(np.count_nonzero(counts)))


def blend(parts: Sequence[Array], weights: Sequence[float]) -> Estimate:
    """The weighted mean of the rates of several totals over the same clusters."""
    shares = np.array(weights) / sum(weights)
    rates = [rate(totals) for totals in parts]
    values = np.tensordot(shares, [own.values for own in rates], 1)
    pulls = np.tensordot(shares, [own.pulls for own in rates], 1)
    return Estimate(values, pulls, int(np.count_nonzero(np.sum(parts, axis=0)[:, 0])))


def rate_with_interval(clusters: Sequence[Hashable], values: Sequence[float] | Array) -> tuple[float, Interval]:
    """For one measure, from each reply's cluster and value."""
    found = rate(sum_by(numbered(clusters), counted(np.asarray(values))))
    return float(found.values[0]), found.rate_intervals()[0]
