"""Give each reply to one turn a different tutor.

An assignment's weight is the product of its replies' probabilities, each times the tutor's prior odds of replying
at all. A tutor who always replied in training is therefore left out only if the group is too small for all such tutors.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from tutorlens.core.arrays import Array

_MOST_SUBSETS = 1000  # exact up to 12 tutors, who have at most 924 subsets of one size
_FLOOR = 1e-9
_ALWAYS = 1e14
_BALANCING_STEPS = 200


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
    marginals = _marginals(weights)
    return best, marginals / marginals.sum(axis=1, keepdims=True)


def _marginals(weights: Array) -> Array:
    """Sum over assignments, by a forward and a backward pass over the subsets of tutors already used.

    Where there are too many subsets, a seeded sample of them stands in for the rest.
    """
    tutors = weights.shape[1]
    # A subset's key is the XOR of its tutors' codes.
    codes = np.asarray((rng := np.random.default_rng(0)).integers(2**63, size=tutors))
    keys: Array = np.zeros(1, np.int64)
    used, forward = np.zeros((1, tutors), bool), np.ones(1)
    steps, promise = [], None
    for index, row in enumerate(weights):
        parent, tutor = (~used).nonzero()
        keys, first, child = np.unique(keys[parent] ^ codes[tutor], return_index=True, return_inverse=True)
        reached = np.bincount(child, forward[parent] * row[tutor])
        used = used[parent[first]] | (tutor[first, None] == np.arange(tutors))
        worth = np.ones(len(keys))
        if len(keys) > _MOST_SUBSETS:
            promise = _promise(weights) if promise is None else promise
            worth = _sample(np.log(reached + 1e-300) + used @ promise[index], rng)
        steps.append((forward, parent, tutor, child, worth))
        used, keys, forward = used[worth > 0], keys[worth > 0], (reached * worth)[worth > 0]
        forward = forward / forward.max()
    backward: Array = np.ones(len(keys))
    marginals = np.empty_like(weights)
    for index, (forward, parent, tutor, child, worth) in reversed(list(enumerate(steps))):
        onward = (np.bincount(worth.nonzero()[0], backward, len(worth)) * worth)[child] * weights[index, tutor]
        marginals[index] = np.bincount(tutor, forward[parent] * onward, tutors)
        backward = np.bincount(parent, onward, len(forward))
        backward = backward / backward.max()
    return marginals


def _sample(log_importance: Array, rng: np.random.Generator) -> Array:
    """Priority sampling: how many subsets each one stands for, which is 0 for those left out."""
    priority = log_importance + rng.exponential(size=len(log_importance))
    threshold = np.sort(priority)[-_MOST_SUBSETS - 1]
    return np.asarray((priority > threshold) * np.exp(np.clip(threshold - log_importance, 0, 50)))


def _promise(weights: Array) -> Array:
    """After each reply, the log-value of having used each tutor: high if later replies have little use for that one."""
    replies, tutors = weights.shape
    square = np.vstack([weights, np.ones((tutors - replies, tutors))])  # the extra rows take the unused tutors
    scale = 1 / square.sum(axis=0)
    for _ in range(_BALANCING_STEPS):
        by_row = square / (square @ scale)[:, None]
        scale = 1 / by_row.sum(axis=0)
    later = np.cumsum(by_row[::-1], axis=0)[::-1]
    return np.asarray(-np.log(np.vstack([later[1:], np.ones(tutors)])))
