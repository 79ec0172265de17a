"""Estimate two groups' rates so that they can be compared: paired where they answer the same history."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.stats import estimates
from tutorlens.stats.conversations import conversations
from tutorlens.stats.table import Sums


class Pairing(NamedTuple):
    baseline: estimates.Estimate
    candidate: estimates.Estimate
    # Counts of replies. Unpaired ones are left out where the other side has none to meet them.
    paired: int
    unpaired: int
    left_out: int


class _Side(NamedTuple):
    """Totals by conversation."""

    paired: Array
    unpaired: Array
    paired_replies: int


def _split(group: Sums, shared: set[str], clusters: Array, size: int) -> _Side:
    """Several replies by one side to a shared history count as one."""
    totals = group.array()
    replies_to: Counter[str] = Counter()
    for place, count in zip(group.totals, totals[:, 0].tolist(), strict=True):
        replies_to[place.history_hash] += count
    is_paired = np.array([place.history_hash in shared for place in group.totals])
    repeats = np.array([replies_to[place.history_hash] for place in group.totals])
    paired = estimates.sum_by(clusters[is_paired], (totals / repeats[:, None])[is_paired], size)
    unpaired = estimates.sum_by(clusters[~is_paired], totals[~is_paired], size)
    return _Side(paired, unpaired, int(totals[is_paired, 0].sum()))


def _comparisons(first: Array, second: Array) -> float:
    """The harmonic mean of two sides' sizes, which is how many comparisons they are worth."""
    sizes = first[:, 0].sum(), second[:, 0].sum()
    return float(2 * sizes[0] * sizes[1] / sum(sizes)) if all(sizes) else 0.0


def pair(baseline: Sums, candidate: Sums) -> Pairing:
    """Each side's rate blends its paired and unpaired replies, by how many comparisons each kind holds."""
    shared = {place.history_hash for place in baseline.totals} & {place.history_hash for place in candidate.totals}
    clusters = conversations([*baseline.totals, *candidate.totals])
    size = int(clusters.max()) + 1
    before = _split(baseline, shared, clusters[: len(baseline.totals)], size)
    after = _split(candidate, shared, clusters[len(baseline.totals) :], size)
    kinds = [(before.paired, after.paired), (before.unpaired, after.unpaired)]
    usable = [kind for kind in kinds if _comparisons(*kind)]
    weights = [_comparisons(*kind) for kind in usable]
    paired = before.paired_replies + after.paired_replies
    unpaired = baseline.replies + candidate.replies - paired
    return Pairing(
        estimates.blend([first for first, _ in usable], weights),
        estimates.blend([second for _, second in usable], weights),
        paired,
        unpaired,
        left_out=0 if _comparisons(before.unpaired, after.unpaired) else unpaired,
    )
