"""Fit each experiment's model and save its predictions. Finished experiments are not run again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from tutorlens.analysis.evaluation import join
from tutorlens.atomic import write_bytes
from tutorlens.errors import UnavailableError
from tutorlens.formats import results as writers
from tutorlens.formats import saved
from tutorlens.models.model import Model
from tutorlens.records import Record, Result
from tutorlens.tasks import TUTOR
from tutorlens.training import cache, fit, folds
from tutorlens.training.labels import tasks_for
from tutorlens.training.progress import log
from tutorlens.training.recipe import Recipe
from tutorlens.training.reproduce.paper import Experiment

_HELD_OUT_FOLDS = 5  # an 80/20 split


@dataclass
class Run:
    experiment: Experiment
    recipe: Recipe
    training: list[Record]
    scored: list[Record]
    results: list[Result] | None = None
    curve: list[dict[str, float]] | None = None
    not_run: str = ""

    @property
    def predictions(self) -> str:
        return f"predictions/{self.experiment.slug}.jsonl"

    @property
    def fingerprint(self) -> str:
        """The same for runs that can share one fit."""
        rows = [(record.key, record.labels) for record in self.training], [record.key for record in self.scored]
        return cache.fingerprint(self.recipe, rows)


def plan(experiment: Experiment, recipe: Recipe, records: list[Record], test: list[Record]) -> Run:
    if experiment.split == "test":
        return Run(experiment, recipe, records, test)
    training, held_out = next(
        folds.splits(records, folds.assign(records, _HELD_OUT_FOLDS, recipe.seed, experiment.split))
    )
    return Run(experiment, recipe, training, [records[index] for index in held_out])


def _note(run: Run, folder: Path) -> Path:
    return (folder / run.predictions).with_suffix(".run")


def restore(run: Run, folder: Path) -> None:
    note, path = _note(run, folder), folder / run.predictions
    if note.exists() and path.exists():
        stored = msgspec.json.decode(note.read_bytes())
        if stored["fingerprint"] == run.fingerprint:
            run.results, run.curve = join(run.scored, saved.read([path]), str(path))[0], stored["curve"]


def check(run: Run) -> None:
    try:
        fit.check(run.training, run.recipe, tasks_for(run.training, run.recipe))
    except UnavailableError as error:
        run.not_run = str(error)
        log.warning("%s: not run: %s", run.experiment.name, error)


def execute(runs: Sequence[Run], folder: Path) -> None:
    """Runs with one fingerprint: they differ only in how the fitted model is used."""
    first = runs[0]
    log.info("fitting: %s", "; ".join(run.experiment.name for run in runs))
    model = fit.fit(first.training, first.recipe, tasks_for(first.training, first.recipe))
    for run in runs:
        predictor: Any = model.predictor
        if run.experiment.members != "all":
            predictor = predictor.only_first() if run.experiment.members == "first" else predictor.only_best()
        used = Model(model.manifest, predictor)
        if run.experiment.task == TUTOR:
            run.results = used.identify(run.scored, distinct=run.experiment.assigned, unknown=False)
        else:
            run.results = list(used.grade(run.scored))
        run.curve = predictor.members[0].curve if run.recipe.method == "finetune" else None
        _note(run, folder).unlink(missing_ok=True)
        writers.write(run.results, folder / run.predictions)
        write_bytes(_note(run, folder), msgspec.json.encode({"fingerprint": run.fingerprint, "curve": run.curve}))
    fit.discard_checkpoints(model)
