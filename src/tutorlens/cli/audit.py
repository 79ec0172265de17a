"""`audit`."""

import heapq
from collections.abc import Iterable, Iterator
from typing import Annotated

from typer import Argument, Option

from tutorlens.auditing import auditor
from tutorlens.cli import options as shared
from tutorlens.core.cache import fingerprint
from tutorlens.core.errors import TutorlensError
from tutorlens.core.lessons import Audit, Lesson
from tutorlens.formats import audits, earlier, outputs, results
from tutorlens.formats.lessons import lessons_of
from tutorlens.formats.reader import Reader
from tutorlens.reports.audits import print_audit
from tutorlens.running import streams, workers
from tutorlens.stats.groups import Grouping
from tutorlens.stats.lessons import AuditTable


@shared.reads_files
def audit(
    flags: shared.InputFlags,
    files: Annotated[list[str], Argument(metavar="FILE", help="Lessons or saved audits: files, folders or -.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="OUT", help="One row a lesson: .jsonl, .csv, .parquet, or -.")
    ] = None,
    model_name: Annotated[str, Option("--model", metavar="M", help="fast, accurate, or a model folder.")] = "fast",
    force: shared.Force = False,
    by: shared.By = None,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Audit N lessons, drawn at random.")] = None,
    seed: Annotated[int, Option(min=0, help="Seed for --sample.")] = 0,
    processes: shared.Processes = None,
    engine: shared.Engine = "local",
    address: shared.Address = None,
) -> None:
    """What went wrong in these lessons, and how did they end?"""
    grader = auditor.grader_of(model_name)
    reader = Reader(flags.reader({}).options.for_lessons())
    if shared.is_for_ray(engine, address, output, {"--by": by, "--sample": sample}):
        shared.run_on_ray(files, str(output), model_name, reader, address, force)
        return
    outputs.check_output(output, flags.inputs(files), earlier.AUDITS, force)
    are_saved = shared.are_all(files, audits.are_audits, "saved audits", "lessons")
    if are_saved and sample:
        raise TutorlensError("--sample draws lessons to audit, and these are saved audits. Leave it out.")
    population = None
    if are_saved:
        found = audits.read(files)
    else:
        lessons: Iterable[Lesson] = lessons_of(reader.read(files))
        if sample:
            lessons, population = _drawn(lessons, sample, seed)
        found = streams.audited(grader, lessons, processes or workers.default_count())
    table = AuditTable()
    grouping = Grouping(by or ())

    def counted() -> Iterator[Audit]:
        for own in found:
            table.add(grouping.name(own), own)
            yield own
        shared.finish_reading(reader, found=table.first is not None, what="lesson")
        assert table.first
        grouping.check(table.first)

    if output:
        with results.opened(output) as file:
            audits.write_into(file, counted(), output)
    else:
        for _ in counted():
            pass
    if output != "-":
        print_audit(table, grouping, population)


def _drawn(lessons: Iterable[Lesson], size: int, seed: int) -> tuple[list[Lesson], int]:
    """In input order, with the number that they were drawn from. The draw depends on the lessons and the seed alone."""
    population = 0

    def ranked() -> Iterator[tuple[str, int, Lesson]]:
        nonlocal population
        for population, lesson in enumerate(lessons, 1):
            yield fingerprint(seed, lesson.dialogue_id, lesson.tutor, lesson.turns), population, lesson

    chosen = sorted(heapq.nsmallest(size, ranked()), key=lambda item: item[1])
    return [lesson for *_, lesson in chosen], population
