"""Stream records from any supported input."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from tutorlens.core import tally
from tutorlens.core.errors import EmptyFileError, RowError, TutorlensError, brief, listing, unknown
from tutorlens.core.lessons import is_an_audit
from tutorlens.core.records import Record
from tutorlens.core.values import plain
from tutorlens.formats import (
    datasets,
    exports,
    json_rows,
    native,
    parquet,
    published,
    spoken,
    tables,
    transcript,
    workbooks,
)
from tutorlens.formats.cells import checked
from tutorlens.formats.columns import Columns
from tutorlens.formats.frames import rows_of
from tutorlens.formats.headers import HEADER_WITHIN
from tutorlens.formats.options import ReadLog, ReadOptions, fold_speakers
from tutorlens.formats.source import Row, Source, open_source

Input = str | os.PathLike[str]

_CONTAINERS = {"jsonl": "json", "tsv": "csv"} | {own: own for own in ("json", "csv", "excel", "parquet", "vtt", "text")}
SHAPES = ("native", "chat", "sharegpt", "transcript", *published.READERS)
FORMATS = (*_CONTAINERS, *SHAPES)
_BAD_ROWS_AT_THE_START = 100
_NO_CHAT = (
    "this is no chat, and no table of replies. In a chat, each turn opens with a speaker and a colon. "
    "A table has a header such as history,reply."
)
_MOST_WORDS_OF_A_NAME = 8
_CHARS_OF_A_LOOK = 200_000
_SUFFIXES = frozenset(".jsonl .ndjson .json .csv .tsv .txt .vtt .srt .xlsx .xlsm .xlsb .xls .ods .parquet".split())  # noqa: SIM905
_ROTATION = re.compile(r"(?<=[a-z])[.-][\d_t:.-]+$")
_HOLD_NO_REPLIES = re.compile(
    r"\.(md|rst|html?|css|js|py|ipynb|sh|toml|ya?ml|ini|cfg|lock|crc|png|jpe?g|gif|svg)|readme|licen[cs]e|makefile|thumbs.db"
)


def _files_under(folder: Path) -> list[Path]:
    """Linked folders too, each once. Hidden files and the locks of open workbooks are passed over."""
    found = []
    seen = set()

    def refuse(error: OSError) -> None:
        raise TutorlensError(f"{error.filename}: can't be read ({error.strerror}). Check its permissions.")

    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(root)
        folders[:] = [] if real in seen else sorted(name for name in folders if not name.startswith("."))
        if real not in seen:
            found += [Path(root, name) for name in names if not name.startswith((".", "~$"))]
        seen.add(real)
    return sorted(found)


def _is_prose(row: Row) -> bool:
    """Whether text that was tried as a table has sentences for a header."""
    names = list(row.cells) if isinstance(row.cells, dict) else []
    return len(names) == 1 or any(len(name.split()) > _MOST_WORDS_OF_A_NAME for name in names[:2])


class Reader:
    """Reads inputs with one set of options, and keeps a log of what it met."""

    def __init__(self, options: ReadOptions | None = None, is_quiet: bool = False) -> None:
        self.options = options or ReadOptions()
        if self.options.format not in (None, *FORMATS):
            raise TutorlensError(unknown("format", str(self.options.format), FORMATS))
        self.log = ReadLog(is_quiet)
        self._columns = Columns(self.options.columns, self.options.tasks)

    def read(self, inputs: Iterable[Input]) -> Iterator[Record]:
        """Paths, folders, "-" and data sets' names, in order."""
        return self.accounted(self._read(inputs))

    def accounted(self, records: Iterator[Record]) -> Iterator[Record]:
        """The same records. The last also holds what was left out, so that its result can."""
        held = None
        for record in records:
            if held:
                yield held
            held = record
        if held:
            held.left_out = self.log.take_left_out()
            yield held

    def _read(self, inputs: Iterable[Input]) -> Iterator[Record]:
        requests = self._requests()
        for name in inputs:
            if isinstance(name, str) and name in datasets.DATASETS and not Path(name).is_file():
                rows, *extra = map(self.read_file, datasets.fetch(name))
                yield from datasets.merge(rows, extra[0]) if extra else rows
            else:
                for path in self.files_in(name):
                    yield from self.read_file(path, requests=requests)
        if requests:
            yield from self._records(None, "json", exports.as_native(requests.unanswered(), self.log))

    def _requests(self) -> exports.Requests | None:
        if not self.options.requests:
            return None
        with open_source(self.options.requests) as source:
            return exports.Requests(self.rows(source, source.container))

    def files_in(self, name: Input) -> list[Path]:
        path = Path(name)
        if not path.is_dir():
            if str(name) != "-" and not path.exists():
                raise TutorlensError(f"{name}: there is no such file. Give a path, or {listing(datasets.DATASETS)}.")
            return [path]
        files = []
        for file in _files_under(path):
            # A rotated log keeps its kind before a date or a number.
            suffix = Path(_ROTATION.sub("", file.name.lower().removesuffix(".gz"))).suffix
            if not file.is_file():
                self.log.leave_out(str(file), "a broken link, or no plain file", may_hold_replies=True)
            elif not file.stat().st_size:
                self.log.leave_out(str(file), "empty")
            elif suffix in _SUFFIXES:
                files.append(file)
            else:
                is_harmless = _HOLD_NO_REPLIES.fullmatch(suffix) or _HOLD_NO_REPLIES.fullmatch(file.name.lower())
                self.log.leave_out(str(file), "of a kind that isn't read", not is_harmless)
        if not files:
            raise TutorlensError(f"{name}: the folder holds no data file ({listing(sorted(_SUFFIXES))}).")
        return files

    def read_file(
        self, path: Path | str, content: bytes | None = None, requests: exports.Requests | None = None
    ) -> Iterator[Record]:
        with open_source(path, content) as source:
            container = self._container(source)
            yield from self._records(source.name, container, self._unpacked(self.rows(source, container), requests))

    def read_rows(self, rows: Iterable[Mapping[str, Any]], name: str = "row") -> Iterator[Record]:
        """Rows that are already in memory, numbered from 0."""
        numbered = (
            Row(
                f"{name} {index}",
                plain(dict(row)) if isinstance(row, Mapping) else RowError(f"is {brief(row)}, not a mapping."),
            )
            for index, row in enumerate(rows_of(rows))
        )
        return self.accounted(self._records(None, "memory", self._unpacked(numbered, self._requests())))

    def fields(self) -> dict[str, str]:
        """The column that each field was found in by its name."""
        try:
            return self._columns.layout(tuple(self.log.columns)).fields
        except RowError:
            return {}

    def near_misses(self, names: Iterable[str]) -> dict[str, str]:
        return self._columns.near_misses(names)

    def _container(self, source: Source) -> str:
        if self.options.format in _CONTAINERS:
            return _CONTAINERS[self.options.format]
        if source.container != "csv":
            return source.container
        lines = source.opening()[:_CHARS_OF_A_LOOK].splitlines()
        if tables.has_header(lines[:HEADER_WITHIN], self._columns):
            return "csv"
        return "text" if spoken.opens_a_chat(source.name, lines) else "csv"

    def rows(self, source: Source, container: str) -> Iterator[Row]:
        is_for_labels = self.options.purpose == "labels"
        if container == "csv":
            rows = tables.rows(source, self._columns, self.log, names_rows=is_for_labels)
        elif container == "excel":
            rows = workbooks.rows(source, self._columns, self.log)
        else:
            readers = {"json": json_rows.rows, "parquet": parquet.rows, "vtt": spoken.caption_rows}
            return readers.get(container, spoken.chat_rows)(source)
        # A label joins its reply by an id, whatever a spreadsheet did to the text.
        return rows if is_for_labels else checked(rows, self._columns, self.log)

    def _unpacked(self, rows: Iterator[Row], requests: exports.Requests | None) -> Iterator[Row]:
        if self.options.rows:
            rows = exports.nested(rows, self.options.rows)
        rows = exports.as_native(requests.joined(rows) if requests else rows, self.log)
        return self._by_tutor(rows) if len(self._columns.replies) > 1 else rows

    def _by_tutor(self, rows: Iterator[Row]) -> Iterator[Row]:
        for origin, wide in rows:
            try:
                each = [wide] if isinstance(wide, RowError) else self._columns.by_tutor(wide)
            except RowError as error:
                each = [error]
            yield from (Row(origin, own) for own in each)

    def _records(self, file: str | None, container: str, rows: Iterator[Row]) -> Iterator[Record]:
        dropped = tally.dropped
        dropped.unseen.clear()
        dropped.unread.clear()
        for record in self._of_rows(file, container, rows):
            record.covers_history &= not self.options.last_turn
            self.log.tool_steps.add_reply(record.tutor, record.dialogue.hash)
            if dropped.unseen or dropped.unread:
                self.log.unseen += dropped.unseen
                record.unread = list(dropped.unread.elements())[
                    : None if record.is_whole_chat or record.from_every_turn else 1
                ]
                dropped.unseen.clear()
                dropped.unread.clear()
            yield record

    def _of_rows(self, file: str | None, container: str, rows: Iterator[Row]) -> Iterator[Record]:
        head: list[Row] = []
        for row in rows:  # the first good row shows the shape
            head.append(row)
            if not isinstance(row.cells, RowError) or len(head) == _BAD_ROWS_AT_THE_START:
                break
        if not head:
            if file:
                raise EmptyFileError(f"{file}: has no rows. Give a file with at least one reply below any header.")
            return
        rows = self._watch_columns(file, chain(head, rows)) if self._columns.selectors else chain(head, rows)
        if not isinstance(head[-1].cells, RowError):
            self.log.columns |= dict.fromkeys(map(str, head[-1].cells))
        shape = self._shape(head[-1], is_table=container in ("csv", "excel", "parquet"))
        self.log.formats[f"{shape} ({container})"] = None
        if shape == "transcript":
            yield from transcript.records(rows, self._columns, self.options, self.log)
            return
        above = None
        for index, (origin, cells) in enumerate(rows):
            try:
                if isinstance(cells, RowError):
                    raise cells
                if shape in published.READERS:
                    yield from published.READERS[shape](origin, index, dict(cells), self.options)
                else:
                    for record in native.records(origin, cells, self._columns, self.options, self.log):
                        above = native.continued(record, above) if native.CONTINUES in record.meta else record
                        yield above
            except RowError as error:
                self.log.bad_row(origin, error, self.options.skip_bad_rows)

    def _shape(self, row: Row, is_table: bool) -> str:
        if self.options.format in SHAPES:
            return self.options.format
        if isinstance(row.cells, RowError):
            return "native"
        if "grader" in row.cells and "history_hash" in row.cells:
            raise TutorlensError(f"{row.origin}: these are saved results, with no history. Give the original replies.")
        if is_an_audit(row.cells):
            raise TutorlensError(f"{row.origin}: these are saved audits. Give the original lessons.")
        if not self._columns.selectors and (shape := published.recognise(row.cells)):
            return shape
        try:
            layout = self._columns.layout(tuple(row.cells))
            if layout.has("speaker", "text"):
                return "transcript"
            if is_table and not native.has_replies(layout, self.options):
                if _is_prose(row):
                    raise RowError(_NO_CHAT)
                raise native.missing_column(row.cells, layout)
        except RowError as error:  # a fault of the header, which no skipping can mend
            raise TutorlensError(f"{row.origin}: {error}") from error
        return "chat" if layout.has("messages") else "native"

    def _watch_columns(self, file: str | None, rows: Iterator[Row]) -> Iterator[Row]:
        """A `--column` that finds nothing in a whole file is a typing mistake."""
        selectors, names = self._columns.selectors, list[str]()
        for row in rows:
            if not isinstance(row.cells, RowError):
                names = list(row.cells)
                self.log.note_matches(selectors, row.cells)
            yield row
        for name, selector in selectors.items():
            if name not in self.log.matched and (selector.pattern or selector.path not in names):
                raise TutorlensError(
                    f"{file or 'the rows'}: --column {name}={selector.path} finds nothing in any row. "
                    f"Check it against the columns: {listing(names)}."
                )


