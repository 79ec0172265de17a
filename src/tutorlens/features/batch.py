"""The boundary of `features`: a batch of records, and its features by name, each computed once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.records import Record
from tutorlens.features.analysis import Analysis
from tutorlens.features.ngrams import VIEWS, Counts
from tutorlens.features.signals import SIGNALS, Columns

# What a frozen encoder adds: a view that holds the reply's vector, and a set of signals.
ENCODER_VIEW = "encoder"
NEARNESS = "nearness"


class Encoder(Protocol):
    def features(self, analysis: Analysis) -> dict[str, Columns]:
        """The columns of ENCODER_VIEW and NEARNESS."""


class Batch:
    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self._counts: dict[str, Counts] = {}
        self._signals: dict[str, Columns] = {}
        self._encoded: dict[Encoder, dict[str, Columns]] = {}

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.records)

    def counts(self, view: str) -> Counts:
        if view not in self._counts:
            self._counts[view] = VIEWS[view](self.analysis)
        return self._counts[view]

    def columns(self, name: str, encoder: Encoder | None = None) -> Columns:
        """A set of signals, or what `encoder` gives under this name."""
        if encoder and name not in SIGNALS:
            if encoder not in self._encoded:
                self._encoded[encoder] = encoder.features(self.analysis)
            return self._encoded[encoder][name]
        if name not in self._signals:
            self._signals[name] = SIGNALS[name](self.analysis)
        return self._signals[name]

    def matrix(self, name: str, encoder: Encoder | None = None) -> Array:
        """The same columns side by side, with a row for each record."""
        return np.array(list(self.columns(name, encoder).values())).T
