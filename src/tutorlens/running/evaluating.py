"""Score a model, or saved predictions, against labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.records import RESULT_FORMAT, Grade, Record, Result
from tutorlens.core.tasks import DIMENSIONS, Tasks
from tutorlens.formats import saved
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.outputs import is_submission
from tutorlens.formats.predictions import read as read_predictions
from tutorlens.graders.folder import manifest_behind
from tutorlens.graders.manifest import Manifest
from tutorlens.graders.model import Model
from tutorlens.running import streams
from tutorlens.stats import evaluation, labelled, raters, trust
from tutorlens.stats.figures import Against, Evaluation
from tutorlens.stats.problems import problem_of
from tutorlens.stats.signature import signature
from tutorlens.stats.table import tasks_in


class Scored(NamedTuple):
    figures: Evaluation
    tasks: Tasks
    # Those with a label and a prediction.
    records: list[Record]
    results: list[Result]
    unscored: list[Grade]


def evaluate(
    given: Sequence[Record], grader: Model | str, options: ReadOptions, against: str | None, distinct: bool
) -> Scored:
    """`grader` is a model, or the path of predictions. `options` are those that the records were read with."""
    tutors = {record.tutor for record in given if record.tutor}
    model = grader if isinstance(grader, Model) else None
    warnings = []
    tasks: Tasks
    if model:
        tasks = model.manifest.tasks
        records = labelled.with_labels(given, tasks)
        with streams.announced(model, records):
            results = streams.predict_all(model, records, distinct, authors=not tutors.isdisjoint(model.tutors))
    else:
        stored = read_predictions(str(grader), options.tasks, tutors, options)
        tasks = labelled.tasks_of(result for _, result in stored if result.predictions)
        records = labelled.with_labels(given, tasks)
        results, spare = labelled.join(records, stored, str(grader))
        if spare:
            warnings.append(f"{spare} predictions match no labelled reply, and are left out.")
    if unlabelled := len(given) - len(records):
        warnings.append(f"Left out for having no label: {unlabelled:,} {'reply' if unlabelled == 1 else 'replies'}.")
    name = _only_grader(results)
    unscored = [result for result in results if isinstance(result, Grade) and result.error]
    records = [record for record, result in zip(records, results, strict=True) if result.predictions]
    results = [result for result in results if result.predictions]
    if not results:
        cause = f" The first failed with: {unscored[0].error}" if unscored else ""
        raise TutorlensError(f"no labelled reply has a grade, so there is nothing to score.{cause}")

    trained_on = _trained_on(records, manifest_behind(name, model.manifest if model else None))
    found = Evaluation(
        format=RESULT_FORMAT,
        grader=name,
        signature=signature(records, grader=name),
        **evaluation.evaluate(records, results),  # type: ignore[typeddict-item]  # mypy wants optional keys too
        trained_on=trained_on,
        unscored=len(unscored),
        raters=raters.among(records),
    )
    if model and model.manifest.revisions:
        found["revisions"] = model.manifest.revisions
    if trained_on:
        warnings.append(
            f"the model was trained on the problems of {trained_on} of these {len(records)} replies, so these figures "
            "flatter it. Use new data, or `tutorlens crossval`."
        )
    trust.withhold(found)
    found["warnings"] = warnings + found["warnings"]
    if against:
        others = labelled.join(records, read_predictions(against, options.tasks, tutors, options), against)[0]
        found["against"] = Against(grader=_only_grader(others), tasks=evaluation.paired_test(records, results, others))
    return Scored(found, tasks, records, results, unscored)


def tasks_predicted(predictions: str, rubric: Path | None) -> Tasks:
    """Saved results name their own tasks. Any other file's own tasks are declared by a rubric."""
    from tutorlens.fitting.own_tasks import read_rubric

    if not is_submission(predictions) and saved.are_results(predictions):
        first = next((result for _, result in saved.read([predictions]) if result.predictions), None)
        return tasks_in(first) if first else DIMENSIONS
    return DIMENSIONS | {name: task.names for name, task in (read_rubric(rubric) if rubric else {}).items()}


def _only_grader(results: Sequence[Result]) -> str:
    graders = sorted({result.grader for result in results})
    if len(graders) > 1:
        raise TutorlensError(
            f"the results mix graders ({listing(graders)}). Score one, and give the other as --against."
        )
    return graders[0]


def _trained_on(records: Sequence[Record], manifest: Manifest | None) -> int | None:
    """None if the grader of saved results isn't at hand."""
    if manifest is None:
        return None
    problems = set(manifest.problems)
    return sum(problem_of(record.dialogue) in problems for record in records)
