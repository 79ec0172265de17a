"""The sheets of an OpenDocument workbook. The libraries for it lose percentages and errors."""

from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, parse

from tutorlens.formats.cells import NO_VALUE, as_seen

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_MOST_COLUMNS = 16_384
_MOST_ROWS = 1_048_576
_BREAKS = {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}


def _text(element: Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), _MOST_COLUMNS)
    inside = "".join(_text(child) + (child.tail or "") for child in element)
    return _BREAKS.get(element.tag, "") + (element.text or "") + inside


def _value(cell: Element) -> object:
    shown = "\n".join(map(_text, cell.findall(f"{_TEXT}p")))
    kind = cell.get(f"{_OFFICE}value-type")
    if kind == "date":
        date = cell.get(f"{_OFFICE}date-value", "")
        return date.replace("T", " ") if "T" in date else f"{date} 00:00:00"
    if kind in ("float", "percentage") and "/" not in shown and not shown.startswith(("#", "Err:")):
        return as_seen(float(cell.get(f"{_OFFICE}value", 0)), "%" * (kind == "percentage"))
    return NO_VALUE if cell.get(f"{_TABLE}formula") and not len(cell) else shown


def _rows(table: Element) -> Iterator[list[object]]:
    count = 0
    for row in table.iter(f"{_TABLE}table-row"):
        cells: list[object] = []
        blanks = 0
        for cell in row:
            repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            if (value := _value(cell)) == "":
                blanks += repeats
            elif len(cells) + blanks + repeats > _MOST_COLUMNS:
                raise ValueError("it has more columns than a sheet can")
            else:
                cells += [""] * blanks + [value] * repeats
                blanks = 0
        repeats = int(row.get(f"{_TABLE}number-rows-repeated", 1))
        count += repeats
        if cells and count > _MOST_ROWS:
            raise ValueError("it has more rows than a sheet can")
        yield from [cells] * min(repeats, max(_MOST_ROWS - count + repeats, 0))


def sheets(content: IO[bytes]) -> Iterator[tuple[str, bool, Iterator[list[object]]]]:
    """From content.xml: each sheet's name, whether it is hidden, and its rows."""
    root = parse(content).getroot()
    hidden = {
        style.get(f"{_STYLE}name")
        for style in root.iter(f"{_STYLE}style")
        if any(own.get(f"{_TABLE}display") == "false" for own in style)
    }
    for table in root.iter(f"{_TABLE}table"):
        yield table.get(f"{_TABLE}name", ""), table.get(f"{_TABLE}style-name") in hidden, _rows(table)
