"""Records from a table with one turn a row."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from msgspec.structs import replace

from tutorlens.core import dialogues, messages, speakers
from tutorlens.core.errors import RowError, SpeakerError, TutorlensError, brief
from tutorlens.core.records import Record
from tutorlens.formats import native, ordering
from tutorlens.formats.columns import SYSTEM, Columns, follow
from tutorlens.formats.headers import MisshapenRow
from tutorlens.formats.options import ReadLog, ReadOptions
from tutorlens.formats.source import Row


class _Line(NamedTuple):
    origin: str
    conversation: str | None
    # A turn number or a time, as written.
    place: str = ""
    speaker: str = ""
    tutor: str | None = None
    message: Mapping[str, Any] = {}
    cells: Mapping[str, Any] = {}
    error: RowError | None = None


def records(rows: Iterable[Row], columns: Columns, options: ReadOptions, log: ReadLog) -> Iterator[Record]:
    """One conversation is in memory at a time, so its rows must be adjacent. A bad row spoils its conversation."""
    finished: set[int] = set()
    groups = groupby(_lines(rows, columns, options, log), lambda line: line.conversation)
    for tutor, lines in (part for _, group in groups for part in _by_tutor(list(group))):
        conversation = lines[0].conversation
        if hash((conversation, tutor)) in finished:
            raise TutorlensError(
                f"{lines[0].origin}: conversation {brief(conversation)} goes on after another one. "
                "Sort the rows by conversation."
            )
        finished.add(hash((conversation, tutor)))
        if conversation is None:
            _check_single(lines, log)
        try:
            if bad := next((line for line in lines if line.error), None):
                raise RowError(f"{bad.error}" + " Its conversation is left out." * options.skip_bad_rows)
            positions = ordering.order([line.place for line in lines])
            yield from _conversation([lines[position] for position in positions], columns, options)
        except RowError as error:
            if isinstance(error, SpeakerError) and len(lines) == 1 and not bad:
                error = RowError(
                    "the conversation has only this row here. Sort the rows by conversation, or remove it."
                )
            log.bad_row((bad or lines[0]).origin, error, options.skip_bad_rows)


def _by_tutor(lines: list[_Line]) -> list[tuple[str | None, list[_Line]]]:
    """Two tutors may have the same lesson under one id. That shows where the students' rows name the tutor too."""
    runs = [(tutor, list(run)) for tutor, run in groupby(lines, lambda line: line.tutor)]
    are_lessons = all(tutor and len({line.speaker for line in run}) > 1 for tutor, run in runs)
    return runs if are_lessons else [(None, lines)]


def _check_single(lines: list[_Line], log: ReadLog) -> None:
    fix = "Name the conversation's column with --column dialogue_id=NAME."
    numbers = [place for place, _ in groupby(line.place for line in lines if line.place)]
    if len(set(numbers)) < len(numbers):
        raise TutorlensError(f"{lines[0].origin}: the turn numbers repeat, but nothing names the conversations. {fix}")
    log.say_once(
        f"a transcript with no id column is read as one conversation, which is wrong if it holds several. {fix}"
    )


def _conversation_in(origin: str, cells: dict[str, Any], columns: Columns) -> str | None:
    layout = columns.layout(tuple(cells))
    if not layout.has("speaker", "text"):
        raise native.missing_column(cells, layout)
    if layout.fields.get("dialogue_id", "").casefold() == "id":
        raise TutorlensError(
            f"{origin}: 'id' could number turns or conversations. "
            "Name the conversation's column with --column dialogue_id=NAME."
        )
    return native.text_or_none(layout.get(cells, "dialogue_id"), "dialogue_id")


def _line(line: _Line, cells: dict[str, Any], columns: Columns, options: ReadOptions, log: ReadLog) -> _Line:
    layout = columns.layout(tuple(cells))
    speaker = (native.text_or_none(layout.get(cells, "speaker"), "speaker") or "").rstrip(":")
    if not speaker:
        raise RowError("the speaker is empty. Say who speaks in every row.")
    role = str(follow(cells, "role")).casefold()
    text = layout.get(cells, "text")
    message = {
        "role": role if role in speakers.ROLES and not options.tutor_speakers else speaker,
        "content": text if isinstance(text, list | dict) else native.text_or_none(text, "text"),
        **{key: cells.get(key) for key in ("type", "channel", "interrupted")},
        "student_state": None if "student_state" in options.tasks else layout.get(cells, "student_state"),
    }
    system = "" if messages.talkers([message]) else messages.read_as([message], ())[1]
    log.note_matches(columns.selectors, {SYSTEM: system})
    place = native.text_or_none(layout.get(cells, "turn"), "turn") or ""
    line = line._replace(tutor=native.text_or_none(layout.get(cells, "tutor"), "tutor"))
    return line._replace(place=place, speaker=speaker, message=message, cells={**cells, SYSTEM: system})


