"""Rows from CSV, TSV, Excel and Parquet."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from tutorlens.core import limits
from tutorlens.core.errors import RowError, TutorlensError, brief
from tutorlens.formats.source import NOT_TEXT, Row, Source, check_expansion, is_valid_text, line_too_long, too_large

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30
_PARQUET_BATCH = 1024

# Counts the cells of a row that name a known column.
HeaderScore = Callable[[Sequence[Any]], int]
Cells = tuple[str, Sequence[Any] | RowError]


def csv_rows(source: Source, header_score: HeaderScore) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARS))
    lines = _bounded(source)
    head = list(islice(lines, _HEADER_WITHIN))

    def fit(delimiter: str) -> tuple[int, int]:
        split = [next(csv.reader([line[:10_000]], delimiter=delimiter), []) for line in head]
        return max(map(header_score, split)), len(split[0])

    return _under_header(_csv_cells(source.name, chain(head, lines), max(_DELIMITERS, key=fit)), header_score)


def _bounded(source: Source) -> Iterator[str]:
    for number, line in enumerate(source.lines(), 1):
        if len(line) > limits.LINE_CHARS:
            raise line_too_long(source.name, number)
        yield line


def _csv_cells(name: str, lines: Iterator[str], delimiter: str) -> Iterator[Cells]:
    # Strict, because otherwise an unclosed quote swallows the rows after it in silence.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        origin = f"{name}, line {reader.line_num + 1}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise TutorlensError(
                f'{origin}: a quote is unclosed or misplaced ({error}). Quote the whole cell, and write " as "" in it.'
            ) from None
        yield origin, cells if all(map(is_valid_text, cells)) else RowError(NOT_TEXT)


def excel_rows(source: Source, header_score: HeaderScore) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(source.read_whole())
    try:
        if source.head.startswith(b"PK"):
            with zipfile.ZipFile(content) as archive:
                if sum(member.file_size for member in archive.infolist()) > limits.DOCUMENT_BYTES:
                    raise too_large(source.name)
            content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        sheets = {name: workbook.get_sheet_by_name(name).to_python(False) for name in workbook.sheet_names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise TutorlensError(f"{source.name}: is not a readable workbook ({error}). Save it again as .xlsx.") from None
    # Sheets of notes or charts have no header; if no sheet has one, the first explains what is missing.
    with_header = [name for name, grid in sheets.items() if any(header_score(r) > 1 for r in grid[:_HEADER_WITHIN])]
    for name in with_header or [name for name, grid in sheets.items() if grid][:1]:
        numbered = (
            (f"{source.name}, sheet {name}, row {number}", [_excel_value(cell) for cell in cells])
            for number, cells in enumerate(sheets[name], 1)
        )
        yield from _under_header(numbered, header_score)


def _excel_value(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell if isinstance(cell, str | int | float) else str(cell)


def _under_header(table: Iterator[Cells], header_score: HeaderScore) -> Iterator[Row]:
    """Name the cells by the header, which may stand below a title. Empty rows hold nothing to lose."""
    filled = (row for row in table if isinstance(row[1], RowError) or any(str(cell).strip() for cell in row[1]))
    head = list(islice(filled, _HEADER_WITHIN))
    if not head:
        return
    scores = [(0, 0) if isinstance(c, RowError) else (header_score(c), sum(x != "" for x in c)) for _, c in head]
    known = [count for count, _ in scores]
    position = known.index(max(known)) if max(known) > 1 else scores.index(max(scores))
    origin, header = head[position]
    if isinstance(header, RowError):
        raise TutorlensError(f"{origin}: {header}")
    names = [str(cell).strip() for cell in header]
    for index, name in enumerate(names):
        if name and name in names[:index]:
            if header_score([name]):
                raise TutorlensError(f"{origin}: the column {brief(name)} occurs twice. Rename or remove one.")
            names[index] = f"{name} {index + 1}"
    for origin, cells in chain(head[position + 1 :], filled):
        if cells != header:  # joined files repeat their header
            yield Row(origin, cells if isinstance(cells, RowError) else _named(names, cells))


def _named(names: list[str], cells: Sequence[Any]) -> dict[str, Any] | RowError:
    if any(str(cell).strip() for cell in cells[len(names) :]) or any(names[len(cells) :]):
        return RowError(
            f"has {len(cells)} cells under a header of {len(names)}. "
            "Give every column a cell, and quote cells that hold the separator or a line break."
        )
    pairs = enumerate(zip(names, cells, strict=False), 1)
    return {name or f"column {number}": cell for number, (name, cell) in pairs if name or cell != ""}


def parquet_rows(source: Source) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    number = 0
    try:
        content = source.path or io.BytesIO(source.read_whole())
        with pyarrow.parquet.ParquetFile(content, buffer_size=1 << 20, pre_buffer=False) as file:
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                stored = sum(group.column(index).total_compressed_size for index in range(group.num_columns))
                check_expansion(source.name, group.total_byte_size, stored)
            for batch in file.iter_batches(_PARQUET_BATCH, use_threads=False):
                for cells in batch.to_pylist():
                    number += 1
                    yield Row(f"{source.name}, row {number}", cells)
    except (pyarrow.ArrowException, OSError) as error:
        raise TutorlensError(f"{source.name}: is not a readable Parquet file ({error}). Export it again.") from None
