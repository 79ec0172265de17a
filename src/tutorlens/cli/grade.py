"""`grade`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Annotated

from typer import Argument, Option

from tutorlens.cli import gating
from tutorlens.cli import options as shared
from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Grade, Record
from tutorlens.formats import earlier, outputs, saved
from tutorlens.formats import results as writers
from tutorlens.formats import reviews as review_files
from tutorlens.formats.reader import Reader
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Remote
from tutorlens.reports import gates, labels
from tutorlens.reports.grades import print_incidents, print_worst
from tutorlens.reports.rates import print_rates
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, say, warn_of, warn_of_unscored
from tutorlens.running import streams, workers
from tutorlens.running.basis import basis_of, read_sample, tasks_behind
from tutorlens.stats import bounds
from tutorlens.stats.decision import MAX_UNCHECKED, decide
from tutorlens.stats.groups import Grouping
from tutorlens.stats.ledger import ANY_INCIDENT
from tutorlens.stats.measures import SCORE
from tutorlens.stats.reviews import Reviews
from tutorlens.stats.standings import standings
from tutorlens.stats.table import GradeTable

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
    require: gating.Require = None,
    max_unchecked: gating.MaxUnchecked = MAX_UNCHECKED,
    reviewed: gating.Reviewed = None,
    summary: gating.Summary = None,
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
    model = shared.load_model(model_name, shared.rubric_for(model_name, rubric, label_files), max_calls, concurrency)
    reader = flags.reader(model.tasks)
    summaries: dict[str, object] = {"--report": report, "--require": require, "--by": by, "--worst": worst}
    summaries |= {"--labels": label_files, "--reviewed": reviewed}
    gating.check_flags(max_unchecked, summary, bool(require))
    is_summarised = any(summaries.values())
    if shared.is_for_ray(engine, address, output, summaries):
        if isinstance(model.predictor, Remote):
            raise TutorlensError(shared.NO_RAY_FOR_A_JUDGE)
        shared.run_on_ray(files, str(output), model_name, reader, address, force)
        return
    inputs = [*flags.inputs(files), *(label_files or ()), *(reviewed or ())]
    outputs.check_output(output, inputs, earlier.GRADES, force)
    outputs.check_output(report, inputs, earlier.PAGE, force)
    outputs.check_output(summary, inputs, earlier.SUMMARY, force)
    reviews = Reviews(review_files.read(reviewed))
    are_saved = shared.are_all(files, saved.are_results, "saved results", "replies")
    flags.check_saved(are_saved)
    tasks, rubric_used = tasks_behind(files if are_saved else [], model.manifest)
    wanted = [bounds.Bound.parse(text, (SCORE, *tasks)) for text in require or ()]
    processes = processes or workers.default_count()
    if output and writers.is_jsonl(output) and not (is_summarised or are_saved or isinstance(model.predictor, Remote)):
        _write_lines(model, reader, files, output, processes)
        return

    sample = read_sample(label_files or [], files, reader.options, tasks, rubric_used, rubric)
    is_exact = report or any(bound.unit == "lessons" for bound in wanted)
    table = GradeTable(None if is_exact else _EXACT_UP_TO, _SHOWN_WORST if worst is None else worst, sample)
    grouping = Grouping(by or ())
    replies = Replies()
    scored = 0

    def add(record: Record | None, result: Grade) -> None:
        nonlocal scored
        scored += not result.error
        name = grouping.name(result)
        result = reviews.applied(result)
        table.add(name, result)
        if report:
            replies.add(name, record, result)

    with ExitStack() as stack:
        stack.enter_context(outputs.saving(_grades(model, reader, files, are_saved, processes), output, add))
        shared.finish_reading(reader, found=table.first is not None)
        assert table.first
        grouping.check(table.first)
        warn_of_unscored(table.unscored, table.first_unscored)
        unanswered = 0 if are_saved else table.unscored
        earlier.keep_fuller(output, scored, unanswered)
        if table.unscored:  # their errors are worth keeping, whatever follows
            stack.close()
        basis = basis_of(table, model.manifest)
        checks = bounds.checks(wanted, table.ledger, table)
        decision = decide(table.ledger, checks, max_unchecked=max_unchecked)
        notes = gates.of_reviews(reviews.summary())
        ranking = standings(table, basis)
        if report:
            from tutorlens.reports import pages, rendering

            run = rendering.Run.of(files, reader.log, grouping.title, notes)
            page = pages.grade_page(replies, table, ranking, basis, run, (decision, checks) if checks else None)
            shared.write_report(report, page, unanswered)
    if checks and not output:
        say(gates.headline_of_bounds(decision), "bold")
    if not output or (sample and output != "-"):
        print_rates(ranking, table, grouping, basis)
        print_incidents(table)
    if worst or not output:
        print_worst(table, grouping, to_stderr=output == "-")
    warn_of(table.warnings)
    for line in labels.warnings(sample.summary()) if sample else ():
        note(f"warning: {line}")
    for line in notes:
        note(line)
    if output:
        _note_incidents(sum(entry.found[ANY_INCIDENT] for entry in table.ledger.groups.values()))
    if summary:
        gating.summarise_bounds(summary, decision, checks, table.ledger, basis, notes)
    if checks:
        gating.finish_bounds(decision, checks, table.ledger, basis, beside_tables=not output)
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
        note(f"warning: {count:,} of the tutor's turns have an incident. Each row's `findings` name them.")
