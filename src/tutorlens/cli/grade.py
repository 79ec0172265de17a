"""`grade`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Annotated

from typer import Argument, Exit, Option

from tutorlens.cli import options as shared
from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Grade, Record
from tutorlens.formats import earlier, outputs, saved
from tutorlens.formats import results as writers
from tutorlens.formats.reader import Reader
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Remote
from tutorlens.reports import labels, verdicts
from tutorlens.reports.grades import print_incidents, print_worst
from tutorlens.reports.rates import print_rates
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, print_gate, warn_of, warn_of_unscored
from tutorlens.running import streams, workers
from tutorlens.running.basis import basis_of, read_sample, tasks_behind
from tutorlens.stats import gates
from tutorlens.stats.groups import Grouping
from tutorlens.stats.standings import standings
from tutorlens.stats.table import INCIDENT_RATE, GradeTable

_SHOWN_WORST = 5
_EXACT_UP_TO = 20_000


@shared.reads_files
def grade(
    flags: shared.InputFlags,
    files: Annotated[
        list[str], Argument(metavar="FILE", help="Replies or saved results: files, folders, - or mrbench.")
    ],
    output: shared.Output = None,
    model_name: shared.ModelName = "fast",
    report: shared.Report = None,
    force: shared.Force = False,
    require: Annotated[
        list[str] | None,
        Option(metavar="TEST", help="Exit 1 unless every tutor meets it: 'score>=0.7', 'incidents<=0'."),
    ] = None,
    by: shared.By = None,
    processes: shared.Processes = None,
    engine: shared.Engine = "local",
    address: shared.Address = None,
    worst: Annotated[
        int | None, Option(metavar="N", min=0, help="List this many of the worst replies, incidents first.")
    ] = None,
    label_files: shared.LabelFiles = None,
    rubric: shared.RubricFile = None,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """How well does each reply teach?"""
    model = shared.load_model(model_name, rubric, max_calls, concurrency)
    reader = flags.reader(model.tasks)
    summaries = {"--report": report, "--require": require, "--by": by, "--worst": worst, "--labels": label_files}
    is_summarised = any(summaries.values())
    if shared.is_for_ray(engine, address, output, summaries):
        if isinstance(model.predictor, Remote):
            raise TutorlensError("a judge waits for its server, so Ray can't speed it up. Raise --concurrency instead.")
        shared.run_on_ray(files, str(output), model_name, reader, address, force)
        return
    inputs = [*flags.inputs(files), *(label_files or ())]
    outputs.check_output(output, inputs, earlier.GRADES, force)
    outputs.check_output(report, inputs, earlier.PAGE, force)
    are_saved = shared.are_all(files, saved.are_results, "saved results", "replies")
    tasks, rubric_used = tasks_behind(files if are_saved else [], model.manifest)
    requirements = [gates.Requirement.parse(text, tasks) for text in require or ()]
    processes = processes or workers.default_count()
    if output and writers.is_jsonl(output) and not (is_summarised or are_saved or isinstance(model.predictor, Remote)):
        _write_lines(model, reader, files, output, processes)
        return

    sample = read_sample(label_files or [], files, reader.options, tasks, rubric_used)
    table = GradeTable(None if report else _EXACT_UP_TO, _SHOWN_WORST if worst is None else worst, sample)
    grouping = Grouping(by or ())
    replies = Replies()
    scored = 0

    def add(record: Record | None, result: Grade) -> None:
        nonlocal scored
        scored += not result.error
        name = grouping.name(result)
        table.add(name, result)
        if report:
            replies.add(name, record, result)

    with ExitStack() as stack:
        stack.enter_context(outputs.saving(_grades(model, reader, files, are_saved, processes), output, add))
        shared.finish_reading(reader, found=table.first is not None, gated=bool(requirements))
        assert table.first
        grouping.check(table.first)
        warn_of_unscored(table.unscored, table.first_unscored)
        unanswered = 0 if are_saved else table.unscored
        earlier.keep_fuller(output, scored, unanswered)
        if table.unscored:  # their errors are worth keeping, whatever follows
            stack.close()
        basis = basis_of(table, model.manifest)
        checks = [check for requirement in requirements for check in requirement.checks(table)]
        if (
            checks
            and all(check.is_met for check in checks)
            and (cause := gates.too_foreign(table) or gates.too_unchecked(table))
        ):
            raise gates.refusal(cause)
        ranking = standings(table, basis, reader.log.gaps)
        if report:
            from tutorlens.reports import pages

            run = pages.Run.of(files, reader.log, grouping.title)
            shared.write_report(report, pages.grade_page(replies, table, ranking, basis, run, checks), unanswered)
    if not output or (sample and output != "-"):
        print_rates(ranking, table, grouping, basis)
        print_incidents(table)
    if worst or not output:
        print_worst(table, grouping, to_stderr=output == "-")
    warn_of(table.warnings)
    for line in labels.warnings(sample.summary()) if sample else ():
        note(f"warning: {line}")
    if output:
        _note_incidents(sum(group.incidents[INCIDENT_RATE] for group in table.groups.values()))
    failed = [check for check in checks if not check.is_met]
    for check in failed:
        note(f"gate failed: {check.group}: {check.reason}")
    if checks:
        print_gate(verdicts.requirements_line(checks, basis), beside_tables=not output)
    if failed:
        raise Exit(1)
    shared.finish_asking(unanswered)


def _grades(
    model: Model, reader: Reader, files: Sequence[str], are_saved: bool, processes: int
) -> Iterator[tuple[Record | None, Grade]]:
    if are_saved:
        yield from ((None, grade) for grade in saved.grades(files))
        return
    with streams.announced(model, reader.read(files)) as (records,):
        yield from streams.graded(model, records, processes)


def _write_lines(model: Model, reader: Reader, files: Sequence[str], output: str, processes: int) -> None:
    """Where nothing else needs the results, they go to the file as the workers encoded them."""
    warnings = Counter[str]()
    unscored = 0
    incidents = 0
    written = 0
    with writers.opened(output) as file:
        for _, chunk in streams.chunks(model, reader.read(files), processes):
            file.write(chunk.lines)
            written += chunk.lines.count(b"\n")
            warnings += chunk.warnings
            unscored += chunk.unscored
            incidents += chunk.incidents
        shared.finish_reading(reader, found=written > 0)
        earlier.keep_fuller(output, written - unscored, unscored)
    warn_of(warnings)
    warn_of_unscored(unscored, [])
    _note_incidents(incidents)
    shared.finish_asking(unscored)


def _note_incidents(count: int) -> None:
    if count:
        note(f"warning: {count:,} of the replies have an incident. --worst N lists them.")
