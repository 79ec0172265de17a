"""Rows from CSV and TSV."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice

from tutorlens.core import limits
from tutorlens.core.errors import TutorlensError
from tutorlens.formats.columns import Columns
from tutorlens.formats.headers import HEADER_WITHIN, Cells, under_header
from tutorlens.formats.options import ReadLog
from tutorlens.formats.source import Row, Source, line_too_long

_DELIMITERS = ",;\t|"


def _fit(head: Sequence[str], delimiter: str, columns: Columns) -> tuple[int, int]:
    """The most known names in one line, and the width of the first."""
    split = [next(csv.reader([line[:10_000]], delimiter=delimiter), []) for line in head]
    return max(map(columns.header_score, split)), len(split[0])


def has_header(head: Sequence[str], columns: Columns) -> bool:
    return any(_fit(head, delimiter, columns)[0] > 1 for delimiter in _DELIMITERS)


def rows(source: Source, columns: Columns, log: ReadLog, names_rows: bool = False) -> Iterator[Row]:
    """`names_rows` is for a sheet that people fill in, where one row may take several lines."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARS))
    lines = _bounded(source)
    head = list(islice(lines, HEADER_WITHIN))
    delimiter = max(_DELIMITERS, key=lambda own: _fit(head, own, columns))
    return under_header(_cells(source.name, chain(head, lines), delimiter, names_rows), columns, log)


def _bounded(source: Source) -> Iterator[str]:
    for number, line in enumerate(source.lines(), 1):
        if len(line) > limits.LINE_CHARS:
            raise line_too_long(source.name, number)
        yield line


def _cells(name: str, lines: Iterator[str], delimiter: str, names_rows: bool) -> Iterator[Cells]:
    # Strict, because otherwise an unclosed quote swallows the rows after it in silence.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for number in count(1):
        origin = f"{name}, row {number}" if names_rows else f"{name}, line {reader.line_num + 1}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise TutorlensError(
                f'{origin}: a quote is unclosed or misplaced ({error}). Quote the whole cell, and write " as "" in it.'
            ) from None
        yield origin, cells
