"""Fit the layer that blends the two models' opinions into calibrated probabilities."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from tools.network_examples import Example
from tutorlens.reading.learned.network import ACTS, LINEAR_CUES, SENTENCE_CUES, TURN_CUES, VERDICTS

_STRENGTH = 0.1
# What each column of `Network.opinions` is about.
_OPINIONS = (*VERDICTS, *ACTS, *TURN_CUES, *LINEAR_CUES, *SENTENCE_CUES, *LINEAR_CUES)


def fit(examples: Sequence[Example], opinions: np.ndarray) -> dict[str, np.ndarray]:
    """The opinions are those of models that didn't see the examples.

    Each output reads only those about itself: what a network says of another role's cues changes with its seed.
    """
    heads = {"verdict": VERDICTS, "act": ACTS} | dict.fromkeys((*TURN_CUES, *SENTENCE_CUES[-2:]), (False, True))
    weights = []
    biases = []
    for name, labels in heads.items():
        rows = [at for at, example in enumerate(examples) if name in example.labels]
        given = [labels.index(examples[at].labels[name]) for at in rows]
        is_about_it = np.array([own in (name, *labels) for own in _OPINIONS])
        model = LogisticRegression(C=_STRENGTH, solver="newton-cholesky")
        model.fit(opinions[rows] * is_about_it, given)
        weights.append(model.coef_)
        biases.append(model.intercept_)
    return {"blend.weight": np.vstack(weights).astype(np.float32), "blend.bias": np.hstack(biases).astype(np.float32)}
