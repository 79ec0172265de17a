"""Correct a grader's rate with labels on a random sample: PPI++ (Angelopoulos, Duchi and Zrnic 2023).

The estimate is the labels' rate, less a share of how far the grader's rate on the sample lies from its rate on all
replies. That gap is zero on average, however biased the grader is.
"""

from typing import NamedTuple

from tutorlens.stats.estimates import Estimate
from tutorlens.stats.figures import Interval

# With no disagreement among n conversations, up to about this many in n could still disagree, at 95%.
_UNSEEN_EXCEPTIONS = 3.7
_UNLIKELY_GAP = 4.0
_NO_VARIANCE = 1e-18


class Parts(NamedTuple):
    """Of one measure's rate, or of the difference between two groups' rates."""

    labelled: Estimate
    gap: Estimate
    # Of all conversations, the share that the sample holds.
    share: float
    replies: int

    def minus(self, other: "Parts") -> "Parts":
        share = min(self.share, other.share)
        return Parts(self.labelled - other.labelled, self.gap - other.gap, share, self.replies + other.replies)

    @property
    def reliance(self) -> float:
        """The multiple of the gap that gives the narrowest interval. The paper's λ is this times 1 − share."""
        variance = float((self.gap.pulls**2).sum())
        if variance < _NO_VARIANCE:
            return 0.0
        slope = max(float((self.labelled.pulls * self.gap.pulls).sum()) / variance, 0.0)
        return slope / max(slope * (1 - self.share), 1.0)

    def corrected(self, reliance: float) -> Estimate:
        values = self.labelled.values - reliance * self.gap.values
        pulls = self.labelled.pulls - reliance * self.gap.pulls
        return Estimate(values, pulls, self.labelled.clusters - 1)  # fitting the reliance uses one up

    @property
    def looks_picked(self) -> bool:
        """Whether the grader sees the sample as too unlike the rest for a random one."""
        return abs(self.gap.value) > max(_UNLIKELY_GAP * float(self.gap.standard_errors[0]), 0.05)


def least_reach(estimate: Estimate) -> float:
    """A few labels that all agree don't show that there is no spread."""
    return _UNSEEN_EXCEPTIONS / (estimate.clusters + 1)


def interval(difference: Estimate) -> Interval:
    """At 95%."""
    low, high = difference.intervals()[0]
    least = least_reach(difference)
    return max(min(low, difference.value - least), -1.0), min(max(high, difference.value + least), 1.0)
