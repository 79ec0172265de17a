"""Score a paper's runs."""

from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np

from tutorlens.core.errors import UnavailableError
from tutorlens.core.records import Record
from tutorlens.graders.finetuned.settings import Settings as Finetuning
from tutorlens.stats import bootstrap, estimates
from tutorlens.stats.evaluation import evaluate, f1_difference
from tutorlens.stats.labelled import LabelledTask, tasks_of
from tutorlens.stats.problems import problem_groups
from tutorlens.training import fit
from tutorlens.training.reproduce.figures import ContrastFigures, RowFigures, TutorCounts
from tutorlens.training.reproduce.paper import Contrast, Counts, Paper
from tutorlens.training.reproduce.runner import Run

_PUBLISHED_MEASURES = ("macro_f1", "accuracy", "training_accuracy")


def _labelled(run: Run) -> LabelledTask:
    task = run.experiment.task
    results = run.results or []
    return LabelledTask(task, tasks_of(results)[task], run.scored, results)


def _revisions(run: Run) -> dict[str, str | None]:
    """A finished row may be resumed where its models are no longer at hand."""
    try:
        return fit.revisions(run.recipe)
    except UnavailableError:
        return {name: pinned or None for name, pinned in run.recipe.pretrained_models()}


def row(run: Run, paper: Paper) -> RowFigures:
    experiment = run.experiment
    encoder = run.recipe.encoder if isinstance(run.recipe, Finetuning) else None
    figures = RowFigures(
        name=experiment.name,
        task=experiment.task,
        split=experiment.split,
        status="not run",
        macro_f1=None,
        macro_f1_interval=None,
        accuracy=None,
        training_accuracy=None,
        predictions=None,
        published=dict(zip(_PUBLISHED_MEASURES, experiment.published, strict=False)),
        encoder=encoder,
        paper_encoder=paper.presets["paper"].encoders[experiment.encoder] if encoder else None,
        revisions={} if run.results is None else _revisions(run),
        recipe=msgspec.to_builtins(run.recipe),
    )
    if run.results is None:
        figures["reason"] = run.not_run
        return figures
    figures |= {"status": "no labels", "predictions": run.predictions, "replies": len(run.scored), "curve": run.curve}
    if run.curve:
        figures["training_accuracy"] = max(run.curve, key=lambda point: point["macro_f1"])["training_accuracy"]
    if len(_labelled(run).rows):
        found = evaluate(run.scored, run.results)["tasks"][experiment.task]
        figures["status"] = "done"
        figures["macro_f1"] = found["macro_f1"]
        figures["macro_f1_interval"] = found["macro_f1_interval"]
        figures["accuracy"] = found["accuracy"]
        figures["recall"] = {label: (own["recall"], own["support"]) for label, own in found["classes"].items()}
    return figures


def contrast(asked: Contrast, first: Run, second: Run) -> ContrastFigures:
    """The difference in macro-F1. Both runs see the same resamples of problems, so shared rows are paired."""
    problems = estimates.numbered(problem_groups([*first.scored, *second.scored]))
    matrices = []
    for run, own in zip((first, second), np.split(problems, [len(first.scored)]), strict=True):
        matrices.append(_labelled(run).matrices(np.append(own, problems.max())))
    difference, interval = bootstrap.summary(f1_difference(*matrices))
    return ContrastFigures(question=asked.question, rows=asked.rows, difference=difference, interval=interval)


def counts(published: Counts, records: Sequence[Record], test: Sequence[Record]) -> list[TutorCounts]:
    trained = Counter(record.tutor for record in records)
    tested = Counter(record.tutor for record in test)
    return [
        TutorCounts(
            tutor=tutor,
            train=trained[tutor],
            published_train=count,
            test=tested.get(tutor),
            published_test=published.published_test[tutor],
        )
        for tutor, count in published.published.items()
    ]
