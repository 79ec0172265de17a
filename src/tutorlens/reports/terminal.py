"""Print tables and messages. Users' text stays text: no markup, and no control characters."""

import logging
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from tutorlens.core.records import Grade
from tutorlens.formats.results import ENCODER

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# GitHub Actions obeys `::error::` at the start of a line, where wrapping may put it, and `##[error]` anywhere.
_CI_COMMAND = re.compile(r":(?=: *[A-Za-z])|#(?=#\w*\[)")
_WIDEST = 80


def safe(text: object) -> str:
    shown = _CONTROL.sub(lambda match: " " if match[0] in "\n\r\t" else repr(match[0])[1:-1], str(text))
    return _CI_COMMAND.sub(r"\g<0>\\", shown)


def note(message: object) -> None:
    print(safe(message), file=sys.stderr, flush=True)


class LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def _show(renderable: object) -> None:
    from rich.console import Console

    console = Console(width=min(_WIDEST, shutil.get_terminal_size().columns), highlight=False)
    with console.capture() as captured:
        console.print(renderable)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


def say(text: str = "", style: str = "", one_line: bool = False) -> None:
    from rich.text import Text

    line = Text(safe(text), style)
    if one_line:
        line.truncate(min(_WIDEST, shutil.get_terminal_size().columns), overflow="ellipsis")
    _show(line)


def say_indented(text: str, indent: int, style: str = "") -> None:
    from rich.padding import Padding
    from rich.text import Text

    _show(Padding(Text(safe(text), style), (0, 0, 0, indent)))


def clipped(text: str, most: int, keeps_end: bool = False) -> str:
    words = " ".join((text[-4 * most :] if keeps_end else text[: 4 * most]).split())
    if len(words) <= most:
        return words
    return "…" + words[1 - most :] if keeps_end else words[: most - 1] + "…"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """The first `left` columns hold text, and give way when space is short. The rest hold figures."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for index, name in enumerate(header):
        grid.add_column(
            Text("\n".join(map(safe, name.split("\n")))),
            justify="left" if index < left else "right",
            no_wrap=index >= left,
            overflow="fold",
        )
    for row in rows:
        grid.add_row(*(Text(safe(cell)[:200]) for cell in row))
    _show(grid)


def figure(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def span(interval: Sequence[float] | None, sign: str = "") -> str:
    return "-" if interval is None else f"[{interval[0]:{sign}.3f}, {interval[1]:{sign}.3f}]"


def warn_of(warnings: Mapping[str, int]) -> None:
    for code, count in warnings.items():
        note(f"warning: {code}: {count:,} of the replies.")


def warn_of_unscored(count: int, first: Iterable[Grade]) -> None:
    if count:
        note(f"warning: {count:,} of the replies have no grade, and are in no rate. Their `error` says why.")
    for grade in first:
        note(f"  {grade.tutor or 'the reply'} at turn {grade.turn} of {grade.dialogue_id[:60]}: {grade.error}")


def print_gate(line: str, beside_tables: bool) -> None:
    """Unwrapped, and last in each stream, since a CI log may show only one. A terminal shows both."""
    if beside_tables and not sys.stdout.isatty():
        print(safe(line), flush=True)
    note(line)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(ENCODER.encode(value)) + b"\n")
    sys.stdout.buffer.flush()
