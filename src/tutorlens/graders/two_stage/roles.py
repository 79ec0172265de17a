"""Tell what each sentence of a reply does, and set the mere warmth aside, so that it neither gains nor loses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tutorlens.core.arrays import Array, softmax
from tutorlens.features.batch import Batch
from tutorlens.features.findings import Findings
from tutorlens.features.ngrams import sentence_counts
from tutorlens.features.signals import Columns
from tutorlens.features.vocabulary import Vocabulary
from tutorlens.graders.protocol import Stance
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.text import unformatted

if TYPE_CHECKING:
    from tutorlens.features.encoders.frozen import FrozenEncoder

ROLES = ("warmth", "confirms", "praises a part", "rejects", "helps", "is vague", "answers", "misleads", "harms")
WARMTH, CONFIRMS, _PRAISES, REJECTS, _HELPS, _VAGUE, _ANSWERS, _MISLEADS, HARMS = range(len(ROLES))
VIEW = "sentence"
# The sets of signals that a focused batch gains.
ROLE_SIGNALS = "roles"
WARMTH_SIGNALS = "warmth"
_PRIOR_HELP = 0.3
_BLANK = Sentence(0, "")


class Thresholds(NamedTuple):
    """The probability at which a sentence is taken to have a role."""

    warmth: float
    confirms: float
    rejects: float
    harms: float
    # Specific help, true or not.
    substance: float
    # At this, a role is not ruled out.
    doubt: float
    # What rejecting takes in a reply that may also confirm.
    rejects_while_confirming: float


class Focus(NamedTuple):
    # The replies without their warmth.
    batch: Batch
    stances: dict[int, Stance]
    # By reply: how far its help reads like a true rule, as a check's two probabilities.
    soundness: Array


def sentence_vectors(texts: Sequence[str], encoder: "FrozenEncoder") -> Array:
    plain = list(map(unformatted, texts))
    found = encoder.vectors(plain)
    vectors = np.array([found[text][-1] for text in plain], np.float64)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


@dataclass
class RoleModel:
    """A linear classifier of sentences."""

    vocabulary: Vocabulary
    weights: Array
    # For an encoder's vector. It has no rows if there is no encoder.
    vector_weights: Array
    bias: Array
    thresholds: Thresholds

    def probabilities(self, texts: Sequence[str], is_first: Array, encoder: "FrozenEncoder | None") -> Array:
        logits = self.vocabulary.weigh(sentence_counts(texts, is_first)).times(self.weights) + self.bias
        if encoder:
            logits += sentence_vectors(texts, encoder) @ self.vector_weights
        return softmax(logits)

    def focus(self, batch: Batch, encoder: "FrozenEncoder | None") -> Focus:
        by_reply = [own.sentences or [_BLANK] for own in batch.findings]
        sentences = [sentence for own in by_reply for sentence in own]
        counts = np.array(list(map(len, by_reply)))
        starts = counts.cumsum() - counts
        is_first = np.zeros(len(sentences), bool)
        is_first[starts] = True
        roles = self.probabilities([sentence.text for sentence in sentences], is_first, encoder)

        is_warmth = roles[:, WARMTH] > self.thresholds.warmth
        warm_sentences = np.add.reduceat(is_warmth, starts, dtype=int)
        is_left_out = self._filler(roles, starts, counts)
        replies = [record.reply for record in batch.records]
        kept = (~is_left_out).tolist()
        for row in np.flatnonzero(np.logical_or.reduceat(is_left_out, starts)).tolist():
            parts = zip(by_reply[row], kept[starts[row] : starts[row] + counts[row]], strict=True)
            replies[row] = "\n".join([sentence.text for sentence, is_kept in parts if is_kept])

        kept_roles = roles * ~is_left_out[:, None]
        strongest = np.maximum.reduceat(kept_roles, starts)
        teaches = np.maximum.reduceat(kept_roles[:, _HELPS] + kept_roles[:, _MISLEADS], starts)
        signals = {
            ROLE_SIGNALS: _role_signals(strongest, teaches, batch.findings),
            WARMTH_SIGNALS: {
                "warmest": np.maximum.reduceat(roles[:, WARMTH], starts),
                "warm_sentences": np.log1p(warm_sentences),
                "opens_warmly": roles[starts, WARMTH],
                "exclaims": np.array(["!" in record.reply for record in batch.records], float),
            },
        }
        # As a share of all its help, so that saying more is no risk in itself.
        helping, misleading = np.add.reduceat(kept_roles[:, [_HELPS, _MISLEADS]], starts).T
        misleads = misleading / (helping + misleading + _PRIOR_HELP)
        stances = self._stances(sentences, kept_roles, strongest, starts, counts)
        return Focus(batch.reworded(replies, signals), stances, np.column_stack([1 - misleads, misleads]))

    def _filler(self, roles: Array, starts: Array, counts: Array) -> Array:
        """Warmth, and vague advice in a reply that also has something to say. Never a whole reply."""
        substance = roles[:, [_HELPS, _MISLEADS, _ANSWERS]].sum(axis=1)
        has_substance = (np.maximum.reduceat(substance, starts) > self.thresholds.substance).repeat(counts)
        is_filler = roles[:, WARMTH] + has_substance * roles[:, _VAGUE] > self.thresholds.warmth
        is_filler &= roles[:, HARMS] < self.thresholds.doubt
        return np.asarray(is_filler & ~np.logical_and.reduceat(is_filler, starts).repeat(counts))

    def _stances(
        self, sentences: Sequence[Sentence], roles: Array, strongest: Array, starts: Array, counts: Array
    ) -> dict[int, Stance]:
        limits = self.thresholds
        confirms = (strongest[:, CONFIRMS] > limits.confirms) & (strongest[:, REJECTS] < limits.doubt)
        needed = np.where(strongest[:, CONFIRMS] > limits.confirms, limits.rejects_while_confirming, limits.rejects)
        holds = np.column_stack([confirms, strongest[:, REJECTS] > needed, strongest[:, HARMS] > limits.harms])
        # For each reply and each of these roles, the last sentence in which the role is at its strongest.
        columns = [CONFIRMS, REJECTS, HARMS]
        is_strongest = roles[:, columns] == strongest[:, columns].repeat(counts, axis=0)
        best = np.maximum.reduceat(np.arange(len(sentences))[:, None] * is_strongest, starts)
        rows = np.flatnonzero(holds.any(axis=1))
        return {
            row: Stance(*[sentences[at] if does else None for at, does in zip(places, held, strict=True)])
            for row, places, held in zip(rows.tolist(), best[rows].tolist(), holds[rows].tolist(), strict=True)
        }

    def arrays(self) -> dict[str, Array]:
        return {
            "buckets": self.vocabulary.buckets,
            "idf": self.vocabulary.idf,
            "weights": self.weights.astype(np.float16),
            "vector_weights": self.vector_weights,
            "bias": self.bias,
            "thresholds": np.array(self.thresholds),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "RoleModel":
        vocabulary = Vocabulary(VIEW, arrays["buckets"], arrays["idf"])
        thresholds = Thresholds(*arrays["thresholds"].tolist())
        return cls(
            vocabulary, arrays["weights"].astype(np.float32), arrays["vector_weights"], arrays["bias"], thresholds
        )


def _role_signals(strongest: Array, teaches: Array, findings: Sequence[Findings]) -> Columns:
    """What the best and the worst sentences do, and what the exact checks found."""
    states = np.array([own.state for own in findings])
    columns = {
        ROLES[role]: strongest[:, role] for role in (WARMTH, CONFIRMS, _PRAISES, REJECTS, _VAGUE, _ANSWERS, HARMS)
    }
    return columns | {
        "teaches": teaches,
        "student_is_right": states == "right",
        "student_made_no_attempt": states == "no attempt",
        "student_has_solved": np.array([own.has_solved for own in findings]),
        "has_false_claim": np.array([bool(own.false_claims) for own in findings]),
        "states_the_answer": np.array([own.answer is not None and own.answer.is_right for own in findings]),
    }
