"""The examples that a two-stage classifier learns from, and what fits one to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.labels import is_model_labelled, probabilities
from tutorlens.core.records import Record
from tutorlens.core.tasks import Tasks
from tutorlens.features.batch import NEARNESS, Batch
from tutorlens.fitting import folds
from tutorlens.fitting.labels import class_weights, positions
from tutorlens.graders.two_stage import network
from tutorlens.graders.two_stage.classifier import Classifier
from tutorlens.graders.two_stage.focus import ROLE_SIGNALS, Focus
from tutorlens.graders.two_stage.roles import RoleModel
from tutorlens.graders.two_stage.settings import Settings
from tutorlens.graders.two_stage.stages import TrainingSet, fit_classifier
from tutorlens.reading.replies import ReplyReader

if TYPE_CHECKING:
    from tutorlens.features.encoders.frozen import FrozenEncoder


class Example(NamedTuple):
    record: Record
    # Examples of one problem share a fold.
    problem: str
    weight: float = 1.0
    # Whether calibration may rely on it.
    trusted: bool = False
    # Whether the recipe added it to the user's rows.
    is_added: bool = True
    # Whether the heads learn from it, or only the network.
    for_heads: bool = True

    def changed(self, **fields: Any) -> "Example":
        """With these fields of its record replaced."""
        return self._replace(record=replace(self.record, **fields))


class Design(NamedTuple):
    """What a classifier reads, and how it is fitted."""

    views: Mapping[str, float]
    signals: Sequence[str]
    shape: network.Shape
    folds: int
    tutor_effects: float = 0.0
    # Whether it reads replies cut down to their key sentences, if the roles of sentences are known.
    focused: bool = False


# Every fold meets the same replies.
_READER = ReplyReader(remembers=True)


def _tutor_columns(records: Sequence[Record], scale: float) -> Array:
    """Who wrote each reply, centred, so that zeros stand for an average tutor.

    A model's labels are there to teach a new tutor's level, so that level is not set aside.
    """
    writers = np.array(["" if is_model_labelled(record) else record.tutor or "" for record in records])
    is_named = writers != ""
    if not scale or not is_named.any():
        return np.zeros((len(records), 0))
    columns = writers[:, None] == np.unique(writers[is_named])
    return np.asarray(scale * (columns - columns[is_named].mean(axis=0)) * is_named[:, None])


def _soft_labels(examples: Sequence[Example], task: str, labels: Sequence[str]) -> dict[int, list[float]]:
    """Of the user's own rows: a copy that the recipe made may have other labels than its columns say."""
    given = {row: own.record for row, own in enumerate(examples) if not own.is_added and task in own.record.labels}
    return {row: shares for row, record in given.items() if (shares := probabilities(record, task, labels))}


@dataclass
class Learner:
    recipe: Settings
    encoder: "FrozenEncoder | None"
    # The task whose classes are weighed, if any.
    weighed_task: str | None
    roles: RoleModel | None

    @property
    def relation_signals(self) -> list[str]:
        return ["relation", NEARNESS] if self.encoder else ["relation"]

    @property
    def focused_signals(self) -> list[str]:
        return [*self.relation_signals, ROLE_SIGNALS] if self.roles else self.relation_signals

    def batch(self, examples: Sequence[Example], focused: bool) -> Batch:
        whole = Batch([example.record for example in examples], _READER)
        return Focus(self.roles, whole, self.encoder).batch() if focused and self.roles else whole

    def fit(
        self, examples: Sequence[Example], tasks: Tasks, design: Design, batch: Batch | None = None
    ) -> tuple[Classifier, dict[str, Array]]:
        """The classifier, and each task's label offset. `batch` is that of the examples, if it is at hand."""
        records = [example.record for example in examples]
        labels = positions(records, tasks)
        weights = np.array([example.weight for example in examples])
        if self.weighed_task and self.weighed_task in tasks:
            given = labels[self.weighed_task]
            weights *= np.where(given >= 0, class_weights(given, len(tasks[self.weighed_task]))[given], 1)
        rows = TrainingSet(
            batch or self.batch(examples, design.focused),
            self.encoder,
            tasks,
            labels,
            folds=folds.deal([example.problem for example in examples], design.folds, self.recipe.seed),
            weights=weights,
            trusted=np.array([example.trusted for example in examples]),
            is_added=np.array([example.is_added for example in examples]),
            for_heads=np.array([example.for_heads for example in examples]),
            nuisance=_tutor_columns(records, design.tutor_effects),
            soft_labels={task: _soft_labels(examples, task, own) for task, own in tasks.items()},
        )
        classifier, offsets = fit_classifier(rows, design.views, design.signals, design.shape, self.recipe.seed)
        classifier.focused = design.focused and self.roles is not None
        return classifier, offsets
