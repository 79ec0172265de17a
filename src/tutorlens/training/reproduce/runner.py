"""Fit each experiment's model and save its predictions. Finished experiments are not run again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast

import msgspec

from tutorlens.core import cache
from tutorlens.core.atomic import write_bytes
from tutorlens.core.errors import UnavailableError
from tutorlens.core.progress import log
from tutorlens.core.records import Record, Result
from tutorlens.core.tasks import TUTOR
from tutorlens.fitting import folds
from tutorlens.fitting.labels import tasks_for
from tutorlens.fitting.recipe import Recipe
from tutorlens.formats import results as writers
from tutorlens.formats import saved
from tutorlens.graders.finetuned.settings import Settings as Finetuning
from tutorlens.graders.model import Model
from tutorlens.stats.labelled import join
from tutorlens.training import fit
from tutorlens.training.reproduce.paper import Experiment

if TYPE_CHECKING:
    from tutorlens.graders.finetuned.ensemble import Ensemble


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
    return Run(experiment, recipe, *folds.hold_out_a_fifth(records, recipe.seed, experiment.split))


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


def _predict(run: Run, model: Model) -> list[Result]:
    if isinstance(run.recipe, Finetuning):
        ensemble = cast("Ensemble", model.predictor)
        if run.experiment.members != "all":
            ensemble = ensemble.only_first() if run.experiment.members == "first" else ensemble.only_best()
        model = Model(model.manifest, ensemble)
        run.curve = ensemble.members[0].curve
    if run.experiment.task == TUTOR:
        return model.identify(run.scored, distinct=run.experiment.assigned, unknown=False)
    return list(model.grade(run.scored))


def execute(runs: Sequence[Run], folder: Path) -> None:
    """Runs with one fingerprint: they differ only in how the fitted model is used."""
    first = runs[0]
    log.info("fitting: %s", "; ".join(run.experiment.name for run in runs))
    with fit.fitted(first.training, first.recipe, tasks_for(first.training, first.recipe)) as model:
        for run in runs:
            run.results = _predict(run, model)
            note = _note(run, folder)
            note.unlink(missing_ok=True)
            writers.write(run.results, folder / run.predictions)
            write_bytes(note, msgspec.json.encode({"fingerprint": run.fingerprint, "curve": run.curve}))
