"""A sheet's cells as the person saw them, and the cells that the spreadsheet spoiled."""

import datetime
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from tutorlens.core import tally
from tutorlens.core.errors import RowError, brief
from tutorlens.formats.columns import Columns
from tutorlens.formats.options import ReadLog
from tutorlens.formats.source import Row

# What stands for a formula whose value the file doesn't hold.
NO_VALUE = "#NO VALUE!"
_MOST_CHARS_IN_EXCEL = 32_767
_TEXT_FIELDS = ("history", "reply", "messages", "text", "problem", "reference")
_ERROR = re.compile(r"#(?:NAME\?|N/A|(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)|Err:5\d\d")
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# As a workbook holds a date, and as Excel writes one in CSV.
_DATE = re.compile(rf"\d{{4}}-\d\d-\d\d 00:00:00|\d\d?-{_MONTH}|{_MONTH}-\d\d")
_LONGEST_SPOILED = 19
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')
_FRACTION = re.compile(r"[?#0]/([?#0]+|\d+)")


def _fraction(value: float, bottom: str) -> str:
    if bottom.strip("?#0"):
        denominator = int(bottom)
    else:
        denominator = Fraction(value).limit_denominator(10 ** len(bottom) - 1).denominator
    whole, top = divmod(round(abs(value) * denominator), denominator)
    words = [str(whole)] * bool(whole or not top) + [f"{top}/{denominator}"] * bool(top)
    return "-" * (value < 0) + " ".join(words)


def as_seen(value: object, number_format: str = "") -> object:
    if isinstance(value, datetime.time):
        return f"{value.hour}:{value:%M:%S}".removesuffix(":00")
    if type(value) is datetime.date:
        return f"{value} 00:00:00"
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    codes = _LITERAL.sub("", number_format)
    if "%" in codes:
        return f"{value * 100:.12g}%"
    if found := _FRACTION.search(codes):
        return _fraction(value, found[1])
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _fault(name: str, cell: str) -> RowError | None:
    about = f"its cell under {brief(name)}"
    if cell == NO_VALUE:
        return RowError(f"{about} is a formula with no stored value. Open the file in a spreadsheet, and save it.")
    if _ERROR.fullmatch(cell):
        return RowError(f"{about} is the spreadsheet's error {cell}. Put ' before text that opens with =, + or -.")
    if _DATE.fullmatch(cell):
        date = cell.removesuffix(" 00:00:00")
        return RowError(
            f"{about} is the date {date}. Excel makes a date of a fraction such as 3/4: "
            "format the column as text, and type it again."
        )
    return None


def _is_suspect(cell: Any) -> bool:
    if type(cell) is not str:
        return False
    return len(cell) == _MOST_CHARS_IN_EXCEL or (len(cell) <= _LONGEST_SPOILED and _fault("", cell) is not None)


def _read_names(cells: dict[str, Any], columns: Columns) -> set[str]:
    layout = columns.layout(tuple(cells))
    paths = [layout.selectors[field].path for field in _TEXT_FIELDS if field in layout.selectors]
    return {layout.fields[field] for field in _TEXT_FIELDS if field in layout.fields} | columns.named(cells, paths)


def _check(origin: str, cells: dict[str, Any], columns: Columns, log: ReadLog) -> None:
    read = _read_names(cells, columns)
    for name, cell in cells.items():
        if name in read and _is_suspect(cell):
            if fault := _fault(name, cell):
                raise fault
            log.say_once(f"{origin}: its cell under {brief(name)} is cut at Excel's limit of 32,767 characters.")
            tally.dropped.unread["a cell that Excel cut"] += 1


def checked(rows: Iterable[Row], columns: Columns, log: ReadLog) -> Iterator[Row]:
    """Only the cells that are read as text matter."""
    for row in rows:
        try:
            if isinstance(row.cells, dict) and any(map(_is_suspect, row.cells.values())):
                _check(row.origin, row.cells, columns, log)
        except RowError as error:
            row = Row(row.origin, error)
        yield row
