"""Records from a table with one turn a row."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from msgspec.structs import replace

from tutorlens.core import dialogues, messages
from tutorlens.core.errors import RowError, TutorlensError, brief
from tutorlens.core.records import Record, Turn
from tutorlens.formats import native
from tutorlens.formats.columns import SYSTEM, Columns, follow
from tutorlens.formats.options import ReadLog, ReadOptions
from tutorlens.formats.source import Row

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d")


class _Line(NamedTuple):
    origin: str
    conversation: str | None
    # A turn number or an ISO time, for sorting.
    order: tuple[float, str]
    speaker: str
    turn: Turn | None
    cells: dict[str, Any]
    error: RowError | None = None


def records(rows: Iterable[Row], columns: Columns, options: ReadOptions, log: ReadLog) -> Iterator[Record]:
    """One conversation is in memory at a time, so its rows must be adjacent. A bad row spoils its conversation."""
    finished: set[int] = set()
    for conversation, group in groupby(_lines(rows, columns, options, log), lambda line: line.conversation):
        lines = list(group)
        if hash(conversation) in finished:
            raise TutorlensError(
                f"{lines[0].origin}: conversation {brief(conversation)} goes on after another one. "
                "Sort the rows by conversation."
            )
        finished.add(hash(conversation))
        if conversation is None:
            _check_single(lines, log)
        try:
            if bad := next((line for line in lines if line.error), None):
                raise RowError(f"{bad.error}" + " Its conversation is left out." * options.skip_bad_rows)
            yield from _conversation(sorted(lines, key=lambda line: line.order), columns, options)
        except RowError as error:
            log.bad_row((bad or lines[0]).origin, error, options.skip_bad_rows)


def _check_single(lines: list[_Line], log: ReadLog) -> None:
    fix = "Name the conversation's column with --column dialogue_id=NAME."
    numbers = [number for number, _ in groupby(line.order for line in lines)]
    if len(set(numbers)) < len(numbers):
        raise TutorlensError(f"{lines[0].origin}: the turn numbers repeat, but nothing names the conversations. {fix}")
    log.say_once(f"a transcript with no id column is read as one conversation. If it holds several: {fix}")


def _lines(rows: Iterable[Row], columns: Columns, options: ReadOptions, log: ReadLog) -> Iterator[_Line]:
    """Merged cells give an id or a turn number on their first row only, so both carry on down."""
    conversation, order = None, (0.0, "")
    for origin, cells in rows:
        try:
            if isinstance(cells, RowError):
                raise cells
            layout = columns.layout(tuple(cells))
            if not layout.has("speaker", "text"):
                raise native.missing_column(tuple(cells), layout)
            if layout.fields.get("dialogue_id", "").casefold() == "id":
                raise TutorlensError(
                    f"{origin}: 'id' could number turns or conversations. "
                    "Name the conversation's column with --column dialogue_id=NAME."
                )
            conversation = native.text_or_none(layout.get(cells, "dialogue_id"), "dialogue_id") or conversation
            place = native.text_or_none(layout.get(cells, "turn"), "turn") or ""
            order = (float(place), "") if place.isdecimal() else (0, place) if _TIMESTAMP.match(place) else order
            speaker = (native.text_or_none(layout.get(cells, "speaker"), "speaker") or "").rstrip(":")
            if not speaker:
                raise RowError("the speaker is empty. Say who speaks in every row.")
            role = str(follow(cells, "role")).casefold()
            text = native.text_or_none(layout.get(cells, "text"), "text")
            message = {
                "role": role if role in messages.ROLES and not options.tutor_speakers else speaker,
                "content": text,
            }
            turns, system = messages.read_messages([message], options.tutor_speakers)
            log.note_matches(columns.selectors, {SYSTEM: system})
            yield _Line(origin, conversation, order, speaker, next(iter(turns), None), {**cells, SYSTEM: system})
        except RowError as error:
            if not options.skip_bad_rows:
                log.bad_row(origin, error, skip=False)
            yield _Line(origin, conversation, order, "", None, {}, error)


def _conversation(lines: list[_Line], columns: Columns, options: ReadOptions) -> Iterator[Record]:
    system = {SYSTEM: "\n".join(filter(None, (line.cells[SYSTEM] for line in lines)))}
    rows = [(columns.layout(tuple(n for n in line.cells if n != SYSTEM)), line.cells | system) for line in lines]

    def first(field: str) -> str | None:
        """Facts about the conversation may stand on any one of its rows."""
        return next(
            filter(None, (native.text_or_none(layout.get(cells, field), field) for layout, cells in rows)), None
        )

    spoken = [(line, row) for line, row in zip(lines, rows, strict=True) if line.turn]
    turns = [line.turn for line in lines if line.turn]
    found = native.conversation_records(turns, "", lines[0].conversation, first("problem"), options.every_turn)
    runs = [list(run) for _, run in groupby(spoken, lambda item: item[0].turn and item[0].turn.role)]
    positions = native.graded_turns(dialogues.merge_turns(turns), options.every_turn)
    tutor, reference = first("tutor"), native.read_reference(first("reference"))
    # Every row's cells are checked before the first record leaves.
    changes = []
    for position in positions:
        each = [native.base_record(cells, layout, options) for _, (layout, cells) in runs[position]]
        line = runs[position][0][0]
        named = None if line.speaker.casefold() in messages.ROLES else line.speaker
        fields = each[-1] | {
            "labels": {task: label for own in each for task, label in own["labels"].items()},
            "tutor": each[-1]["tutor"] or tutor or named,
            "reference": each[-1]["reference"] or reference,
        }
        changes.append(fields | {"origin": line.origin})
    for record, own in zip(found, changes, strict=True):
        yield replace(record, **own)
