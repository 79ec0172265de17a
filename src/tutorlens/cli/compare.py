"""`compare`."""

from typing import Annotated

from typer import Argument, Exit, Option

from tutorlens.cli import options as shared
from tutorlens.core.atomic import write_bytes
from tutorlens.core.errors import TutorlensError
from tutorlens.formats.outputs import PAGES, check_output
from tutorlens.graders.folder import load, manifest_behind
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, print_json, warn_of
from tutorlens.stats import gates
from tutorlens.stats.table import NOT_ENGLISH, SCORE, GradeTable


@shared.reads_files
def compare(
    flags: shared.InputFlags,
    files: Annotated[list[str] | None, Argument(metavar="FILE", help="Replies or saved results.")] = None,
    baseline: Annotated[str | None, Option(metavar="TUTOR", help="Leave out both names to compare two files.")] = None,
    candidate: Annotated[str | None, Option(metavar="TUTOR", help="The new tutor.")] = None,
    model_name: shared.ModelName = "fast",
    fail_if_worse: Annotated[bool, Option("--fail-if-worse", help="Exit 1 unless a real drop is ruled out.")] = False,
    margin: Annotated[float, Option(help="The largest drop that the gate accepts.")] = 0.05,
    as_json: shared.Json = False,
    report: shared.Report = None,
    by: shared.By = None,
) -> None:
    """Is the new tutor better?"""
    from tutorlens.reports.comparisons import print_comparison, why_failed
    from tutorlens.running.sides import Sides
    from tutorlens.stats import comparison

    if not 0 <= margin < 1:
        raise TutorlensError("--margin is a share of replies. Give a number from 0 to below 1, such as 0.05.")
    sides = Sides(files or [], baseline, candidate, by)
    model = load(model_name)
    reader = flags.reader(model.tasks)
    check_output(report, sides.files, PAGES)

    table = GradeTable()
    replies = Replies()
    for name, record, grade in sides.grades(model, reader):
        table.add(name, grade)
        if report:
            replies.add(name, record, grade)
    shared.finish_reading(reader, found=True, gated=fail_if_worse)

    manifest = manifest_behind(table.grader, model.manifest)
    grader_error = manifest.difference_error if manifest else {}
    found = comparison.compare(table, sides.baseline, sides.candidate, grader_error, reader.log.skipped)
    warn_of({NOT_ENGLISH: foreign} if (foreign := table.warnings[NOT_ENGLISH]) else {}, table.unscored)
    if SCORE not in grader_error:
        note(f"warning: the error of {table.grader} is unknown. Give it as --model, trained with --measure.")
    if left_out := found["counts"]["left_out"]:
        note(f"warning: {left_out:,} replies to histories that only one side answered are not in the comparison.")
    if fail_if_worse:
        gates.check_scored(table)
        found["gate"] = gate = gates.no_drop(found, margin)
        if gate["passed"]:
            gates.check_language(table)

    if report:
        from tutorlens.reports import pages

        write_bytes(report, pages.compare_page(replies, table.tasks, found))
    if as_json:
        print_json(found)
    else:
        print_comparison(found)
    if found["gate"] and not found["gate"]["passed"]:
        note(f"gate failed: {why_failed(found['gate'])}")
        raise Exit(1)
