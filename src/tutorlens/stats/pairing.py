"""Estimate two groups' rates so that they can be compared: paired where they answer the same history."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.stats import estimates
from tutorlens.stats.conversations import conversations
from tutorlens.stats.sums import Frame, Sums


class Pairing(NamedTuple):
    baseline: estimates.Estimate
    candidate: estimates.Estimate
    # Counts of replies. Unpaired ones are left out where the other side has none to meet them.
    paired: int
    unpaired: int
    left_out: int


class _Side:
    """Its arrays have an item for each of the group's places."""

    def __init__(self, group: Sums, shared: set[str], clusters: Array, size: int) -> None:
        self._places = list(group.totals)
        self._clusters = clusters
        self._size = size
        self._totals = group.array()
        replies_to: Counter[str] = Counter()
        for place, count in zip(self._places, self._totals[:, 0].tolist(), strict=True):
            replies_to[place.history_hash] += count
        is_paired = np.array([place.history_hash in shared for place in self._places])
        repeats = np.array([replies_to[place.history_hash] for place in self._places])
        # Among the paired replies, and then among the rest. Several replies to a shared history count as one.
        self._weights = np.array([is_paired / repeats, ~is_paired])
        self.sizes: Array = self._weights @ self._totals[:, 0]
        self.paired_replies = int(self._totals[is_paired, 0].sum())

    def rates(self, shares: Array) -> estimates.Estimate:
        kinds = [self._totals * weights[:, None] for weights in self._weights[shares > 0]]
        by_conversation = [estimates.sum_by(self._clusters, totals, self._size) for totals in kinds]
        return estimates.blend(by_conversation, shares[shares > 0].tolist())

    def frame(self, shares: Array) -> Frame:
        weights = shares / np.maximum(self.sizes, 1) @ self._weights
        clusters = dict(zip(self._places, self._clusters.tolist(), strict=True))
        return Frame(clusters, dict(zip(self._places, weights.tolist(), strict=True)), self._size)


def _sides(baseline: Sums, candidate: Sums) -> tuple[_Side, _Side, Array]:
    """With how many comparisons the paired and the unpaired replies are worth: the harmonic mean of their sizes."""
    shared = {place.history_hash for place in baseline.totals} & {place.history_hash for place in candidate.totals}
    clusters = conversations([*baseline.totals, *candidate.totals])
    size = int(clusters.max()) + 1
    before = _Side(baseline, shared, clusters[: len(baseline.totals)], size)
    after = _Side(candidate, shared, clusters[len(baseline.totals) :], size)
    return before, after, 2 * before.sizes * after.sizes / np.maximum(before.sizes + after.sizes, 1)


def pair(baseline: Sums, candidate: Sums) -> Pairing:
    """Each side's rate blends its paired and unpaired replies, by how many comparisons each kind holds."""
    before, after, shares = _sides(baseline, candidate)
    paired = before.paired_replies + after.paired_replies
    unpaired = baseline.replies + candidate.replies - paired
    return Pairing(before.rates(shares), after.rates(shares), paired, unpaired, left_out=0 if shares[1] else unpaired)


def frames(baseline: Sums, candidate: Sums) -> tuple[Frame, Frame]:
    """They give the rates that `pair` does."""
    before, after, shares = _sides(baseline, candidate)
    return before.frame(shares), after.frame(shares)
