"""Fit the layer that blends the two models' opinions into calibrated probabilities."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from tools.network_examples import Example
from tutorlens.reading.learned.network import ACTS, SENTENCE_CUES, TURN_CUES, VERDICTS

_STRENGTH = 0.02


def fit(examples: Sequence[Example], opinions: np.ndarray) -> dict[str, np.ndarray]:
    """The opinions are those of models that didn't see the examples."""
    heads = {"verdict": VERDICTS, "act": ACTS} | dict.fromkeys((*TURN_CUES, *SENTENCE_CUES[-2:]), (False, True))
    weights = []
    biases = []
    for name, labels in heads.items():
        rows = [at for at, example in enumerate(examples) if name in example.labels]
        given = [labels.index(examples[at].labels[name]) for at in rows]
        model = LogisticRegression(C=_STRENGTH, solver="newton-cholesky").fit(opinions[rows], given)
        weights.append(model.coef_)
        biases.append(model.intercept_)
    return {"blend.weight": np.vstack(weights).astype(np.float32), "blend.bias": np.hstack(biases).astype(np.float32)}
