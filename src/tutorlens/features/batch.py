"""The boundary of `features`: a batch of records, and its features by name, each computed once."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.records import Record
from tutorlens.features.analysis import Analysis, Dialogues
from tutorlens.features.ngrams import VIEWS, Counts, Endings, endings
from tutorlens.features.signals import SIGNALS, Columns
from tutorlens.reading.facts import Exchange
from tutorlens.reading.replies import ReadReply, ReplyReader

# What a frozen encoder adds: a view that holds the reply's vector, and a set of signals.
ENCODER_VIEW = "encoder"
NEARNESS = "nearness"
# A view that holds the reply's tokens in order, for language models.
LANGUAGE_VIEW = "language"
# Shared, so that a long lesson goes on from one batch to the next.
_READER = ReplyReader()


class Encoder(Protocol):
    def features(self, analysis: Analysis) -> dict[str, Columns]:
        """The columns of ENCODER_VIEW and NEARNESS."""


class Batch:
    def __init__(self, records: Sequence[Record], reader: ReplyReader = _READER) -> None:
        self.records = records
        self._reader = reader
        self._counts: dict[str, Counts] = {}
        self._signals: dict[str, Columns] = {}
        self._encoded: dict[Encoder, dict[str, Columns]] = {}

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def replies(self) -> list[ReadReply]:
        return self._reader.read(self.records)

    @cached_property
    def exchanges(self) -> list[Exchange]:
        return [reply.exchange for reply in self.replies]

    @cached_property
    def dialogues(self) -> Dialogues:
        return Dialogues(self.replies)

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.records, self.replies, self.dialogues)

    @cached_property
    def endings(self) -> Endings:
        return endings(self.analysis)

    def reworded(self, replies: Sequence[str], signals: Mapping[str, Columns]) -> "Batch":
        """A batch of the same dialogues with other replies, and with further sets of signals."""
        batch = Batch([replace(record, reply=reply) for record, reply in zip(self.records, replies, strict=True)])
        batch.replies = self.replies
        batch.dialogues = self.dialogues
        batch._signals |= signals
        return batch

    def counts(self, view: str) -> Counts:
        if view not in self._counts:
            self._counts[view] = VIEWS[view](self.analysis)
        return self._counts[view]

    def columns(self, name: str, encoder: Encoder | None = None) -> Columns:
        """A set of signals, or what `encoder` gives under this name."""
        if encoder and name in (ENCODER_VIEW, NEARNESS):
            if encoder not in self._encoded:
                self._encoded[encoder] = encoder.features(self.analysis)
            return self._encoded[encoder][name]
        if name not in self._signals:
            self._signals[name] = SIGNALS[name](self.analysis)
        return self._signals[name]

    def matrix(self, name: str, encoder: Encoder | None = None) -> Array:
        """The same columns side by side, with a row for each record."""
        return np.array(list(self.columns(name, encoder).values())).T
