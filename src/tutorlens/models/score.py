"""One number from 0 to 1 for ranking replies. docs/results.md gives the formula."""

from collections.abc import Mapping

import numpy as np

from tutorlens.models.ngrams import Array
from tutorlens.tasks import PARTLY, REVEALING, TONE, Tasks

# Other tasks weigh 1. Saying "wrong" is easy, so noticing the mistake counts for less than helping with it.
_WEIGHTS = {"mistake_identification": 0.5, "providing_guidance": 1.5, "coherence": 0.5, "humanlikeness": 0.5}
_REVEALING_COST = 0.6
_PADDING_COST = 0.7


def credit(probabilities: Array, labels: list[str] | tuple[str, ...]) -> Array:
    """P(desired label) + ½ P(To some extent)."""
    partly = probabilities[:, labels.index(PARTLY)] if PARTLY in labels[1:] else 0
    return np.asarray(probabilities[:, 0] + partly / 2)


def score(
    probabilities: Mapping[str, Array], tasks: Tasks, relevance: Array | float = 1.0, padding: Array | float = 0.0
) -> Array:
    weights = {task: _WEIGHTS.get(task, 1.0) for task in tasks if task not in (REVEALING, TONE)}
    credits = [weight * credit(probabilities[task], list(tasks[task])) for task, weight in weights.items()]
    value = sum(credits) / sum(weights.values()) if weights else 1.0
    if REVEALING in tasks:
        value = value * (1 - _REVEALING_COST * (1 - probabilities[REVEALING][:, 0]))
    if TONE in tasks:
        value = value * (1 - probabilities[TONE][:, -1]) ** 2
    # The powers leave a reply alone unless a check is fairly sure.
    return np.clip(value * (1 - (1 - relevance) ** 4) * (1 - _PADDING_COST * padding**3), 0, 1)
