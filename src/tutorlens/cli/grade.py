"""`grade`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from tutorlens.cli import options as shared
from tutorlens.core.atomic import write_bytes
from tutorlens.core.errors import TutorlensError, require_extra
from tutorlens.core.records import Grade, Record
from tutorlens.formats import outputs
from tutorlens.formats import results as writers
from tutorlens.formats.reader import Reader
from tutorlens.graders.folder import load
from tutorlens.graders.model import Model
from tutorlens.reports.grades import print_rates, print_weakest
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, warn_of
from tutorlens.running import streams, workers
from tutorlens.stats.gates import Requirement
from tutorlens.stats.groups import check_grouping, group_of
from tutorlens.stats.table import GradeTable


@shared.reads_files
def grade(
    flags: shared.InputFlags,
    files: shared.Files,
    output: shared.Output = None,
    model_name: shared.ModelName = "fast",
    report: shared.Report = None,
    require: Annotated[
        list[str] | None, Option(metavar="TEST", help="Exit 1 unless every tutor meets it: 'actionability>=0.7'.")
    ] = None,
    by: shared.By = None,
    processes: Annotated[int | None, Option(min=1, max=64, help="By default one a core, up to 4.")] = None,
    engine: Annotated[
        Literal["local", "ray"], Option(help="ray grades a folder of shards into the folder OUT.")
    ] = "local",
    address: Annotated[str | None, Option(help="A Ray cluster to join. Without it, Ray starts locally.")] = None,
) -> None:
    """How well does each reply teach?"""
    model = load(model_name)
    reader = flags.reader(model.tasks)
    if engine == "ray":
        if output in (None, "-") or report or require or by:
            raise TutorlensError("--engine ray needs -o FOLDER, and takes no --report, --require or --by.")
        require_extra("ray", "ray")
        from tutorlens.integrations.ray_data import grade_shards

        note(grade_shards(files, Path(str(output)), model_name, reader.options, address))
        return
    if address:
        raise TutorlensError("--address names a Ray cluster. Add --engine ray.")
    outputs.check_output(output, files)
    outputs.check_output(report, files, outputs.PAGES)
    requirements = [Requirement.parse(text, model.tasks) for text in require or ()]
    processes = processes or workers.default_count()
    if output and writers.is_jsonl(output) and not (report or requirements or by):
        _write_lines(model, reader, files, output, processes)
        return

    table = GradeTable(keeps_places=report is not None)
    replies = Replies()

    def add(record: Record, result: Grade) -> None:
        name = group_of(result, by)
        table.add(name, result)
        if report:
            replies.add(name, record, result)

    with outputs.saving(streams.graded(model, reader.read(files), processes), output, add):
        shared.finish_reading(reader, found=table.first is not None, gated=bool(requirements))
        if table.first:
            check_grouping(table.groups, by, table.first)
        failures = [failure for requirement in requirements for failure in requirement.failures(table)]
        if report:
            from tutorlens.reports import pages

            write_bytes(report, pages.grade_page(replies, table, reader.log.skipped))
    if not output:
        print_rates(table, by)
        print_weakest(table, by)
    warn_of(table.warnings, table.unscored)
    for failure in failures:
        note(f"gate failed: {failure.group}: {failure.reason}")
    if failures:
        raise Exit(1)


def _write_lines(model: Model, reader: Reader, files: Sequence[str], output: str, processes: int) -> None:
    """Where nothing else needs the results, they go to the file as the workers encoded them."""
    warnings = Counter[str]()
    unscored = 0
    written = 0
    with writers.opened(output) as file:
        for _, chunk in workers.chunks(model, reader.read(files), processes):
            written += file.write(chunk.lines)
            warnings += chunk.warnings
            unscored += chunk.unscored
        shared.finish_reading(reader, found=written > 0)
    warn_of(warnings, unscored)
