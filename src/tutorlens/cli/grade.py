"""`grade` and `identify`."""

from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from tutorlens import pipeline, workers
from tutorlens.analysis.rates import UNNAMED, Requirement, Tally, check_grouping, group_of
from tutorlens.atomic import write_bytes
from tutorlens.cli import options as shared
from tutorlens.cli.terminal import figure, note, say, table
from tutorlens.errors import TutorlensError, require_extra
from tutorlens.formats import results as writers
from tutorlens.models.folder import load
from tutorlens.records import Grade, Record, Result
from tutorlens.tasks import DIMENSIONS, TUTOR

_SHORT_NAMES = dict(zip(DIMENSIONS, ("MI", "ML", "PG", "AC", "RA", "CO", "TT", "HL"), strict=True))
_TASKS_A_TABLE = 8
_MOST_GROUPS = 50
_SHOWN_AUTHORS = 20


@shared.reads_files
def grade(
    reading: shared.ReadingFlags,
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
    reader = reading.reader(model.tasks)
    if engine == "ray":
        if output in (None, "-") or report or require or by:
            raise TutorlensError("--engine ray needs -o FOLDER, and takes no --report, --require or --by.")
        require_extra("ray", "ray")
        from tutorlens.integrations.ray_data import grade_shards

        note(grade_shards(files, Path(str(output)), model_name, reader.options, address))
        return
    if address:
        raise TutorlensError("--address names a Ray cluster. Add --engine ray.")
    pipeline.check_output(output, files)
    pipeline.check_output(report, files, (".html", ".htm"))
    requirements = [Requirement.parse(text, model.tasks) for text in require or ()]
    tally, failures, page = Tally(model.tasks, by), list[str](), None
    records, count = reader.read(files), processes or workers.default_count(model)
    if report:
        from tutorlens.analysis import report as pages

        page = pages.Replies(model.tasks)

    def observed() -> Iterator[tuple[Record, Grade]]:
        """The checks at the end run before the output file takes its place."""
        for record, result in pipeline.graded(model, records, count):
            tally.add(result)
            if page:
                page.add(record, result, group_of(result, by))
            yield record, result
        shared.finish_reading(reader, tally.last is not None, bool(requirements))
        if tally.last:
            check_grouping(tally.groups, by, tally.last)
        failures.extend(failure for requirement in requirements for failure in requirement.failures(tally))
        if page and report:
            write_bytes(report, pages.grade_page(page, reader.log.skipped))

    if output and writers.is_jsonl(output) and not (report or requirements or by):
        # Nothing here needs the results, so they go to the file as the workers encoded them.
        with writers.opened(output) as file:
            written = 0
            for _, chunk in workers.chunks(model, records, count):
                written += file.write(chunk.lines)
                tally.warnings += chunk.warnings
            shared.finish_reading(reader, written > 0)
    elif output:
        pipeline.write(observed(), output)
    else:
        deque(observed(), maxlen=0)
        _print_rates(tally, model.grader)
    for code, count in tally.warnings.items():
        note(f"warning: {code}: {count:,} of the replies.")
    for failure in failures:
        note(f"gate failed: {failure}")
    if failures:
        raise Exit(1)


def _print_rates(tally: Tally, grader: str) -> None:
    tasks = list(tally.tasks)
    short = [_SHORT_NAMES.get(task, f"T{number}") for number, task in enumerate(tasks, 1)]
    ranked = sorted(tally.groups.items(), key=lambda item: -(item[1].rates or [-1])[0])
    for start in range(0, len(tasks), _TASKS_A_TABLE):
        picked = [0, *range(start + 1, min(start + _TASKS_A_TABLE, len(tasks)) + 1)]
        rows = [
            [name, f"{group.counted:,}", *(figure(group.rates[index] if group.rates else None, 2) for index in picked)]
            for name, group in ranked[:_MOST_GROUPS]
        ]
        table([tally.by or "tutor", "replies", "score", *short[start : start + _TASKS_A_TABLE]], rows)
    if len(ranked) > _MOST_GROUPS:
        say(f"and {len(ranked) - _MOST_GROUPS:,} more; -o OUT.csv gives every reply.")
    legend = ", ".join(f"{name} {task}" for name, task in zip(short, tasks, strict=True))
    say()
    say(f"Mean probability of the desired label, by {grader}: {legend}.", "dim")
    if left_out := sum(group.not_applicable for group in tally.groups.values()):
        say(f"Not applicable (the student made no mistake), and not in the rates: {left_out:,}.")
    if tally.weakest:
        say()
        say("Weakest replies", "bold")
    for result in tally.weakest:
        say(
            f"{result.score:.2f}  {group_of(result, tally.by)}, turn {result.turn} of {result.dialogue_id}", "dim", True
        )
        say("      " + (" ".join(result.reply[:500].split()) or "(empty)"), one_line=True)


@shared.reads_files
def identify(
    reading: shared.ReadingFlags,
    files: shared.Files,
    output: shared.Output = None,
    model_name: shared.ModelName = "fast",
    distinct: Annotated[bool, Option("--distinct", help="The replies to one turn are by different tutors.")] = False,
    unknown: Annotated[bool, Option(help="Answer 'unknown' for a reply unlike any known tutor's.")] = True,
) -> None:
    """Who wrote each reply?"""
    model = load(model_name)
    reader = reading.reader(model.tasks)
    pipeline.check_output(output, files)
    may_be_unknown = unknown and not (output or "").lower().endswith(".zip")
    authors, first = Counter[str](), list[Result]()

    def observed() -> Iterator[tuple[Record, Result]]:
        for record, result in pipeline.identified(model, reader.read(files), distinct, may_be_unknown):
            authors[result.predictions[TUTOR].label] += 1
            if len(first) < _SHOWN_AUTHORS:
                first.append(result)
            yield record, result
        shared.finish_reading(reader, bool(first))

    if output:
        pipeline.write(observed(), output)
        return
    deque(observed(), maxlen=0)
    table(
        ["author", "replies", "share"],
        [(name, f"{n:,}", figure(n / authors.total(), 2)) for name, n in authors.most_common()],
    )
    say()
    rows = []
    for result in first:
        found = result.predictions[TUTOR]
        cells = [(result.tutor or UNNAMED)[:12], " ".join(result.reply[:200].split())[:40], found.label]
        rows.append([*cells, figure(found.probabilities.get(found.label), 2)])
    table(["tutor field", "reply", "author", "p"], rows, left=3)
    if authors.total() > len(first):
        say(f"The first {len(first)} of {authors.total():,}; -o OUT.csv gives every reply.", "dim")
