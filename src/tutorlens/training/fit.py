"""The one trainer: a recipe and records in, a model out."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata

import msgspec
import numpy as np

from tutorlens.core import cache
from tutorlens.core.records import Record
from tutorlens.core.tasks import TUTOR, Tasks
from tutorlens.features.encoders import hub
from tutorlens.fitting.augment import balance_task
from tutorlens.fitting.labels import positions
from tutorlens.fitting.recipe import Recipe, name_and_revision
from tutorlens.graders import registry
from tutorlens.graders.assignment import learn_odds
from tutorlens.graders.manifest import Manifest
from tutorlens.graders.model import Model
from tutorlens.stats.problems import problem_of


def prepared(records: Sequence[Record], recipe: Recipe, max_calls: int | None = None) -> Sequence[Record]:
    """The records to fit and score on, once the work that every fold shares is done."""
    prepare = getattr(registry.for_method(recipe.method).fitting(), "prepare", None)
    found: Sequence[Record] = prepare(records, recipe, max_calls) if prepare else records
    return found


def check(records: Sequence[Record], recipe: Recipe, tasks: Tasks) -> None:
    """Report what would stop a run, before it starts."""
    recipe.require_installed()
    balance_task(recipe, tasks)
    registry.for_method(recipe.method).fitting().check(records, recipe, tasks)
    for model in recipe.contextual.models:
        from tutorlens.fitting import pretrained

        pretrained.fetch(*name_and_revision(model))


def revisions(recipe: Recipe) -> dict[str, str | None]:
    """The commit of each pretrained model that the recipe uses."""
    return {name: hub.locate(name, pin or None, ("config.json",))[1] for name, pin in recipe.pretrained_models()}


def _label_counts(records: Sequence[Record], tasks: Tasks) -> dict[str, list[int]]:
    return {
        task: np.bincount(labels[labels >= 0], minlength=len(tasks[task])).tolist()
        for task, labels in positions(records, tasks).items()
    }


def _tutor_odds(records: Sequence[Record], tutors: Sequence[str]) -> list[float]:
    answering: dict[object, list[str]] = {}
    for record in records:
        if record.tutor:
            answering.setdefault(record.group, []).append(record.tutor)
    return learn_odds(answering.values(), tutors)


@contextmanager
def fitted(records: Sequence[Record], recipe: Recipe, tasks: Tasks) -> Iterator[Model]:
    """A model for the block to use or store. Until that ends well, a stopped run can resume from its checkpoints."""
    # In a fixed order, so that the model depends on the data and not on how a file is sorted.
    records = sorted(records, key=lambda record: repr((record.key[1:], sorted(record.labels.items()))))
    kind = registry.for_method(recipe.method)
    outcome = kind.fitting().fit(records, recipe, tasks)
    manifest = Manifest(
        name=recipe.name,
        checksum=cache.fingerprint(recipe, tasks, [(record.key, record.labels) for record in records]),
        tasks={task: list(labels) for task, labels in tasks.items()},
        rubric=recipe.rubric(tasks).with_own(recipe.tasks),
        offsets=outcome.offsets,
        calibration=outcome.calibration,
        tutor_odds=_tutor_odds(records, tasks[TUTOR]) if TUTOR in tasks else [],
        unknown_below=outcome.unknown_below,
        predictor={"kind": kind.stored_as},
        recipe=msgspec.to_builtins(recipe),
        data=outcome.added_data,
        label_counts=_label_counts(records, tasks),
        libraries={name: metadata.version(name) for name in recipe.libraries()},
        revisions=revisions(recipe),
        problems=sorted({problem_of(record.dialogue) for record in records}),
    )
    yield Model(manifest, outcome.grader)
    for checkpoints in outcome.checkpoints:
        shutil.rmtree(checkpoints, ignore_errors=True)
