"""A batch of records with its features, each computed once. Training and inference both go through it."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from tutorlens.maths.reading import Reading
from tutorlens.models import signals
from tutorlens.models.ngrams import VIEWS, Array, Counts
from tutorlens.records import Caution, Record

if TYPE_CHECKING:
    from tutorlens.models.encoder import Encoder

_SIGNALS = {"relation": signals.relation, "writing": signals.writing}


class Batch:
    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.encoder: Encoder | None = None
        # What a predictor has to say about single rows, by position.
        self.cautions: dict[int, list[Caution]] = {}
        self._counts: dict[str, Counts] = {}
        self._dense: dict[str, Array] = {}

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.records)

    def counts(self, view: str) -> Counts:
        if view not in self._counts:
            self._counts[view] = VIEWS[view](self.reading)
        return self._counts[view]

    def dense(self, name: str) -> Array:
        if name not in self._dense:
            if name in _SIGNALS or self.encoder is None:
                self._dense[name] = _SIGNALS[name](self.reading)
            else:
                self._dense |= self.encoder.features(self)
        return self._dense[name]


class Predictor(Protocol):
    """What every method of fitting yields."""

    def predict(self, batch: Batch, tasks: Collection[str]) -> dict[str, Array]:
        """Probabilities for at least these tasks, a row for each record."""

    def export(self, folder: Path) -> dict[str, Any]:
        """Write the weights, and return what the manifest must hold to load them."""
