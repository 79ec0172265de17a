"""`compare`."""

from typing import Annotated

from typer import Argument, Exit, Option

from tutorlens.cli import options as shared
from tutorlens.core.errors import TutorlensError
from tutorlens.formats.earlier import PAGE
from tutorlens.formats.outputs import check_output
from tutorlens.graders.protocol import Remote
from tutorlens.reports import labels, verdicts
from tutorlens.reports.comparisons import print_comparison
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, print_gate, print_json, warn_of, warn_of_unscored
from tutorlens.running.basis import basis_of, read_sample, tasks_behind
from tutorlens.running.sides import Sides
from tutorlens.stats import comparison, gates
from tutorlens.stats.figures import Comparison
from tutorlens.stats.table import NOT_ENGLISH, GradeTable


@shared.reads_files
def compare(
    flags: shared.InputFlags,
    files: Annotated[list[str] | None, Argument(metavar="FILE", help="Replies or saved results.")] = None,
    baseline: Annotated[str | None, Option(metavar="TUTOR", help="Leave out both names to compare two files.")] = None,
    candidate: Annotated[str | None, Option(metavar="TUTOR", help="The new tutor.")] = None,
    model_name: shared.ModelName = "fast",
    fail_if_worse: Annotated[bool, Option("--fail-if-worse", help="Exit 1 unless a real drop is ruled out.")] = False,
    margin: Annotated[float, Option(help="The largest drop that the gate accepts.")] = gates.MARGIN,
    as_json: shared.Json = False,
    report: shared.Report = None,
    force: shared.Force = False,
    by: Annotated[str | None, Option(metavar="COLUMN", help="The names are values of this column.")] = None,
    label_files: shared.LabelFiles = None,
    rubric: shared.RubricFile = None,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """Is the new tutor better?"""
    if not 0 <= margin < 1:
        raise TutorlensError("--margin is a share of replies. Give a number from 0 to below 1, such as 0.05.")
    sides = Sides(files or [], baseline, candidate, by)
    model = shared.load_model(model_name, rubric, max_calls, concurrency)
    reader = flags.reader(model.tasks)
    check_output(report, [*flags.inputs(sides.files), *(label_files or ())], PAGE, force)
    sample = None
    if label_files:
        sample = read_sample(label_files, sides.files, reader.options, *tasks_behind(sides.saved, model.manifest))

    table = GradeTable(sample=sample)
    replies = Replies()
    for name, record, grade in sides.grades(model, reader):
        table.add(name, grade)
        if report:
            replies.add(name, record, grade)
    shared.finish_reading(reader, found=True, gated=fail_if_worse)
    warn_of_unscored(table.unscored, table.first_unscored)
    unanswered = table.unscored if isinstance(model.predictor, Remote) else 0

    basis = basis_of(table, model.manifest)
    found = comparison.compare(table, sides.baseline, sides.candidate, basis, margin, reader.log.gaps)
    _warn(found, table)
    if fail_if_worse:
        if found["obstacles"]:
            raise gates.refusal(found["obstacles"][0])
        found["gate"] = found["gate_preview"]

    if report:
        from tutorlens.reports import pages

        run = pages.Run.of(sides.files, reader.log, by)
        shared.write_report(report, pages.compare_page(replies, table, found, basis, run), unanswered)
    if as_json:
        print_json(found)
    else:
        print_comparison(found, basis)
    if found["gate"]:
        print_gate(verdicts.gate_line(found["gate"]), beside_tables=not as_json)
        if not found["gate"]["passed"]:
            raise Exit(1)
    shared.finish_asking(unanswered)


def _warn(found: Comparison, table: GradeTable) -> None:
    warn_of({NOT_ENGLISH: foreign} if (foreign := table.warnings[NOT_ENGLISH]) else {})
    for line in [*verdicts.doubts(found), *(labels.warnings(found["labels"]) if found["labels"] else ())]:
        note(f"warning: {line}")
