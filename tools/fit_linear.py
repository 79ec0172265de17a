"""Fit the reader's linear model: one logistic regression for each cue, on TF-IDF."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from tools.network_examples import Example
from tutorlens.reading.learned.inputs import LINEAR_COLUMNS, Inputs
from tutorlens.reading.learned.network import DAMPING, LINEAR_CUES

_STRENGTH = 10.0


def _counts(inputs: Inputs, rows: np.ndarray, width: int) -> sparse.csr_array:
    """By sentence."""
    own = rows[inputs.buckets[:, :LINEAR_COLUMNS]].ravel()
    starts = np.append(inputs.sentence_starts * LINEAR_COLUMNS, len(own))
    return sparse.csr_array(((own > 0).astype(np.float32), own, starts), (len(starts) - 1, width))


def _label(example: Example, cue: str) -> bool | None:
    name = "verdict" if cue in ("accepts", "rejects") else "act" if cue == "insists" else cue
    return None if name not in example.labels else example.labels[name] in (cue, True)


def _units(examples: Sequence[Example], cue: str) -> tuple[sparse.csr_array, list[bool], list[float]]:
    """Which sentences make up each row, with its label and weight. Harm is learned from single sentences."""
    members = []
    labels = []
    weights = []
    start = 0
    for example in examples:
        positions = range(start, start + len(example.turn.sentences))
        start = positions.stop
        label = _label(example, cue)
        own = [] if label is None else [(positions, label)]
        if cue == "harms" and (label is False or cue in example.sentences):
            own = [([at], at - positions.start in example.sentences.get(cue, ())) for at in positions]
        for sentences, is_so in own:
            members.append(sentences)
            labels.append(is_so)
            weights.append(example.weight)
    columns = np.concatenate(members)
    starts = np.cumsum([0, *map(len, members)])
    return (
        sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(members), start)),
        labels,
        weights,
    )


def fit(batches: Sequence[tuple[Sequence[Example], Inputs]], rows: np.ndarray) -> dict[str, np.ndarray]:
    width = rows.max() + 1
    counts = sparse.vstack([_counts(inputs, rows, width) for _, inputs in batches], format="csr")
    counts.sum_duplicates()
    examples = [example for own, _ in batches for example in own]
    uses = np.bincount(counts.indices, minlength=width)
    idf = (np.log(counts.shape[0] / (1 + uses)) * (uses > 0)).astype(np.float32)
    idf[0] = 0
    columns = []
    for cue in LINEAR_CUES:
        units, labels, weights = _units(examples, cue)
        own = units @ counts
        matrix = sparse.csr_matrix(own.multiply(idf).multiply(1 / np.sqrt(own @ idf**2 + DAMPING)[:, None]))
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        model = LogisticRegression(C=_STRENGTH, solver="liblinear", dual=True, tol=0.01, random_state=0)
        columns.append(model.fit(matrix, labels, sample_weight=weights).coef_[0] * idf)
    return stored(np.column_stack([*columns, idf**2]))


def stored(table: np.ndarray) -> dict[str, np.ndarray]:
    scale = np.abs(table).max(axis=0) / 127
    return {"linear": (table / scale).round().astype(np.int8), "linear.scale": scale.astype(np.float32)}