def read(
    *sources: Input | Iterable[Mapping[str, Any]],
    format: str | None = None,
    columns: Mapping[str, str | list[str]] | None = None,
    tutor_speaker: str | Iterable[str] = (),
    every_turn: bool = False,
    skip_bad_rows: bool = False,
    rows: str | None = None,
    requests: Input | None = None,
) -> Iterator[Record]:
    """Stream records from files, folders, "-", data sets' names, data frames, or iterables of dicts.

    The keywords are the command's flags. Skipped rows are named on the "tutorlens" logger.
    """
    options = options_of(format, columns, tutor_speaker, skip_bad_rows, rows, requests)
    return read_with(replace(options, every_turn=every_turn), sources)


def options_of(
    format: str | None,
    columns: Mapping[str, str | list[str]] | None,
    tutor_speaker: str | Iterable[str],
    skip_bad_rows: bool,
    rows: str | None,
    requests: Input | None,
) -> ReadOptions:
    speakers = fold_speakers((tutor_speaker,) if isinstance(tutor_speaker, str) else tutor_speaker)
    path = None if requests is None else str(requests)
    return ReadOptions(format, columns or {}, speakers, skip_bad_rows=skip_bad_rows, rows=rows, requests=path)


def read_with(options: ReadOptions, sources: Sequence[Input | Iterable[Mapping[str, Any]]]) -> Iterator[Record]:
    reader = Reader(options)
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    if len(paths) == len(sources):  # together, since they may be parts of one batch's output
        return reader.read(paths)
    return chain.from_iterable(
        reader.read([source]) if isinstance(source, str | os.PathLike) else reader.read_rows(source)
        for source in sources
    )
