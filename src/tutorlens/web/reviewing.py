"""What the web page shows for dropped files: how they were read, and their report."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import Struct

from tutorlens.core import tally
from tutorlens.core.errors import RowError, SpeakerError, TutorlensError, UnavailableError, listing
from tutorlens.core.records import Record
from tutorlens.core.tasks import DIMENSIONS
from tutorlens.formats import results as writers
from tutorlens.formats.columns import Selector
from tutorlens.formats.options import ReadOptions, fold_speakers
from tutorlens.formats.reader import Reader
from tutorlens.graders.model import Model
from tutorlens.reports import pages
from tutorlens.reports.reading import Overview
from tutorlens.reports.replies import Replies
from tutorlens.running.basis import basis_of
from tutorlens.stats import comparison
from tutorlens.stats.groups import Grouping, group_of
from tutorlens.stats.standings import standings
from tutorlens.stats.table import GradeTable
from tutorlens.web import advice, uploads
from tutorlens.web.jobs import Job

_MOST_CHOICES = 200


class Choices(Struct):
    """The page's controls."""

    # Each file's name and size. Their bytes follow, in this order.
    files: list[tuple[str, int]] = []
    # By field: the columns that were chosen, the latest first. A file takes the first that it has.
    columns: dict[str, list[str]] = {}
    rows: str | None = None
    tutor_speakers: list[str] = []
    every_turn: bool = False
    skip_bad_rows: bool = False
    by: str | None = None
    # The baseline and the candidate. Until they are chosen, two tutors are compared in the order of the rows.
    pair: list[str] | None = None


def report(
    records: Sequence[Record], model: Model, job: Job, run: pages.Run, grouping: Grouping, pair: Sequence[str] = ()
) -> dict[str, str]:
    table = GradeTable()
    replies = Replies()
    grades = []
    for record, grade in zip(records, job.grade(records), strict=True):
        grades.append(grade)
        name = grouping.name(grade)
        if not pair or name in pair:
            table.add(name, grade)
            replies.add(name, record, grade)
        else:
            table.ledger.leave_out(None, record.left_out)
    basis = basis_of(table, model.manifest)
    if pair:
        found = comparison.compare(table, pair[0], pair[1], basis)
        page = pages.compare_page(replies, table, found, basis, run)
    else:
        page = pages.grade_page(replies, table, standings(table, basis), basis, run)
    sheet = io.BytesIO()
    writers.write_csv(map(writers.flatten, grades), sheet)
    return {"report": page.decode(), "results": sheet.getvalue().decode()}


def _files(choices: Choices, content: bytes, shared: Reader, job: Job) -> Iterator[tuple[str, bytes, Reader]]:
    """Each with a reader for its own columns, which a first look finds. All write to one log."""
    start = 0
    for name, size in choices.files:
        own = content[start : start + size]
        start += size
        look = Reader(shared.options, is_quiet=True)
        with suppress(TutorlensError):
            next(uploads.records_in(name, own, look, job), None)
        shared.log.columns |= look.log.columns
        present = {field: [at for at in names if at in look.log.columns] for field, names in choices.columns.items()}
        reader = Reader(
            replace(shared.options, columns={field: Selector(at[0]) for field, at in present.items() if at})
        )
        reader.log = shared.log
        yield name, own, reader


def _records(files: Sequence[tuple[str, bytes, Reader]], job: Job) -> Iterator[Record]:
    """Among several files, a tutor without a name takes its file's."""
    for name, content, reader in files:
        for record in uploads.records_in(name, content, reader, job):
            if len(files) > 1:
                record.meta = {"file": name, **record.meta}
            record.tutor = record.tutor or (name if len(files) > 1 else None)
            yield record


def _groupings(records: Sequence[Record]) -> list[str]:
    """The other columns with plain values, and those one level inside them."""
    found: dict[str, None] = {}
    for record in records:
        for name, value in record.meta.items():
            inside = {f"{name}.{key}": own for key, own in value.items()} if isinstance(value, dict) else {name: value}
            found |= dict.fromkeys(path for path, own in inside.items() if isinstance(own, str | int | float))
        if len(found) > _MOST_CHOICES:
            break
    return list(found)


def _pair(choices: Choices, groups: list[str]) -> list[str]:
    if choices.pair is None:
        return groups if len(groups) == 2 and choices.by in (None, "file") else []
    return choices.pair if len(set(choices.pair) & set(groups)) == len(choices.pair) == 2 else []


def _trouble(error: TutorlensError, shown: dict[str, Any]) -> str:
    cause = error.__cause__
    if isinstance(cause, SpeakerError):
        shown["speakers"] |= {name: False for name in cause.names if name not in shown["speakers"]}
    can_skip = isinstance(cause, RowError) and not isinstance(cause, SpeakerError) and "--" not in str(error)
    return advice.for_page(str(error)) + " Or tick “Skip rows that can't be read”." * can_skip


def _read(choices: Choices, content: bytes, reader: Reader, job: Job, shown: dict[str, Any]) -> list[Record]:
    """It fills in `shown` as far as it gets, since the controls are needed most when reading fails."""
    overview = Overview()
    files = list(_files(choices, content, reader, job))
    with tally.collecting() as done:
        try:
            records = job.read(reader.accounted(_records(files, job)))
        finally:
            shown["columns"] = list(reader.log.columns)[:_MOST_CHOICES]
            shown["fields"] = reader.fields() if len(files) == 1 else {}
            shown["speakers"] = {name: role == "tutor" for name, role in done.speakers.items()}
    if not records:
        raise TutorlensError(f"no reply could be read. {' '.join(reader.log.warnings[:1])}")
    for record in records:
        overview.add(record)
    shown["lines"] = [overview.counts(), *overview.lines(done, reader)]
    return records


def answer(body: bytes, model: Model, job: Job) -> dict[str, Any]:
    """The body is a line of JSON with the choices, and then the files."""
    line, _, content = body.partition(b"\n")
    choices = msgspec.json.decode(line, type=Choices)
    speakers = fold_speakers(choices.tutor_speakers)
    tasks = {**DIMENSIONS, **model.tasks}
    options = ReadOptions(None, {}, speakers, choices.every_turn, choices.skip_bad_rows, tasks, rows=choices.rows)
    reader = Reader(options, is_quiet=True)
    shown: dict[str, Any] = {}
    try:
        records = _read(choices, content, reader, job, shown)
        groups = list(dict.fromkeys(group_of(record, choices.by) for record in records))
        pair = _pair(choices, groups)
        shown |= {"groupings": _groupings(records), "groups": groups[:_MOST_CHOICES], "pair": pair}
        grouping = Grouping([choices.by] if choices.by else [])
        run = pages.Run.of([name for name, _ in choices.files], reader.log, grouping.title)
        run = run._replace(warnings=list(map(advice.for_page, run.warnings)), every_turn_control="“Every tutor turn”")
        return shown | report(records, model, job, run, grouping, pair)
    except UnavailableError:
        raise
    except TutorlensError as error:
        problem = _trouble(error, shown)
        names = [name for name, _ in choices.files]
        return shown | {"problem": problem if problem.startswith(tuple(names)) else f"{listing(names)}: {problem}"}
