"""Name a table's cells by its header. Whatever else it holds is accounted for."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any

from tutorlens.core.errors import RowError, TutorlensError, brief
from tutorlens.formats.columns import Columns
from tutorlens.formats.options import ReadLog
from tutorlens.formats.source import Row

HEADER_WITHIN = 30
# A row above the header that fills this share of its columns is no title.
_SHARE_OF_A_ROW = 0.75

Cells = tuple[str, Sequence[Any] | RowError]


class MisshapenRow(RowError):
    """Its first cells may still show which conversation it belongs to."""

    def __init__(self, message: str, cells: dict[str, Any]) -> None:
        super().__init__(message)
        self.cells = cells


def filled(cells: Sequence[Any] | RowError) -> int:
    return 1 if isinstance(cells, RowError) else sum(bool(str(cell).strip()) for cell in cells)


def _first_header(head: Sequence[Cells], columns: Columns) -> int:
    """Failing one that names every column needed, the likeliest, which then explains what is missing."""
    rows = [() if isinstance(cells, RowError) else cells for _, cells in head]
    for position, cells in enumerate(rows):
        if columns.is_header(cells):
            return position
    known = list(map(columns.header_score, rows))
    scores = list(zip(known, map(filled, rows), strict=True))
    return known.index(max(known)) if max(known) > 1 else scores.index(max(scores))


def _names(origin: str, header: Sequence[Any] | RowError, columns: Columns) -> list[str]:
    if isinstance(header, RowError):
        raise TutorlensError(f"{origin}: {header}")
    names = [str(cell).strip() for cell in header]
    seen = set()
    for index, name in enumerate(names):
        if name and name in seen:
            if columns.header_score([name]):
                raise TutorlensError(f"{origin}: the column {brief(name)} occurs twice. Rename or remove one.")
            names[index] = f"{name} {index + 1}"
        seen.add(name)
    return names


def _above_header(rows: Sequence[Cells], width: int, log: ReadLog) -> Iterator[Row]:
    for origin, cells in rows:
        has_dialogue = isinstance(cells, RowError) or any("student:" in str(cell).lower() for cell in cells)
        if has_dialogue or filled(cells) >= max(_SHARE_OF_A_ROW * width, 3):
            yield Row(origin, RowError("stands above the header, and looks like data. Move the header to the top."))
        else:
            log.leave_out(origin, "a title above the header")


def _named(names: list[str], cells: Sequence[Any], is_ragged: bool) -> dict[str, Any] | RowError:
    """A sheet's cells can't slip into the next column, so its rows may have any length."""
    width = max(len(names), len(cells)) if is_ragged else len(names)
    pairs = zip([*names, *[""] * (width - len(names))], [*cells, *[""] * (width - len(cells))], strict=False)
    named = {name or f"column {number}": cell for number, (name, cell) in enumerate(pairs, 1) if name or cell != ""}
    if not is_ragged and (filled(cells[len(names) :]) or any(names[len(cells) :])):
        return MisshapenRow(
            f"has {len(cells)} cells under a header of {len(names)}. "
            "Give every column a cell, and quote cells that hold the separator or a line break.",
            named,
        )
    return named


def under_header(table: Iterator[Cells], columns: Columns, log: ReadLog, is_ragged: bool = False) -> Iterator[Row]:
    """Files that were joined have a header each. Empty rows hold nothing to lose."""
    rows = (row for row in table if isinstance(row[1], RowError) or any(str(cell).strip() for cell in row[1]))
    head = list(islice(rows, HEADER_WITHIN))
    if not head:
        return
    position = _first_header(head, columns)
    origin, header = head[position]
    names = _names(origin, header, columns)
    yield from _above_header(head[:position], filled(header), log)
    for (origin, cells), (_, following) in pairwise(chain(head[position + 1 :], rows, [("", ())])):
        if isinstance(cells, RowError):
            yield Row(origin, cells)
        elif following == header and filled(cells) == 1 < filled(header):
            yield from _above_header([(origin, cells)], len(names), log)
        elif cells == header or columns.is_header(cells):
            names = _names(origin, cells, columns)
        elif is_ragged and not filled(cells[: len(names)]):
            log.leave_out(origin, "a cell beside the table")
        else:
            yield Row(origin, _named(names, cells, is_ragged))
