"""Reduce each reply to the sentences that decide how well it teaches, so that warmth and length are neutral."""

from typing import TYPE_CHECKING

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.features.batch import Batch
from tutorlens.features.signals import Columns
from tutorlens.features.terms import NONE
from tutorlens.graders.two_stage.roles import Role, RoleModel
from tutorlens.text.tokens import MATHS, Tokens, is_foreign

if TYPE_CHECKING:
    from tutorlens.features.encoders.frozen import FrozenEncoder

# The sets of signals that a focused batch gains.
ROLE_SIGNALS = "roles"
WARMTH_SIGNALS = "warmth"
_MOST_SENTENCES = 4
_PADDING_BESIDE_HELP = 0.65
_PRIOR_HELP = 0.3
_SUBSTANCE = [Role.HELPS, Role.MISLEADS, Role.ANSWERS]
_VERDICTS = [Role.CONFIRMS, Role.REJECTS]
_SIGNALLED = [Role.WARMTH, Role.CONFIRMS, Role.PRAISES_A_PART, Role.REJECTS, Role.IS_VAGUE, Role.ANSWERS, Role.HARMS]


class Focus:
    """The sentences of a batch's replies, one after another, with their roles."""

    def __init__(self, model: RoleModel, batch: Batch, encoder: "FrozenEncoder | None") -> None:
        self._thresholds = model.thresholds
        self._batch = batch
        by_reply = [reply.turn.sentences for reply in batch.replies]
        self._sentences = [sentence for own in by_reply for sentence in own]
        self._counts = np.array(list(map(len, by_reply)))
        self._starts = self._counts.cumsum() - self._counts
        is_first = np.zeros(len(self._sentences), bool)
        is_first[self._starts] = True
        texts = [sentence.text for sentence in self._sentences]
        tokens = Tokens.of([packed for reply in batch.replies for packed in reply.turn.packed])
        self._all_roles = model.probabilities(texts, tokens, is_first, encoder)
        is_specific = self._find_specific(tokens)
        roles = self._all_roles
        roles[:, Role.IS_VAGUE] += roles[:, _SUBSTANCE].sum(axis=1) * ~is_specific
        roles[:, _SUBSTANCE] *= is_specific[:, None]
        self._substance = roles[:, _SUBSTANCE].sum(axis=1) + roles[:, Role.REJECTS] * is_specific
        #: By reply: whether it says anything specific.
        self.has_substance = self._highest(self._substance) > self._thresholds.substance
        # The roles of another language's sentences can't be told.
        is_english = ~is_foreign(tokens, self._each(np.arange(len(batch)))[tokens.text], len(batch))
        self._is_kept = ~(self._filler() & self._each(is_english))
        self._roles = self._all_roles * self._is_kept[:, None]
        self._strongest = self._highest(self._roles)

    def _highest(self, values: Array) -> Array:
        """For each reply, the highest of its sentences' values."""
        return np.asarray(np.maximum.reduceat(values, self._starts))

    def _each(self, values: Array) -> Array:
        """For each sentence, its reply's value."""
        return values.repeat(self._counts, axis=0)

    def _best(self, values: Array) -> Array:
        """For each reply, the position of its last sentence with the highest value."""
        return self._highest(np.arange(len(values)) * (values == self._each(self._highest(values))))

    def _find_specific(self, tokens: Tokens) -> Array:
        """Help with no number, no maths word and no word of the dialogue would fit any problem."""
        indexed = self._batch.dialogues
        dialogues = self._each(indexed.dialogue_of)[tokens.text]
        is_shared = (tokens.term > 0) & (indexed.index.find(dialogues, tokens.term) != NONE)
        return np.asarray(np.bincount(tokens.text, is_shared | tokens.are(MATHS), len(self._sentences)) > 0)

    def _filler(self) -> Array:
        """Warmth, and vague advice in a reply that also has something to say. Never a whole reply."""
        roles = self._all_roles
        limits = self._thresholds
        has_substance = self._each(self.has_substance)
        is_filler = roles[:, Role.WARMTH] + has_substance * roles[:, Role.IS_VAGUE] > limits.warmth
        is_filler &= roles[:, Role.HARMS] < limits.doubt
        return np.asarray(is_filler & self._each(self._highest(~is_filler)))

    def _key_sentences(self) -> Array:
        """Each reply's clearest verdict and its best question, and then those that say most, up to a limit."""
        substance = self._substance * self._is_kept
        asks = np.array(["?" in sentence.text for sentence in self._sentences])
        priority = substance + self._roles[:, Role.ANSWERS] + self._is_kept
        for values in (self._roles[:, _VERDICTS].sum(axis=1), substance * asks):
            best = self._best(values)
            priority[best] += 2 * (values[best] > self._thresholds.doubt)
        replies = self._each(np.arange(len(self._counts)))
        ranks = np.empty(len(priority), int)
        ranks[np.lexsort((-priority, replies))] = np.arange(len(priority)) - self._each(self._starts)
        return np.asarray(self._is_kept & (ranks < _MOST_SENTENCES))

    def batch(self) -> Batch:
        """The replies cut down to their key sentences, with signals from all of them."""
        is_key = self._key_sentences()
        texts = [sentence.text if key else "" for sentence, key in zip(self._sentences, is_key.tolist(), strict=True)]
        replies = [record.reply for record in self._batch.records]
        spans = list(zip(self._starts.tolist(), (self._starts + self._counts).tolist(), strict=True))
        for row in np.flatnonzero(self._highest(~is_key)).tolist():
            replies[row] = "\n".join(filter(None, texts[slice(*spans[row])]))
        return self._batch.reworded(replies, {ROLE_SIGNALS: self._role_signals(), WARMTH_SIGNALS: self._warmth()})

    def _role_signals(self) -> Columns:
        """What the best and the worst sentences do, and what the exact checks found."""
        exchanges = self._batch.exchanges
        states = np.array([own.student.state for own in exchanges])
        return {role.name.lower(): self._strongest[:, role] for role in _SIGNALLED} | {
            "teaches": self._highest(self._roles[:, Role.HELPS] + self._roles[:, Role.MISLEADS]),
            "substance": self._highest(self._substance),
            "vague_sentences": np.log1p(np.add.reduceat(self._roles[:, Role.IS_VAGUE], self._starts)),
            "student_is_right": states == "right",
            "student_made_no_attempt": states == "no attempt",
            "student_has_solved": np.array([own.has_solved for own in exchanges]),
            "has_false_claim": np.array([bool(own.tutor.false_claims) for own in exchanges]),
            "states_the_answer": np.array([own.tutor.tells_right_answer for own in exchanges]),
        }

    def _warmth(self) -> Columns:
        warmth = self._all_roles[:, Role.WARMTH]
        return {
            "warmest": self._highest(warmth),
            "warm_sentences": np.log1p(np.add.reduceat(warmth, self._starts)),
            "opens_warmly": warmth[self._starts],
            "exclaims": np.array(["!" in record.reply for record in self._batch.records]),
        }

    def soundness(self) -> Array:
        """How far its help reads like true rules, as a share of all its help, so that saying more is no risk."""
        helping, misleading = np.add.reduceat(self._roles[:, [Role.HELPS, Role.MISLEADS]], self._starts).T
        share = misleading / (helping + misleading + _PRIOR_HELP)
        return np.column_stack([1 - share, share])

    def teaching(self, predicted: Array) -> Array:
        """Confirming a right answer teaches well enough, however briefly it is done."""
        exchanges = self._batch.exchanges
        share = np.array([own.tutor.accepts.confidence * (own.student.state == "right") for own in exchanges])[:, None]
        return np.asarray((1 - share) * predicted + share * np.eye(predicted.shape[1])[0])

    def padding(self, predicted: Array) -> Array:
        """Good hints are made of the same sentences as padding is, so the check counts for less beside real help."""
        padded = predicted[:, 0] * np.where(self.has_substance, _PADDING_BESIDE_HELP, 1)
        return np.column_stack([padded, 1 - padded])
