"""Give each reply to one turn a different tutor.

An assignment's weight is the product of its replies' probabilities, each times the tutor's prior odds of replying
at all. A tutor who always replied in training is therefore left out only if the group is too small for all such tutors.
"""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from tutorlens.models.ngrams import Array

EXACT_UP_TO = 12
_FLOOR = 1e-9
_ALWAYS = 1e14
_BELIEF_STEPS = 500


def learn_odds(groups: Iterable[Sequence[str]], tutors: Sequence[str]) -> list[float]:
    """Each tutor's prior weight, from the tutors who answered each training dialogue."""
    present = np.array([[tutor in group for tutor in tutors] for group in groups])
    shares = present.mean(axis=0)
    # The classifier's probabilities already hold each tutor's share, so odds / share is what remains.
    return [
        _ALWAYS if share == 1 and len(present) > 1 else 1 / max(1 - share, 0.5 / len(present))
        for share in shares.tolist()
    ]


def assign(probabilities: Array, odds: Sequence[float]) -> tuple[Array, Array]:
    """The most probable assignment (the Hungarian method), and each reply's probabilities under the constraint."""
    from scipy.optimize import linear_sum_assignment

    weights = np.maximum(probabilities, _FLOOR) * np.asarray(odds)
    weights /= weights.max(axis=1, keepdims=True)
    best = linear_sum_assignment(-np.log(weights))[1]
    marginals = _exact(weights) if weights.shape[1] <= EXACT_UP_TO else _approximate(weights)
    return best, marginals / marginals.sum(axis=1, keepdims=True)


@cache
def _subsets(tutors: int) -> tuple[Array, Array]:
    """For each subset of tutors and each tutor: the subset with that tutor toggled, and whether it is a member."""
    subsets, bits = np.arange(1 << tutors)[:, None], 1 << np.arange(tutors)
    return subsets ^ bits, (subsets & bits) > 0


def _exact(weights: Array) -> Array:
    """Sum over all assignments, by a forward and a backward pass over the subsets of tutors already used."""
    toggled, is_member = _subsets(weights.shape[1])
    forward = [np.eye(1, len(toggled))[0]]
    for row in weights[:-1]:
        reached = (forward[-1][toggled] * is_member) @ row
        forward.append(reached / reached.max())
    backward, marginals = np.ones(len(toggled)), np.empty_like(weights)
    for index in reversed(range(len(weights))):
        onward = backward[toggled] * ~is_member * weights[index]
        marginals[index] = forward[index] @ onward
        backward = onward.sum(axis=1) * (forward[index] > 0)
        backward /= backward.max()
    return marginals


def _approximate(weights: Array) -> Array:
    """Loopy belief propagation, which converges for matchings."""
    replies, tutors = weights.shape
    other_tutors, other_replies = 1 - np.eye(tutors), 1 - np.eye(replies)
    free = np.ones_like(weights)
    for _ in range(_BELIEF_STEPS):
        wanted = weights / np.maximum((weights * free) @ other_tutors, 1e-200)
        free = 1 / (1 + other_replies @ wanted)
    return np.asarray(weights * free)
