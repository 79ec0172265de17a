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
from tutorlens.reports.grades import print_incidents, print_rates, print_worst
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, warn_of
from tutorlens.running import streams, workers
from tutorlens.stats.gates import Requirement, check_language
from tutorlens.stats.groups import check_grouping, group_of
from tutorlens.stats.table import INCIDENT_RATE, GradeTable

_SHOWN_WORST = 5


@shared.reads_files
def grade(
    flags: shared.InputFlags,
    files: shared.Files,
    output: shared.Output = None,
    model_name: shared.ModelName = "fast",
    report: shared.Report = None,
    require: Annotated[
        list[str] | None,
        Option(metavar="TEST", help="Exit 1 unless every tutor meets it: 'score>=0.7', 'incidents<=0'."),
    ] = None,
    by: shared.By = None,
    processes: Annotated[int | None, Option(min=1, max=64, help="By default one a core, up to 4.")] = None,
    engine: Annotated[
        Literal["local", "ray"], Option(help="ray grades a folder of shards into the folder OUT.")
    ] = "local",
    address: Annotated[str | None, Option(help="A Ray cluster to join. Without it, Ray starts locally.")] = None,
    worst: Annotated[
        int | None, Option(metavar="N", min=0, help="List this many of the worst replies, incidents first.")
    ] = None,
) -> None:
    """How well does each reply teach?"""
    model = load(model_name)
    reader = flags.reader(model.tasks)
    if engine == "ray":
        if output in (None, "-") or report or require or by or worst:
            raise TutorlensError("--engine ray needs -o FOLDER, and takes no --report, --require, --by or --worst.")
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
    if output and writers.is_jsonl(output) and not (report or requirements or by or worst):
        _write_lines(model, reader, files, output, processes)
        return

    table = GradeTable(keeps_places=report is not None, worst=_SHOWN_WORST if worst is None else worst)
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
        if requirements and not failures:
            check_language(table)
        if report:
            from tutorlens.reports import pages

            write_bytes(report, pages.grade_page(replies, table, reader.log.skipped))
    if not output:
        print_rates(table, by)
        print_incidents(table, by)
    if worst or not output:
        print_worst(table, by, to_stderr=output == "-")
    warn_of(table.warnings, table.unscored)
    if output:
        _note_incidents(sum(group.incidents[INCIDENT_RATE] for group in table.groups.values()))
    for failure in failures:
        note(f"gate failed: {failure.group}: {failure.reason}")
    if failures:
        raise Exit(1)


def _write_lines(model: Model, reader: Reader, files: Sequence[str], output: str, processes: int) -> None:
    """Where nothing else needs the results, they go to the file as the workers encoded them."""
    warnings = Counter[str]()
    unscored = 0
    incidents = 0
    written = 0
    with writers.opened(output) as file:
        for _, chunk in workers.chunks(model, reader.read(files), processes):
            written += file.write(chunk.lines)
            warnings += chunk.warnings
            unscored += chunk.unscored
            incidents += chunk.incidents
        shared.finish_reading(reader, found=written > 0)
    warn_of(warnings, unscored)
    _note_incidents(incidents)


def _note_incidents(count: int) -> None:
    if count:
        note(f"warning: {count:,} of the replies have an incident. --worst N lists them.")
