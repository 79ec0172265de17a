"""Records from a table with one turn a row."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from msgspec.structs import replace

from tutorlens import dialogues
from tutorlens.errors import RowError, TutorlensError, brief
from tutorlens.formats import native
from tutorlens.formats.columns import SYSTEM, Columns
from tutorlens.formats.options import ReadLog, ReadOptions
from tutorlens.formats.source import Row
from tutorlens.records import Record, Turn


class _Line(NamedTuple):
    origin: str
    conversation: str | None
    order: float
    speaker: str
    turn: Turn | None
    cells: dict[str, Any]


def records(rows: Iterable[Row], columns: Columns, options: ReadOptions, log: ReadLog) -> Iterator[Record]:
    """One conversation is in memory at a time, so its rows must be adjacent."""
    finished: set[int] = set()
    for conversation, group in groupby(_lines(rows, columns, options, log), lambda line: line.conversation):
        lines = list(group)
        if hash(conversation) in finished:
            raise TutorlensError(
                f"{lines[0].origin}: conversation {brief(conversation)} goes on after another one. "
                "Sort the rows by conversation."
            )
        finished.add(hash(conversation))
        try:
            yield from _conversation(sorted(lines, key=lambda line: line.order), columns, options)
        except RowError as error:
            log.bad_row(lines[0].origin, error, options.skip_bad_rows)


def _lines(rows: Iterable[Row], columns: Columns, options: ReadOptions, log: ReadLog) -> Iterator[_Line]:
    conversation = None
    for origin, cells in rows:
        try:
            if isinstance(cells, RowError):
                raise cells
            layout = columns.layout(tuple(cells))
            if not layout.has("speaker", "text"):
                raise native.missing_column(tuple(cells), layout)
            # A plain `id` numbers the rows, and merged cells give the id on a conversation's first row only.
            if layout.fields.get("dialogue_id", "").casefold() != "id" or "dialogue_id" in layout.selectors:
                conversation = native.text_or_none(layout.get(cells, "dialogue_id"), "dialogue_id") or conversation
            else:
                raise TutorlensError(
                    f"{origin}: 'id' could number turns or conversations. "
                    "Name the conversation's column with --column dialogue_id=NAME."
                )
            speaker = (native.text_or_none(layout.get(cells, "speaker"), "speaker") or "").rstrip(":")
            if not speaker:
                raise RowError("the speaker is empty. Say who speaks in every row.")
            message = {"role": speaker, "content": native.text_or_none(layout.get(cells, "text"), "text")}
            turns, system = dialogues.read_messages([message], options.tutor_speakers)
            order = native.text_or_none(layout.get(cells, "turn"), "turn") or ""
            position = float(order) if order.isdecimal() else float("inf")
            yield _Line(origin, conversation, position, speaker, next(iter(turns), None), {**cells, SYSTEM: system})
        except RowError as error:
            log.bad_row(origin, error, options.skip_bad_rows)


def _conversation(lines: list[_Line], columns: Columns, options: ReadOptions) -> list[Record]:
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
    result = []
    for record, position in zip(found, positions, strict=True):
        each = [native.base_record(cells, layout, options) for _, (layout, cells) in runs[position]]
        line = runs[position][0][0]
        named = None if line.speaker.casefold() in dialogues.ROLES else line.speaker
        fields = each[-1] | {
            "labels": {task: label for own in each for task, label in own["labels"].items()},
            "tutor": each[-1]["tutor"] or tutor or named,
            "reference": each[-1]["reference"] or reference,
        }
        result.append(replace(record, origin=line.origin, **fields))
    return result
