"""A small network that says what each sentence and each turn does.

A token's vector sums those of its n-grams, and a sentence keeps the highest of its tokens'. A turn is read with the two
before it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tutorlens.core.arrays import Array, softmax
from tutorlens.reading.learned.inputs import BITS, Inputs, inputs_of, with_context
from tutorlens.reading.utterances import Utterance

# The outputs, in order. A turn's open with two choices, and the others are yes or no.
SENTENCE_CUES = ("accepts", "rejects", "tells", "harms", "distress")
ACCEPTS, REJECTS, TELLS, HARMS, DISTRESS = range(len(SENTENCE_CUES))
VERDICTS = ("accepts", "rejects", "none")
ACTS = ("attempts", "insists", "begs", "stuck", "other")
TURN_CUES = ("has_answer", "is_final", "takes_as_final", "sets_new_problem", "cares", "repeats", "tells")


class Cues(NamedTuple):
    """The probability that a turn does each thing. Those of the other role mean nothing."""

    accepts: float
    rejects: float
    no_verdict: float
    attempts: float
    insists: float
    begs: float
    stuck: float
    other: float
    # A student's turn puts forward or defends an answer; and it is to the whole problem.
    has_answer: float
    is_final: float
    # The same question, judged from the tutor's reply too.
    takes_as_final: float
    sets_new_problem: float
    cares: float
    repeats: float
    tells: float
    harms: float
    distress: float
    # For each of SENTENCE_CUES, the position of the sentence that most likely does it.
    sentences: list[int]
    is_foreign: bool


def _sigmoid(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))))


def _highest(values: Array, starts: Array) -> Array:
    return np.asarray(np.maximum.reduceat(values, starts))


class Network:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = {name: array.astype(np.float32) for name, array in arrays.items() if "." in name}
        # Whole numbers, so that a sum doesn't depend on its order. Row 0 is for unknown n-grams.
        self._vectors = arrays["vectors"]
        self._scale = np.float32(arrays["scale"][0])
        self._rows = np.zeros(1 << BITS, np.int32)
        self._rows[arrays["buckets"]] = np.arange(1, len(arrays["buckets"]) + 1)

    def _layer(self, name: str, values: Array) -> Array:
        return np.asarray(values @ self._arrays[f"{name}.weight"].T + self._arrays[f"{name}.bias"])

    def logits(self, inputs: Inputs) -> tuple[Array, Array]:
        """For each sentence, and for each turn."""
        first, *others = self._rows[inputs.buckets.T]
        tokens = self._vectors.take(first, axis=0).astype(np.int16)
        for rows in others:
            tokens += self._vectors.take(rows, axis=0)
        pooled = _highest(tokens, inputs.sentence_starts).clip(0) * self._scale
        sentences = self._layer("sentence", pooled).clip(0)
        lasts = np.append(inputs.turn_starts[1:], len(sentences)) - 1
        parts = [_highest(sentences, inputs.turn_starts), sentences[inputs.turn_starts], sentences[lasts]]
        turns = self._layer("turn", np.hstack([*parts, inputs.signals])).clip(0)
        padded = np.vstack([turns, np.zeros_like(turns[:1])])
        hidden = self._layer("context", np.hstack([turns, *padded[inputs.context.T]])).clip(0)
        return self._layer("sentence_cues", sentences), self._layer("turn_cues", np.hstack([turns, hidden]))

    def cues(self, turns: Sequence[Utterance]) -> list[Cues]:
        inputs = inputs_of(with_context(turns))
        by_sentence, by_turn = self.logits(inputs)
        starts = inputs.turn_starts
        highest = _highest(by_sentence, starts)
        counts = np.diff(starts, append=len(by_sentence))
        is_best = by_sentence == highest.repeat(counts, axis=0)
        best = _highest(is_best * np.arange(len(by_sentence))[:, None], starts) - starts[:, None]
        verdicts, acts, others = np.split(by_turn, [len(VERDICTS), len(VERDICTS) + len(ACTS)], axis=1)
        probabilities = np.hstack([softmax(verdicts), softmax(acts), _sigmoid(others), _sigmoid(highest[:, -2:])])
        size = len(turns)
        rows = zip(probabilities[:size].round(4).tolist(), best.tolist(), inputs.is_foreign.tolist(), strict=False)
        return [Cues(*own, sentences, is_foreign) for own, sentences, is_foreign in rows]  # type: ignore[call-arg]