def _first_cell_if_id(error: RowError, columns: Columns) -> str | None:
    """A stray separator moves every cell but the first."""
    if not (isinstance(error, MisshapenRow) and error.cells):
        return None
    first = dict.fromkeys(error.cells) | dict([next(iter(error.cells.items()))])
    return native.text_or_none(columns.layout(tuple(first)).get(first, "dialogue_id"), "dialogue_id")


def _lines(rows: Iterable[Row], columns: Columns, options: ReadOptions, log: ReadLog) -> Iterator[_Line]:
    """Merged cells give an id on their first row only. A row whose id can't be read spoils both of its neighbours."""
    conversation = None
    stray = None
    for origin, cells in rows:
        is_placed = False
        try:
            if isinstance(cells, RowError):
                own = _first_cell_if_id(cells, columns)
                conversation = own or conversation
                is_placed = own is not None
                raise cells
            conversation = _conversation_in(origin, cells, columns) or conversation
            is_placed = True
            line = _line(_Line(origin, conversation), cells, columns, options, log)
        except RowError as error:
            if not options.skip_bad_rows:
                log.bad_row(origin, error, skip=False)
            line = _Line(origin, conversation, error=error)
        if is_placed and stray:
            yield stray._replace(conversation=conversation)
        stray = None if is_placed else line
        if is_placed or conversation is not None:
            yield line
    if stray:
        yield stray


def _conversation(lines: list[_Line], columns: Columns, options: ReadOptions) -> Iterator[Record]:
    system = {SYSTEM: "\n".join(filter(None, (line.cells.get(SYSTEM) for line in lines)))}
    rows = [(columns.layout(tuple(n for n in line.cells if n != SYSTEM)), {**line.cells, **system}) for line in lines]

    def first(field: str) -> str | None:
        """Facts about the conversation may stand on any one of its rows."""
        return next(
            filter(None, (native.text_or_none(layout.get(cells, field), field) for layout, cells in rows)), None
        )

    tutors = speakers.tutors_among(messages.talkers(line.message for line in lines), options.tutor_speakers)
    spoken = [
        (turn, line, row)
        for line, row in zip(lines, rows, strict=True)
        for turn in messages.read_as([line.message], tutors)[0]
    ]
    turns = [turn for turn, _, _ in spoken]
    if native.is_unanswered(dialogues.merge_turns(turns), options):
        layout, cells = rows[0]
        fields = native.base_record(cells, layout, options) | {"student_state": None}
        yield native.unanswered_record(turns, lines[0].origin, lines[0].conversation, first("problem"), **fields)
        return
    # Each of the tutor's rows may give its own reference and state, which a lesson needs too.
    every_turn = options.every_turn or options.purpose == "lessons"
    found = native.conversation_records(turns, "", lines[0].conversation, first("problem"), every_turn)
    runs = [list(run) for _, run in groupby(spoken, lambda item: item[0].role)]
    positions = native.graded_turns(dialogues.merge_turns(turns), every_turn)
    tutor, reference = first("tutor"), native.read_reference(first("reference"))
    # Every row's cells are checked before the first record leaves.
    changes = []
    for position in positions:
        each = [native.base_record(cells, layout, options) for _, _, (layout, cells) in runs[position]]
        line = runs[position][0][1]
        named = None if line.speaker.casefold() in speakers.ROLES else line.speaker
        fields = each[-1] | {
            "labels": {task: label for own in each for task, label in own["labels"].items()},
            "tutor": each[-1]["tutor"] or tutor or named,
            "reference": each[-1]["reference"] or reference,
        }
        changes.append(fields | {"origin": line.origin})
    for record, own in zip(found, changes, strict=True):
        yield replace(record, **own)
