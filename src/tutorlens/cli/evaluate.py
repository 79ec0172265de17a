"""`evaluate`."""

from typing import Annotated

from typer import Option

from tutorlens.cli import options as shared
from tutorlens.core.errors import TutorlensError
from tutorlens.core.tasks import graded_tasks
from tutorlens.formats.earlier import PAGE
from tutorlens.formats.outputs import check_output
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, print_json, warn_of_unscored
from tutorlens.running.basis import questions_of
from tutorlens.stats.groups import UNNAMED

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
    from tutorlens.running import evaluating

    if predictions and (model_name or distinct):
        raise TutorlensError("--predictions scores results as they were saved. Leave out --model and --distinct.")
    check_output(report, files, PAGE, force)
    model = None if predictions else shared.load_model(model_name or "fast", rubric, max_calls, concurrency)
    reader = flags.reader(model.tasks if model else evaluating.tasks_predicted(str(predictions), rubric))
    given = shared.read_all(reader, files)
    found, tasks, records, results, unscored = evaluating.evaluate(
        given, model or str(predictions), reader.options, against, distinct
    )
    warn_of_unscored(len(unscored), unscored[:_MOST_NAMED])
    unanswered = len(unscored) if model else 0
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
