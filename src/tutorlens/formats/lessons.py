"""Whole lessons from records: a chat is one lesson, and so are rows that continue one another."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from tutorlens.core.chains import Link, first_rows
from tutorlens.core.lessons import Lesson
from tutorlens.core.records import Record, Turn
from tutorlens.core.visible import logged_error
from tutorlens.formats.reader import Input, options_of, read_with
from tutorlens.formats.results import ENCODER

_DECODER = msgspec.json.Decoder(Lesson)
_BYTES_IN_MEMORY = 32_000_000


def _lesson_of(records: Sequence[Record]) -> Lesson:
    """From one row, or from each reply of one chat."""
    last = records[-1]
    turns = list(last.dialogue.turns)
    references: dict[int, str] = {}
    reference = None
    for record in records:
        student = max((at for at in range(record.turn - 1)[-2:] if turns[at].role == "student"), default=None)
        if record.student_state and student is not None:
            turns[student] = turns[student]._replace(state=record.student_state)
        if record.reference and record.reference != reference:
            references[(student or 0) + 1 if references else 1] = reference = record.reference
    if not last.is_unanswered:
        turns.append(Turn("tutor", last.reply))
    if last.closing:
        turns.append(last.closing)
    is_whole = records[0].covers_history
    judged = [number for number, turn in enumerate(turns, 1) if turn.role == "tutor"] if is_whole else [last.turn]
    failures = {number: error for number in judged if (error := logged_error(turns[number - 1].text))}
    failures |= {last.turn: last.failure} if last.failure else {}
    unread = [why for record in records for why in record.unread]
    return Lesson(last.dialogue_id, turns, judged, last.tutor, references, failures, last.meta, unread, last.left_out)


def _rows(records: Iterable[Record]) -> Iterator[Lesson]:
    chat: list[Record] = []
    for record in records:
        chat.append(record)
        if record.is_whole_chat or not record.from_every_turn:
            yield _lesson_of(chat)
            chat = []


def _link(lesson: Lesson) -> Link:
    hashes = array("q")
    latest = 0
    for turn in lesson.turns:
        latest = hash((latest, turn.role, "".join(turn.text.split())))
        hashes.append(latest)
    return Link(lesson.tutor, lesson.dialogue_id, hashes.pop(), hashes, len(lesson.turns), bool(lesson.failures))


def _joined(earlier: Lesson, later: Lesson) -> Lesson:
    """It keeps the first row's id and columns."""
    turns = [own if own.state else before for before, own in zip(earlier.turns, later.turns, strict=False)]
    references = dict(earlier.references)
    latest = next(reversed(references.values()), None)
    for number, reference in later.references.items():
        if reference != latest and reference not in references.values():
            references[max(number, len(earlier.turns) + 1) if references else number] = reference
    return Lesson(
        earlier.dialogue_id,
        turns + later.turns[len(turns) :],
        sorted({*earlier.judged, *later.judged}),
        earlier.tutor,
        references,
        earlier.failures | later.failures,
        later.meta | earlier.meta,
        earlier.unread + later.unread,
        earlier.left_out + later.left_out,
    )


def lessons_of(records: Iterable[Record]) -> Iterator[Lesson]:
    """In the order of their first rows. Any later row may continue one, so a long input waits in a temporary file."""
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        links = []
        offsets = array("q", [0])
        for row in _rows(records):
            links.append(_link(row))
            offsets.append(offsets[-1] + spool.write(ENCODER.encode(row)))
        rows_of: dict[int, list[int]] = {}
        for position, first in enumerate(first_rows(links)):
            rows_of.setdefault(first, []).append(position)
        for positions in rows_of.values():
            lesson = None
            for position in sorted(positions, key=lambda at: links[at].length):
                spool.seek(offsets[position])
                row = _DECODER.decode(spool.read(offsets[position + 1] - offsets[position]))
                lesson = _joined(lesson, row) if lesson else row
            assert lesson
            yield lesson


def read_lessons(
    *sources: Input | Iterable[Mapping[str, Any]],
    format: str | None = None,
    columns: Mapping[str, str | list[str]] | None = None,
    tutor_speaker: str | Iterable[str] = (),
    skip_bad_rows: bool = False,
    rows: str | None = None,
    requests: Input | None = None,
) -> Iterator[Lesson]:
    """Lessons from files, folders, "-", data sets' names, frames, or dicts. The keywords are those of `read`."""
    options = options_of(format, columns, tutor_speaker, skip_bad_rows, rows, requests)
    return lessons_of(read_with(options.for_lessons(), sources))
