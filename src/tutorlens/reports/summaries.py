"""A decision as Markdown, for a pull request. It holds no student's or tutor's words."""

import re
from collections.abc import Iterable, Sequence

from tutorlens.formats.earlier import SUMMARY_MARK
from tutorlens.reports.terminal import safe

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!#]")
# GitHub makes links, mentions and emoji of these even where they are escaped.
_LINKED = re.compile(r"(?<=[@#:])(?=\S)|(?<=www)(?=\.)|(?<=gh)(?=-\d)", re.IGNORECASE)
_LIST_OR_RULE = re.compile(r"^(\d*)([-+=.)])")


def _text(value: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", _LINKED.sub("\u200b", safe(value).strip()))
    return _LIST_OR_RULE.sub(r"\1\\\2", escaped)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def markdown(headline: str, points: Sequence[str], table: Sequence[Sequence[str]], closing: Sequence[str]) -> bytes:
    """The table's first row is its header."""
    blocks = [SUMMARY_MARK, f"### {_text(headline)}", "\n".join(f"- {_text(point)}" for point in points)]
    if len(table) > 1:
        blocks.append("\n".join([_row(table[0]), "|" + " --- |" * len(table[0]), *map(_row, table[1:])]))
    blocks += map(_text, closing)
    return ("\n\n".join(filter(None, blocks)) + "\n").encode(errors="replace")
