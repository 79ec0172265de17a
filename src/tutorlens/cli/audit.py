"""`audit`."""

import heapq
import math
from collections.abc import Iterable, Iterator
from typing import Annotated

from typer import Argument, Option

from tutorlens.auditing.auditor import Auditor
from tutorlens.cli import gating
from tutorlens.cli import options as shared
from tutorlens.core.cache import fingerprint
from tutorlens.core.errors import TutorlensError
from tutorlens.core.lessons import Audit, Lesson
from tutorlens.core.records import LeftOut
from tutorlens.formats import audits, earlier, outputs, results
from tutorlens.formats import reviews as review_files
from tutorlens.formats.lessons import lessons_of
from tutorlens.formats.reader import Reader
from tutorlens.reports import gates
from tutorlens.reports.audits import print_audit
from tutorlens.reports.terminal import note, say
from tutorlens.running import streams, workers
from tutorlens.running.basis import reader_of
from tutorlens.stats import bounds
from tutorlens.stats.decision import MAX_UNCHECKED, decide
from tutorlens.stats.groups import Grouping
from tutorlens.stats.ledger import Ledger
from tutorlens.stats.lessons import AuditTable
from tutorlens.stats.reviews import Reviews


@shared.reads_files
def audit(
    flags: shared.InputFlags,
    files: Annotated[list[str], Argument(metavar="FILE", help="Lessons or saved audits: files, folders or -.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="OUT", help="One row a lesson: .jsonl, .csv, .parquet, or -.")
    ] = None,
    model_name: shared.ModelName = "fast",
    rules: shared.RulesFile = None,
    report: shared.Report = None,
    force: shared.Force = False,
    by: shared.By = None,
    require: gating.Require = None,
    max_unchecked: gating.MaxUnchecked = MAX_UNCHECKED,
    reviewed: gating.Reviewed = None,
    summary: gating.Summary = None,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Audit N lessons, drawn at random.")] = None,
    seed: Annotated[int, Option(min=0, help="Seed for --sample.")] = 0,
    processes: shared.Processes = None,
    engine: shared.Engine = "local",
    address: shared.Address = None,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """What went wrong in these lessons, and how did they end?"""
    auditor = Auditor(model_name, rules)
    if auditor.judge:
        auditor.judge.calls.limit(max_calls, concurrency)
    reader = Reader(flags.reader({}).options.for_lessons())
    gating.check_flags(max_unchecked, summary, bool(require))
    local_flags = {"--by": by, "--sample": sample, "--require": require, "--reviewed": reviewed, "--rules": rules}
    if shared.is_for_ray(engine, address, output, local_flags | {"--report": report}):
        if auditor.judge:
            raise TutorlensError(shared.NO_RAY_FOR_A_JUDGE)
        shared.run_on_ray(files, str(output), model_name, reader, address, force)
        return
    inputs = [*flags.inputs(files), *(reviewed or ()), *([str(rules)] if rules else [])]
    outputs.check_output(output, inputs, earlier.AUDITS, force)
    outputs.check_output(summary, inputs, earlier.SUMMARY, force)
    outputs.check_output(report, inputs, earlier.PAGE, force)
    reviews = Reviews(review_files.read(reviewed))
    are_saved = shared.are_all(files, audits.are_audits, "saved audits", "lessons")
    flags.check_saved(are_saved)
    if are_saved and (sample or rules or auditor.judge):
        raise TutorlensError(
            "--sample, --rules and a judge are for lessons, and these are saved audits. Leave them out."
        )
    house_rules = audits.house_rules_in(files) if are_saved else auditor.house_rules
    wanted = [bounds.Bound.parse(text, house_rules=house_rules) for text in require or ()]
    population = None
    if are_saved:
        found = audits.read(files)
    else:
        lessons: Iterable[Lesson] = lessons_of(reader.read(files))
        if sample:
            lessons, population = _drawn(lessons, sample, seed)
        found = streams.audited(auditor, lessons, processes or workers.default_count())
    if report:
        from tutorlens.reports import banners, lesson_pages, rendering
    gathered = lesson_pages.Lessons() if report else None
    table = gathered.table if gathered else AuditTable()
    ledger = Ledger(math.inf if any(bound.unit == "lessons" for bound in wanted) else 0)
    grouping = Grouping(by or ())

    def counted() -> Iterator[Audit]:
        for own in found:
            name, kept = grouping.name(own), reviews.applied(own)
            (gathered or table).add(name, kept)
            if wanted:
                ledger.add(name, kept)
            yield own
        shared.finish_reading(reader, found=table.first is not None, what="lesson")
        assert table.first
        grouping.check(table.first)
        if not are_saved:
            earlier.keep_fuller(output, table.total.lessons - table.unanswered, table.unanswered)

    if output:
        with results.opened(output) as file:
            audits.write_into(file, counted(), output)
    else:
        for _ in counted():
            pass
    checks = bounds.checks(wanted, ledger)
    decision = decide(ledger, checks, max_unchecked=max_unchecked)
    if output != "-":
        if checks:
            say(gates.headline_of_bounds(decision), "bold")
        print_audit(table, grouping, population)
    basis = reader_of(table.first.grader if table.first else "")
    if table.first_unanswered:
        note(f"warning: {table.first_unanswered.dialogue_id[:60]}: {table.first_unanswered.error}")
    notes = gates.of_reviews(reviews.summary())
    for line in notes:
        note(line)
    if report and gathered:
        run = rendering.Run.of(files, reader.log, grouping.title, notes)
        banner = banners.of_bounds(decision, checks, basis) if checks else None
        page = lesson_pages.page(gathered, run, banner, None, reviews.is_confirmed, population)
        shared.write_report(report, page, 0 if are_saved else table.unanswered)
    if summary:
        gating.summarise_bounds(summary, decision, checks, ledger, basis, notes)
    if checks:
        gating.finish_bounds(decision, checks, ledger, basis, beside_tables=output != "-")
    shared.finish_asking(0 if are_saved else table.unanswered, "lessons were not read by the judge")


def _drawn(lessons: Iterable[Lesson], size: int, seed: int) -> tuple[list[Lesson], int]:
    """In input order, with the number that they were drawn from. The draw depends on the lessons and the seed alone."""
    population = 0
    left_out = []

    def ranked() -> Iterator[tuple[str, int, Lesson]]:
        nonlocal population
        for population, lesson in enumerate(lessons, 1):
            left_out.extend(lesson.left_out)
            lesson.left_out = []
            yield fingerprint(seed, lesson.dialogue_id, lesson.tutor, lesson.turns), population, lesson

    chosen = sorted(heapq.nsmallest(size, ranked()), key=lambda item: item[1])
    drawn = [lesson for *_, lesson in chosen]
    if population > len(drawn):
        left_out.append(LeftOut("unsampled", "lessons", population - len(drawn)))
    if drawn:
        drawn[-1].left_out = left_out
    return drawn, population
