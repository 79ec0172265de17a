"""`evaluate`."""

from collections.abc import Sequence
from typing import Annotated

from typer import Option

from tutorlens.cli import options as shared
from tutorlens.core.atomic import write_bytes
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.records import RESULT_FORMAT, Record, Result
from tutorlens.core.tasks import graded_tasks
from tutorlens.formats import saved
from tutorlens.formats.outputs import PAGES, check_output
from tutorlens.graders.folder import load, manifest_behind
from tutorlens.graders.manifest import Manifest
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, print_json
from tutorlens.running.streams import predict_all
from tutorlens.stats.figures import Against, Evaluation
from tutorlens.stats.groups import UNNAMED
from tutorlens.stats.problems import problem_of


@shared.reads_files
def evaluate(
    flags: shared.InputFlags,
    files: shared.Files,
    model_name: Annotated[
        str | None, Option("--model", metavar="M", help="fast (default), accurate, or a folder.")
    ] = None,
    predictions: Annotated[str | None, Option(metavar="P", help="Score saved results, not a model.")] = None,
    against: Annotated[
        str | None, Option(metavar="P", help="Another grader's saved results, for a paired test.")
    ] = None,
    distinct: Annotated[bool, Option("--distinct", help="Identify tutors as `identify --distinct` does.")] = False,
    as_json: shared.Json = False,
    report: shared.Report = None,
) -> None:
    """How well does a model match the labels?"""
    from tutorlens.reports.evaluations import print_evaluation
    from tutorlens.stats import evaluation, labelled
    from tutorlens.stats.signature import signature

    if predictions and (model_name or distinct):
        raise TutorlensError("--predictions scores results as they were saved. Leave out --model and --distinct.")
    check_output(report, files, PAGES)
    model = None if predictions else load(model_name or "fast")
    stored = list(saved.read([predictions])) if predictions else []
    tasks = model.manifest.tasks if model else labelled.tasks_of(result for _, result in stored)
    reader = flags.reader(graded_tasks(tasks))
    records = labelled.with_labels(shared.read_all(reader, files), tasks)

    warnings = []
    if model:
        knows_an_author = any(record.tutor in model.tutors for record in records)
        results = predict_all(model, records, distinct, authors=knows_an_author)
    else:
        results, spare = labelled.join(records, stored, str(predictions))
        if spare:
            warnings.append(f"{spare} predictions match no labelled reply, and are left out.")
    grader = _only_grader(results)
    trained_on = _trained_on(records, manifest_behind(grader, model.manifest if model else None))
    if trained_on:
        warnings.append(
            f"the model was trained on the problems of {trained_on} of these {len(records)} replies, so these figures "
            "flatter it. Use new data, or `tutorlens crossval`."
        )
    found = Evaluation(
        format=RESULT_FORMAT,
        grader=grader,
        signature=signature(records, grader=grader),
        **evaluation.evaluate(records, results),  # type: ignore[typeddict-item]  # mypy wants optional keys too
        trained_on=trained_on,
    )
    found["warnings"] = warnings + found["warnings"]
    if against:
        others = labelled.join(records, saved.read([against]), against)[0]
        found["against"] = Against(grader=_only_grader(others), tasks=evaluation.paired_test(records, results, others))

    if report:
        from tutorlens.reports import pages

        replies = Replies()
        for record, result in zip(records, results, strict=True):
            replies.add(record.tutor or UNNAMED, record, result)
        write_bytes(report, pages.evaluate_page(replies, graded_tasks(tasks), found, reader.log.skipped))
    for warning in found["warnings"]:
        note(f"warning: {warning}")
    if as_json:
        print_json(found)
    else:
        print_evaluation(found)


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
