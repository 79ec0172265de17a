"""Ridge regression for many outputs at once, each with its own row weights."""

from typing import Any

import numpy as np

from tutorlens.core.arrays import Array

_MOST_STEPS = 60
_TOLERANCE = 0.01


def solve(features: Any, targets: Array, weights: Array, penalty: float) -> Array:
    """Minimise Σ weight · (features @ w − target)² + penalty · |w|² by conjugate gradients.

    `features` is dense or sparse. A weight of 0 marks a missing label.
    """
    weights = weights.astype(np.float32)
    transposed = features.T

    def apply(direction: Array) -> Array:
        product: Array = transposed @ (weights * (features @ direction))
        product += penalty * direction
        return product

    def dot(left: Array, right: Array) -> Array:
        product: Array = np.einsum("ij,ij->j", left, right)
        return product + np.float32(1e-20)

    residual = transposed @ (weights * targets.astype(np.float32))
    goal = _TOLERANCE**2 * dot(residual, residual) + 1e-12
    solution: Array = np.zeros_like(residual)
    direction, size = residual.copy(), dot(residual, residual)
    for _ in range(_MOST_STEPS):
        if (size <= goal).all():
            break
        applied = apply(direction)
        step = size / dot(direction, applied)
        solution += step * direction
        residual -= step * applied
        size, previous = dot(residual, residual), size
        direction *= size / previous
        direction += residual
    return solution
