"""Fit a model and write its folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tutorlens.core.progress import log
from tutorlens.core.records import Record
from tutorlens.core.tasks import TUTOR
from tutorlens.fitting.labels import tasks_for
from tutorlens.fitting.recipe import Recipe
from tutorlens.formats import datasets
from tutorlens.graders import folder
from tutorlens.graders.manifest import DataSource, Manifest
from tutorlens.stats.signature import data_checksum
from tutorlens.training import card, fit
from tutorlens.training.crossval import cross_validate


def _source(name: str, records: Sequence[Record]) -> DataSource:
    is_mrbench = name in datasets.DATASETS or "mrbench" in Path(name).name.lower()
    return DataSource(name, len(records), data_checksum(records), datasets.MRBENCH_CREDIT if is_mrbench else "")


def train(
    data: Mapping[str, Sequence[Record]], recipe: Recipe, target: Path, command: str, measure: bool = False
) -> Manifest:
    """`data` holds each input's records. With `measure`, cross-validate too, and keep the figures in the model."""
    folder.check_target(target)
    records = [record for part in data.values() for record in part]
    tasks = tasks_for(records, recipe)
    fit.check(records, recipe, tasks)
    measured = None
    if measure:  # first, since it asks more of the data
        tutors = {record.tutor for record in records}
        can_leave_out = len(tutors) > 1 and None not in tutors and bool(tasks.keys() - {TUTOR})
        measured = cross_validate(records, recipe, can_leave_out)[0]
    log.info("fitting %s on %d replies", ", ".join(tasks), len(records))
    with fit.fitted(records, recipe, tasks) as model:
        manifest = model.manifest
        manifest.command = command
        manifest.data = [*(_source(name, part) for name, part in data.items()), *manifest.data]
        manifest.measured = dict(measured or {})
        return folder.save(model, target, card.render)
