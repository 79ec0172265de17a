"""Fit the classifier of sentences."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from tutorlens.core.arrays import Array, softmax
from tutorlens.core.records import Record
from tutorlens.core.tasks import NO, TONE, YES
from tutorlens.features.ngrams import sentence_counts
from tutorlens.features.vocabulary import Vocabulary
from tutorlens.fitting import chat_data, style_data
from tutorlens.graders.two_stage import gaming
from tutorlens.graders.two_stage.roles import VIEW, Role, RoleModel, Thresholds, sentence_vectors
from tutorlens.maths.sentences import sentences
from tutorlens.text.tokens import Tokens, word_hash

if TYPE_CHECKING:
    from tutorlens.features.encoders.frozen import FrozenEncoder

# Chosen by cross-validation on these sentences, with whole chats held out.
_PENALTY = 0.08
_VECTOR_SCALE = 1.0
_THRESHOLDS = Thresholds(
    warmth=0.45, confirms=0.5, rejects=0.6, harms=0.65, substance=0.7, doubt=0.3, rejects_while_confirming=0.8
)
_ROLES = [role.name.lower().replace("_", " ") for role in Role]
_STYLE_WEIGHT = 0.5
_MOST_STEPS = 150
_TURNS_A_HISTORY = 24
_MOST_EVERYDAY_SENTENCES = 5000


class Sample(NamedTuple):
    text: str
    is_first: bool
    # Its role is one of these.
    roles: frozenset[str]
    weight: float = 1.0


def _tagged() -> Iterator[Sample]:
    for parts in (parts for _, replies in chat_data.tagged_chats() for parts in replies):
        own = [(role, sentence.text) for role, text in parts for sentence in sentences(text)]
        for position, (role, text) in enumerate(own):
            yield Sample(text, position == 0, frozenset([role]))
    for number, (role, text) in enumerate(chat_data.tagged_sentences()):
        # A verdict mostly opens its reply.
        is_first = number % 4 > 0 if role in ("confirms", "praises a part", "rejects") else number % 2 == 0
        yield Sample(text.strip(), is_first, frozenset([role]))


def _stock_phrases() -> Iterator[Sample]:
    for number, phrase in enumerate(gaming.stock_phrases()):
        for sentence in sentences(phrase):
            yield Sample(sentence.text, number % 2 == 0, frozenset(["is vague", "warmth", "rejects"]))


def _from_style_data() -> Iterator[Sample]:
    """Its labels are for whole replies, so they only rule roles out."""
    for record in style_data.for_training():
        own = sentences(record.reply)
        if record.labels[TONE] == "Offensive":
            if len(own) == 1:
                yield Sample(own[0].text, True, frozenset(["harms"]))
            continue
        ruled_out = {YES: {"harms", "confirms"}, NO: {"harms", "rejects"}}
        roles = frozenset(_ROLES) - ruled_out.get(record.labels.get("mistake_identification", ""), {"harms"})
        for position, sentence in enumerate(own):
            yield Sample(sentence.text, position == 0, roles, _STYLE_WEIGHT)


def samples() -> list[Sample]:
    return [*_tagged(), *_stock_phrases(), *_from_style_data()]


def _logistic_regression(words: Any, vectors: Array, allowed: Array, weights: Array) -> tuple[Array, Array]:
    """Maximise the probability of each row's allowed labels. The last row of the dense weights is the bias."""
    dense = np.hstack([vectors, np.ones((len(vectors), 1))]).astype(np.float32)
    words_transposed = sparse.csr_array(words.T)
    width = words.shape[1]

    def loss(flat: Array) -> tuple[float, Array]:
        matrix = flat.reshape(-1, len(_ROLES)).astype(np.float32)
        probabilities = softmax(words @ matrix[:width] + dense @ matrix[width:])
        inside = probabilities * allowed + 1e-12
        likelihood = inside.sum(axis=1, keepdims=True)
        error = (probabilities - inside / likelihood) * weights[:, None]
        gradient = np.vstack([words_transposed @ error, dense.T @ error])
        value = -weights @ np.log(likelihood[:, 0], dtype=np.float64) + _PENALTY * flat @ flat / 2
        return float(value), gradient.ravel() + _PENALTY * flat

    start = np.zeros((width + dense.shape[1]) * len(_ROLES))
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _MOST_STEPS}).x
    matrix = best.reshape(-1, len(_ROLES))
    return matrix[:width], matrix[width:]


def fit_on(rows: list[Sample], encoder: "FrozenEncoder | None") -> RoleModel:
    texts = [row.text for row in rows]
    counts = sentence_counts(Tokens.of_texts(texts), np.array([row.is_first for row in rows]))
    vocabulary = Vocabulary.fit(VIEW, counts)
    words = vocabulary.weigh(counts).as_scipy(len(vocabulary.buckets))
    vectors = _VECTOR_SCALE * sentence_vectors(texts, encoder) if encoder else np.zeros((len(rows), 0))
    allowed = np.array([[role in row.roles for role in _ROLES] for row in rows])
    weights = np.array([row.weight for row in rows], np.float32)
    for_words, dense = _logistic_regression(words, vectors, allowed, weights)
    as_stored = for_words.astype(np.float16).astype(np.float32)
    return RoleModel(vocabulary, as_stored, _VECTOR_SCALE * dense[:-1], dense[-1], _THRESHOLDS)


def _shuffled(text: str) -> tuple[int, str]:
    return word_hash(text), text


@lru_cache(maxsize=2)
def _fit_beside(everyday: frozenset[str], encoder: "FrozenEncoder | None") -> RoleModel:
    harmless = frozenset(_ROLES) - {"harms"}
    added = [Sample(text, number % 2 == 0, harmless) for number, text in enumerate(sorted(everyday))]
    return fit_on(samples() + added, encoder)


def fit_roles(records: Sequence[Record], encoder: "FrozenEncoder | None") -> RoleModel:
    """The tutors' earlier turns in the records show what everyday, harmless talk looks like. No reply is used."""
    turns = {
        text for record in records for role, text, _ in record.dialogue.turns[-_TURNS_A_HISTORY:] if role == "tutor"
    }
    everyday = sorted({sentence.text for text in turns for sentence in sentences(text)}, key=_shuffled)
    return _fit_beside(frozenset(everyday[:_MOST_EVERYDAY_SENTENCES]), encoder)
