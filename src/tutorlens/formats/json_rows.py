"""Rows from JSON Lines, a JSON array, or indented JSON objects one after another."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from tutorlens.core import limits
from tutorlens.core.errors import RowError, TutorlensError, brief
from tutorlens.formats.source import UNICODE, Row, Source, line_too_long, too_large

_SPACE = re.compile(r"\s*")
_TOO_DEEP = f"is nested more than {limits.NESTING} levels deep, which is past the limit. Flatten it."


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    cells = dict(pairs)
    if len(cells) < len(pairs):
        for key, value in pairs:
            if cells[key] != value:
                raise RowError(f"the key {brief(key)} occurs twice in one object. Rename or remove one.")
    return cells


# Python and pandas write NaN for a missing value.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)


def parse(text: str) -> Any:
    """One JSON value, within the limits."""
    try:
        # The quick parser is for flat rows, where a plain count of keys shows that none is repeated.
        if "[" not in text and text.count("{") == 1 and text.count('":') == len(flat := msgspec.json.decode(text)):
            return flat
    except (ValueError, TypeError, msgspec.DecodeError):
        pass  # the standard parser accepts more, and explains better
    try:
        return _checked(_DECODER.decode(text), text)
    except (ValueError, RecursionError) as error:
        raise RowError(_explain(error)) from None


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"is not valid JSON ({cause} at column {error.colno}). It may be cut off: fix or remove it."
    return f"{error}"


def _checked(value: Any, text: str) -> Any:
    if text.count("{") + text.count("[") > limits.NESTING and _depth(value) > limits.NESTING:
        raise RowError(_TOO_DEEP)
    try:
        msgspec.json.encode(value)  # the standard parser lets through what no result could hold
    except UnicodeEncodeError:
        raise RowError("holds half of an escaped character, such as a cut-off emoji. Fix or remove it.") from None
    return value


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth


def _as_cells(value: Any) -> dict[str, Any]:
    if isinstance(value, list) and value and all(isinstance(item, dict) and "role" in item for item in value):
        return {"messages": value}
    if not isinstance(value, dict):
        raise RowError(f'is {brief(value)}, not an object such as {{"history": ..., "reply": ...}}.')
    return value


def rows(source: Source) -> Iterator[Row]:
    lines = enumerate(source.lines(UNICODE), 1)
    number, first = next(((number, line) for number, line in lines if line.strip()), (1, ""))
    start = first.lstrip()
    is_message_list = re.match(r'\[\s*\{\s*"(role|content)"', start) and start.rstrip().endswith("]")
    if (start.startswith("[") and not is_message_list) or start.rstrip().endswith(("{", "[", '",')):
        yield from _document(source.name, number, chain([first], (line for _, line in lines)))
        return
    for number, line in chain([(number, first)], lines):  # noqa: B020
        if len(line) > limits.LINE_CHARS:
            raise line_too_long(source.name, number)
        if line.strip():
            try:
                cells: dict[str, Any] | RowError = _as_cells(parse(line))
            except RowError as error:
                cells = error
            yield Row(f"{source.name}, line {number}", cells)


def _document(name: str, number: int, lines: Iterator[str]) -> Iterator[Row]:
    pieces, size = [], 0
    for piece in lines:
        size += len(piece)
        if size > limits.DOCUMENT_BYTES:
            raise too_large(name)
        pieces.append(piece)
    text, first_line, counted = "".join(pieces), number, 0
    del pieces
    for start, end, value in _values(name, first_line, text):
        number += text.count("\n", counted, start)
        counted = start
        try:
            cells: dict[str, Any] | RowError = _as_cells(_checked(value, text[start:end]))
        except RowError as error:
            cells = error
        yield Row(f"{name}, line {number}", cells)


def _values(name: str, first_line: int, text: str) -> Iterator[tuple[int, int, Any]]:
    """Each element of a top-level array, or each top-level value, with its span."""

    def skip_space(position: int) -> int:
        return match.end() if (match := _SPACE.match(text, position)) else position

    position = skip_space(0)
    in_array = text.startswith("[", position)
    position = skip_space(position + in_array)
    try:
        while not (text.startswith("]", position) if in_array else position == len(text)):
            value, end = _DECODER.raw_decode(text, position)
            yield position, end, value
            position = skip_space(end)
            if in_array and not text.startswith((",", "]"), position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
            position = skip_space(position + text.startswith(",", position))
        if in_array and (position := skip_space(position + 1)) < len(text):
            raise json.JSONDecodeError("Extra data", text, position)
    except (ValueError, RecursionError, RowError) as error:
        line = first_line + text.count("\n", 0, getattr(error, "pos", position))
        raise TutorlensError(f"{name}, line {line}: {_explain(error)}") from None
