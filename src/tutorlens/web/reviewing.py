"""What the web page shows for dropped files: how they were read, and their report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import msgspec
from msgspec import Struct

from tutorlens.core import tally
from tutorlens.core.errors import RowError, SpeakerError, TutorlensError, UnavailableError, listing
from tutorlens.core.lessons import Lesson
from tutorlens.core.records import Record
from tutorlens.core.tasks import DIMENSIONS
from tutorlens.formats.columns import Selector
from tutorlens.formats.lessons import lessons_of
from tutorlens.formats.options import ReadOptions, fold_speakers
from tutorlens.formats.reader import Reader
from tutorlens.graders.model import Model
from tutorlens.reports.reading import Overview
from tutorlens.reports.rendering import Run
from tutorlens.stats.groups import Grouping, group_of
from tutorlens.web import advice, reporting, uploads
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
    # The columns of replies, where each tutor has one.
    replies: list[str] = []
    # Until it is chosen, whole lessons are audited, and single replies are graded.
    turns: Literal["lessons", "last", "every"] | None = None
    skip_bad_rows: bool = False
    by: str | None = None
    # The baseline and the candidate.
    pair: list[str] | None = None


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
        columns = {field: [Selector(at[0])] for field, at in present.items() if at}
        if replies := [Selector(at) for at in choices.replies if at in look.log.columns]:
            columns = {field: own for field, own in columns.items() if field != "tutor"} | {"reply": replies}
        reader = Reader(replace(shared.options, columns=columns))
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
    pair = choices.pair or []
    return pair if len(set(pair) & set(groups)) == len(pair) == 2 else []


def _trouble(error: TutorlensError, choices: Choices, shown: dict[str, Any]) -> str:
    cause = error.__cause__
    if isinstance(cause, SpeakerError):
        shown["speakers"] |= {name: name in choices.tutor_speakers for name in cause.names}
        if len(shown["speakers"]) < 2:
            return f"{str(error).rpartition('. ')[0]}. Open each turn with its speaker and a colon."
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


def _is_whole(lesson: Lesson) -> bool:
    """Whether there is more to it than one reply."""
    return sum(number > 1 for number in lesson.judged) != 1


def answer(body: bytes, model: Model, job: Job) -> dict[str, Any]:
    """The body is a line of JSON with the choices, and then the files."""
    line, _, content = body.partition(b"\n")
    choices = msgspec.json.decode(line, type=Choices)
    speakers = fold_speakers(choices.tutor_speakers)
    tasks = {**DIMENSIONS, **model.tasks}
    options = ReadOptions(None, {}, speakers, choices.turns == "every", choices.skip_bad_rows, tasks, rows=choices.rows)
    shown: dict[str, Any] = {}
    try:
        are_lessons = choices.turns in (None, "lessons")
        reader = Reader(options.for_lessons() if are_lessons else options, is_quiet=True)
        records = _read(choices, content, reader, job, shown)
        if choices.turns is None and not any(map(_is_whole, lessons_of(records))):
            are_lessons = False
            reader = Reader(options, is_quiet=True)
            records = _read(choices, content, reader, job, shown)
        shown["turns"] = choices.turns or ("lessons" if are_lessons else "last")
        if are_lessons:
            del shown["lines"][0]  # the report counts the lessons
        groups = list(dict.fromkeys(group_of(record, choices.by) for record in records))
        pair = _pair(choices, groups)
        shown |= {"groupings": _groupings(records), "groups": groups[:_MOST_CHOICES], "pair": pair}
        grouping = Grouping([choices.by] if choices.by else [])
        run = Run.of([name for name, _ in choices.files], reader.log, grouping.title)
        run = run._replace(warnings=list(map(advice.for_page, run.warnings)), worded=advice.for_page)
        run = run._replace(every_turn_control="“Grade every tutor turn”")
        if are_lessons:
            return shown | reporting.of_lessons(records, job, run, grouping, pair)
        return shown | reporting.of_replies(records, model, job, run, grouping, pair)
    except UnavailableError:
        raise
    except TutorlensError as error:
        problem = _trouble(error, choices, shown)
        names = [name for name, _ in choices.files]
        return shown | {"problem": problem if problem.startswith(tuple(names)) else f"{listing(names)}: {problem}"}
