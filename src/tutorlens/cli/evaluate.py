"""`evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from tutorlens.cli import options as shared
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.records import RESULT_FORMAT, Grade, Record, Result
from tutorlens.core.tasks import DIMENSIONS, Tasks, graded_tasks
from tutorlens.formats import saved
from tutorlens.formats.earlier import PAGE
from tutorlens.formats.outputs import check_output, is_submission
from tutorlens.formats.predictions import read as read_predictions
from tutorlens.graders.folder import manifest_behind
from tutorlens.graders.manifest import Manifest
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, print_json, warn_of_unscored
from tutorlens.reports.wording import counted
from tutorlens.running import streams
from tutorlens.running.basis import questions_of
from tutorlens.stats.figures import Against, Evaluation
from tutorlens.stats.groups import UNNAMED
from tutorlens.stats.problems import problem_of
from tutorlens.stats.table import tasks_in

_MOST_NAMED = 5


@shared.reads_files
def evaluate(
    flags: shared.InputFlags,
    files: shared.Files,
    model_name: Annotated[
        str | None, Option("--model", metavar="M", help="fast (default), accurate, judge:NAME, or a folder.")
    ] = None,
    predictions: Annotated[
        str | None,
        Option(metavar="P", help="Score these, not a model: results, a labelled table, BEA JSON or its zip."),
    ] = None,
    against: Annotated[str | None, Option(metavar="P", help="Another grader's predictions, for a paired test.")] = None,
    distinct: Annotated[bool, Option("--distinct", help="Identify tutors as `identify --distinct` does.")] = False,
    as_json: shared.Json = False,
    report: shared.Report = None,
    force: shared.Force = False,
    rubric: shared.RubricFile = None,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """How well does a model match the labels?"""
    from tutorlens.reports.evaluations import print_evaluation
    from tutorlens.stats import evaluation, labelled, raters, trust
    from tutorlens.stats.signature import signature

    if predictions and (model_name or distinct):
        raise TutorlensError("--predictions scores results as they were saved. Leave out --model and --distinct.")
    check_output(report, files, PAGE, force)
    model = None if predictions else shared.load_model(model_name or "fast", rubric, max_calls, concurrency)
    known_tasks = model.tasks if model else _tasks_in(str(predictions), rubric)
    reader = flags.reader(known_tasks)
    records = shared.read_all(reader, files)
    read = len(records)
    tutors = {record.tutor for record in records if record.tutor}

    warnings = []
    tasks: Tasks
    if model:
        tasks = model.manifest.tasks
        records = labelled.with_labels(records, tasks)
        with streams.announced(model, records):
            results = streams.predict_all(model, records, distinct, authors=not tutors.isdisjoint(model.tutors))
    else:
        stored = read_predictions(str(predictions), known_tasks, tutors, reader.options)
        tasks = labelled.tasks_of(result for _, result in stored if result.predictions)
        records = labelled.with_labels(records, tasks)
        results, spare = labelled.join(records, stored, str(predictions))
        if spare:
            warnings.append(f"{spare} predictions match no labelled reply, and are left out.")
    if unlabelled := read - len(records):
        warnings.append(f"Left out for having no label: {counted(unlabelled, 'reply')}.")
    grader = _only_grader(results)
    unscored = [result for result in results if isinstance(result, Grade) and result.error]
    warn_of_unscored(len(unscored), unscored[:_MOST_NAMED])
    unanswered = len(unscored) if model else 0
    records = [record for record, result in zip(records, results, strict=True) if result.predictions]
    results = [result for result in results if result.predictions]
    if not results:
        raise TutorlensError("no labelled reply has a grade, so there is nothing to score.")

    trained_on = _trained_on(records, manifest_behind(grader, model.manifest if model else None))
    found = Evaluation(
        format=RESULT_FORMAT,
        grader=grader,
        signature=signature(records, grader=grader),
        **evaluation.evaluate(records, results),  # type: ignore[typeddict-item]  # mypy wants optional keys too
        trained_on=trained_on,
        unscored=len(unscored),
        raters=raters.among(records),
    )
    if trained_on:
        warnings.append(
            f"the model was trained on the problems of {trained_on} of these {len(records)} replies, so these figures "
            "flatter it. Use new data, or `tutorlens crossval`."
        )
    trust.withhold(found)
    found["warnings"] = warnings + found["warnings"]
    if against:
        others = labelled.join(records, read_predictions(against, known_tasks, tutors, reader.options), against)[0]
        found["against"] = Against(grader=_only_grader(others), tasks=evaluation.paired_test(records, results, others))

    if report:
        from tutorlens.reports import pages, rendering

        replies = Replies()
        for record, result in zip(records, results, strict=True):
            replies.add(record.tutor or UNNAMED, record, result)
        questions = questions_of(model.manifest) if model else {}
        run = rendering.Run.of(files, reader.log)
        shared.write_report(
            report, pages.evaluate_page(replies, graded_tasks(tasks), questions, found, run), unanswered
        )
    for warning in found["warnings"]:
        note(f"warning: {warning}")
    if as_json:
        print_json(found)
    else:
        print_evaluation(found)
    shared.finish_asking(unanswered)


def _tasks_in(predictions: str, rubric: Path | None) -> Tasks:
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
