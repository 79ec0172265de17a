"""Rows from Excel and OpenDocument workbooks."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import ParseError

from tutorlens.core import limits
from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.formats.columns import Columns
from tutorlens.formats.headers import HEADER_WITHIN, Cells, filled, under_header
from tutorlens.formats.options import ReadLog
from tutorlens.formats.source import Row, Source, too_large

Sheets = dict[str, Iterable[Sequence[Any]]]

# Other zip files, by a member that marks them, and how to get at what they hold.
_OTHER_ARCHIVES = {
    "word/document.xml": "is a Word document. Save the conversation as plain text, with a speaker before each turn.",
    "_journal/start.json": "is Inspect's own log. Convert it with `inspect log convert --to json`.",
    "header.json": "is Inspect's own log. Convert it with `inspect log convert --to json`.",
    "predictions.json": "is a BEA submission. Unzip it, or score it with `evaluate --predictions`.",
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, KeyError, ValueError, TypeError, IndexError, EOFError)


def _streamed_sheets(content: io.BytesIO) -> Sheets:
    """A row at a time, so that one far cell doesn't fill memory with empty ones."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        workbook: Any = openpyxl.load_workbook(content, read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()
    return {sheet.title: sheet.iter_rows(values_only=True) for sheet in workbook.worksheets}


def _whole_sheets(content: io.BytesIO) -> Sheets:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(content)
        return {name: workbook.get_sheet_by_name(name).to_python(False) for name in workbook.sheet_names}
    except CalamineError as error:
        raise ValueError(error) from None


def _sheets(source: Source) -> Sheets:
    content = io.BytesIO(source.read_whole())
    if not source.head.startswith(b"PK"):
        return _whole_sheets(content)
    with zipfile.ZipFile(content) as archive:
        members = {member.filename: member.file_size for member in archive.infolist()}
    if sum(members.values()) > limits.DOCUMENT_BYTES:
        raise too_large(source.name)
    content.seek(0)
    if "xl/workbook.xml" in members:
        return _streamed_sheets(content)
    if "xl/workbook.bin" in members or "content.xml" in members:
        return _whole_sheets(content)
    advice = next((text for mark, text in _OTHER_ARCHIVES.items() if mark in members), "is a zip file. Unzip it.")
    raise TutorlensError(f"{source.name}: {advice}")


def _value(cell: object) -> object:
    from openpyxl.utils.escape import unescape

    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell if isinstance(cell, int | float) else "" if cell is None else unescape(str(cell))


def _cells(place: str, grid: Iterable[Sequence[Any]]) -> Iterator[Cells]:
    for number, row in enumerate(grid, 1):
        if row and filled(cells := list(map(_value, row))):
            yield f"{place}, row {number}", cells


def _rows(source: Source, columns: Columns, log: ReadLog) -> Iterator[Row]:
    tables = {}
    heads = {}
    for name, grid in _sheets(source).items():
        table = _cells(f"{source.name}, sheet {name}", grid)
        if head := list(islice(table, HEADER_WITHIN)):
            tables[name] = chain(head, table)
            heads[name] = [cells for _, cells in head if not isinstance(cells, RowError)]
    # If no sheet has a header, the likeliest explains what is missing.
    likeliest = sorted(heads, key=lambda name: -max(map(columns.header_score, heads[name])))[:1]
    chosen = [name for name, first in heads.items() if any(map(columns.is_header, first))] or likeliest
    for name, first in heads.items():
        if name in chosen:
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
