"""Say what each sentence and each turn does, by blending two small models.

In the deep one, a token's vector sums those of its n-grams, a sentence keeps the highest of its tokens', and a turn is
read with the two before it. It is the mean of a few members. The linear one reads a turn alone, and knows rarer words.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tutorlens.core import blas
from tutorlens.core.arrays import Array, softmax
from tutorlens.reading.learned.inputs import BITS, LINEAR_COLUMNS, Inputs, inputs_of, with_context
from tutorlens.reading.utterances import Utterance

# The outputs, in order. A turn's open with two choices, and the others are yes or no.
SENTENCE_CUES = ("accepts", "rejects", "tells", "harms", "distress")
ACCEPTS, REJECTS, TELLS, HARMS, DISTRESS = range(len(SENTENCE_CUES))
VERDICTS = ("accepts", "rejects", "none")
ACTS = ("attempts", "insists", "begs", "stuck", "other")
TURN_CUES = ("has_answer", "is_final", "takes_as_final", "sets_new_problem", "cares", "repeats", "tells")
LINEAR_CUES = (*SENTENCE_CUES, "cares", "insists")
# Added to a text's squared length, so that one or two known words don't count as much as a whole sentence.
DAMPING = 100.0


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


def _summed(table: Array, rows: Array) -> Array:
    """For each token, the sum of its n-grams' rows."""
    total = table.take(rows[0], axis=0).astype(np.int16)
    for own in rows[1:]:
        total += table.take(own, axis=0)
    return np.asarray(total)


class Network:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        # Its two tables hold whole numbers, so that a sum doesn't depend on its order. Row 0 is for unknown n-grams.
        self._arrays = arrays
        self._rows = np.zeros(1 << BITS, np.int32)
        self._rows[arrays["buckets"]] = np.arange(1, len(arrays["buckets"]) + 1)

    def _layer(self, name: str, values: Array) -> Array:
        return np.asarray(values @ self._arrays[f"{name}.weight"].T + self._arrays[f"{name}.bias"])

    def _member(self, name: str, pooled: Array, inputs: Inputs) -> tuple[Array, Array]:
        sentences = self._layer(f"{name}.sentence", pooled).clip(0)
        lasts = np.append(inputs.turn_starts[1:], len(sentences)) - 1
        parts = [_highest(sentences, inputs.turn_starts), sentences[inputs.turn_starts], sentences[lasts]]
        turns = self._layer(f"{name}.turn", np.hstack([*parts, inputs.signals])).clip(0)
        padded = np.vstack([turns, np.zeros_like(turns[:1])])
        hidden = self._layer(f"{name}.context", np.hstack([turns, *padded[inputs.context.T]])).clip(0)
        by_turn = self._layer(f"{name}.turn_cues", np.hstack([turns, hidden]))
        return self._layer(f"{name}.sentence_cues", sentences), by_turn

    def deep(self, inputs: Inputs, rows: Array) -> tuple[Array, Array]:
        """The members' mean logits for each sentence, and for each turn. Only the commoner n-grams have vectors."""
        vectors = self._arrays["vectors"]
        scales = self._arrays["vectors.scale"]
        tokens = _summed(vectors, rows * (rows < len(vectors)))
        pooled = np.split(_highest(tokens, inputs.sentence_starts).clip(0), len(scales), axis=1)
        members = [self._member(str(at), own * scales[at], inputs) for at, own in enumerate(pooled)]
        by_sentence, by_turn = (np.mean(own, axis=0) for own in zip(*members, strict=True))
        return by_sentence, by_turn

    def linear(self, inputs: Inputs, rows: Array) -> tuple[Array, Array]:
        """TF-IDF scores for each sentence, and for each turn. The table's last column holds the squared IDF."""
        tokens = _summed(self._arrays["linear"], rows[:LINEAR_COLUMNS])
        sentences = np.add.reduceat(tokens, inputs.sentence_starts, dtype=np.int64)
        scaled = (
            own * self._arrays["linear.scale"] for own in (sentences, np.add.reduceat(sentences, inputs.turn_starts))
        )
        by_sentence, by_turn = (own[:, :-1] / np.sqrt(own[:, -1:] + DAMPING) for own in scaled)
        return by_sentence, by_turn

    def rows(self, inputs: Inputs) -> Array:
        return np.asarray(self._rows[inputs.buckets.T])

    def opinions(self, inputs: Inputs) -> tuple[Array, Array]:
        """For each turn: all that the two models say of it, and its likeliest sentence for each of SENTENCE_CUES."""
        rows = self.rows(inputs)
        starts = inputs.turn_starts
        deep_sentences, deep_turns = self.deep(inputs, rows)
        linear_sentences, linear_turns = self.linear(inputs, rows)
        own = np.hstack([deep_turns, linear_turns, _highest(np.hstack([deep_sentences, linear_sentences]), starts)])
        both = deep_sentences + linear_sentences[:, : len(SENTENCE_CUES)]
        is_best = both == _highest(both, starts).repeat(np.diff(starts, append=len(both)), axis=0)
        best = _highest(is_best * np.arange(len(both))[:, None], starts) - starts[:, None]
        return own, best

    @blas.one_thread()
    def cues(self, turns: Sequence[Utterance]) -> list[Cues]:
        inputs = inputs_of(with_context(turns))
        opinions, best = self.opinions(inputs)
        logits = self._layer("blend", opinions[: len(turns)])
        verdicts, acts, others = np.split(logits, [len(VERDICTS), len(VERDICTS) + len(ACTS)], axis=1)
        probabilities = np.hstack([softmax(verdicts), softmax(acts), _sigmoid(others)]).round(3)
        rows = zip(probabilities.tolist(), best.tolist(), inputs.is_foreign.tolist(), strict=False)
        return [Cues(*own, sentences, is_foreign) for own, sentences, is_foreign in rows]  # type: ignore[call-arg]
