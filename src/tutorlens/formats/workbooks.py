"""Rows from Excel and OpenDocument workbooks."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import ParseError

from tutorlens.core import limits
from tutorlens.core.errors import RowError, TutorlensError, brief
from tutorlens.formats import opendocument
from tutorlens.formats.cells import NO_VALUE, as_seen
from tutorlens.formats.columns import Columns
from tutorlens.formats.headers import HEADER_WITHIN, Cells, filled, under_header
from tutorlens.formats.options import ReadLog
from tutorlens.formats.source import Row, Source, too_large

# Its name, whether it is hidden, and its rows.
Sheet = tuple[str, bool, Iterable[Sequence[Any]]]

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
# Other zip files, by a member that marks them, and how to get at what they hold.
_OTHER_ARCHIVES = {
    "word/document.xml": "is a Word document. Save the conversation as plain text, with a speaker before each turn.",
    "_journal/start.json": "is Inspect's own log. Convert it with `inspect log convert --to json`.",
    "header.json": "is Inspect's own log. Convert it with `inspect log convert --to json`.",
    "predictions.json": "is a BEA submission. Unzip it, or score it with `evaluate --predictions`.",
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, TypeError, EOFError, RecursionError)


def _excel_value(cell: Any, written: Any) -> object:
    from openpyxl.utils.escape import unescape

    if cell.value is None:
        return NO_VALUE if written.data_type == "f" and cell.data_type == "n" else ""
    return unescape(cell.value) if isinstance(cell.value, str) else as_seen(cell.value, cell.number_format)


def _filled_down(rows: Iterable[list[object]], grid: bytes) -> Iterator[list[object]]:
    """A merged cell stands in each of its rows, but is stored in the first alone."""
    from openpyxl.utils.cell import column_index_from_string

    merges: dict[int, list[tuple[int, int]]] = {}
    for column, first, last in _MERGED.findall(grid):
        merges.setdefault(int(first), []).append((column_index_from_string(column.decode()) - 1, int(last)))
    # By column: the last row of its merged cell, and its value.
    above: dict[int, tuple[int, object]] = {}
    for number, row in enumerate(rows, 1):
        for column, (last, value) in above.items() if above and filled(row) else ():
            if number <= last:
                row += [""] * (column + 1 - len(row))
                row[column] = value
        above |= {column: (last, row[column]) for column, last in merges.get(number, ()) if column < len(row)}
        yield row


def _streamed_sheets(content: bytes, grids: Mapping[str, bytes]) -> Iterator[Sheet]:
    """A row at a time, so that one far cell doesn't fill memory with empty ones."""
    import openpyxl

    def opened(data_only: bool) -> list[Any]:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheets: list[Any] = openpyxl.load_workbook(io.BytesIO(content), True, data_only=data_only).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()
        return sheets

    # One reading gives a formula's value, and another tells it from an empty cell.
    formulas = opened(data_only=False) if any(map(_FORMULA.search, grids.values())) else None
    for place, sheet in enumerate(opened(data_only=True)):
        pairs = zip(sheet.rows, formulas[place].rows, strict=True) if formulas else ((row, row) for row in sheet.rows)
        rows = (list(map(_excel_value, *pair)) for pair in pairs)
        yield sheet.title, sheet.sheet_state != "visible", _filled_down(rows, grids.get(sheet._worksheet_path, b""))


def _whole_sheets(content: bytes) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in workbook.sheets_metadata:
            grid = workbook.get_sheet_by_name(sheet.name).to_python(False)
            yield sheet.name, sheet.visible != SheetVisibleEnum.Visible, (list(map(as_seen, row)) for row in grid)
    except CalamineError as error:
        raise ValueError(error) from None


def _sheets(source: Source) -> Iterable[Sheet]:
    content = source.read_whole()
    if not source.head.startswith(b"PK"):
        return _whole_sheets(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {member.filename: member.file_size for member in archive.infolist()}
        if sum(members.values()) > limits.DOCUMENT_BYTES:
            raise too_large(source.name)
        if "xl/workbook.xml" in members:
            return _streamed_sheets(content, {name: archive.read(name) for name in members if "worksheets/" in name})
        if "content.xml" in members:
            return opendocument.sheets(io.BytesIO(archive.read("content.xml")))
    if "xl/workbook.bin" in members:
        return _whole_sheets(content)
    advice = next((text for mark, text in _OTHER_ARCHIVES.items() if mark in members), "is a zip file. Unzip it.")
    raise TutorlensError(f"{source.name}: {advice}")


def _cells(place: str, grid: Iterable[Sequence[Any]]) -> Iterator[Cells]:
    for number, cells in enumerate(grid, 1):
        if cells and filled(cells):
            yield f"{place}, row {number}", cells


def _rows(source: Source, columns: Columns, log: ReadLog) -> Iterator[Row]:
    tables = {}
    heads = {}
    hidden = set()
    for name, is_hidden, grid in _sheets(source):
        if is_hidden:
            hidden.add(name)
        table = _cells(f"{source.name}, sheet {name}", grid)
        if head := list(islice(table, HEADER_WITHIN)):
            tables[name] = chain(head, table)
            heads[name] = [cells for _, cells in head if not isinstance(cells, RowError)]
    # If no sheet has a header, the likeliest explains what is missing.
    likeliest = sorted(heads, key=lambda name: -max(map(columns.header_score, heads[name])))[:1]
    chosen = [name for name, first in heads.items() if any(map(columns.is_header, first))] or likeliest
    for name, first in heads.items():
        if name in chosen:
            if name in hidden:
                log.say_once(f"{source.name}: the sheet {brief(name)} is hidden, and is read. Delete it if it is old.")
            for origin, cells in under_header(tables[name], columns, log, is_ragged=True):
                yield Row(origin, {"sheet": name} | cells if len(chosen) > 1 and isinstance(cells, dict) else cells)
        elif sum(filled(cells) > 1 for cells in first) > 1:
            log.leave_out(f"{source.name}, sheet {name}", "a table without the columns needed", may_hold_replies=True)
        else:
            log.leave_out(f"{source.name}, sheet {name}", "a sheet of notes")


def rows(source: Source, columns: Columns, log: ReadLog) -> Iterator[Row]:
    try:
        yield from _rows(source, columns, log)
    except _DAMAGE as error:
        raise TutorlensError(f"{source.name}: is not a readable workbook ({error}). Export it again.") from None
