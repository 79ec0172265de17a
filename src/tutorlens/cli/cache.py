"""`cache`."""

from typing import Annotated

from typer import Argument, Option

from tutorlens.core.cache import PARTS, files, root
from tutorlens.core.errors import TutorlensError, listing, unknown
from tutorlens.reports import terminal


def cache(
    parts: Annotated[list[str] | None, Argument(metavar="PART", help=f"{listing(PARTS)}. By default, all.")] = None,
    clear: Annotated[bool, Option("--clear", help="Delete them. Answers must then be paid for again.")] = False,
) -> None:
    """Show or clear the cache, which may quote students."""
    for part in parts or ():
        if part not in PARTS:
            raise TutorlensError(unknown("part of the cache", part, PARTS))
    rows = []
    for part in parts or PARTS:
        if clear:  # by files, since a damaged store can't be opened
            for file in files(part):
                file.unlink(missing_ok=True)
        size = sum(file.stat().st_size for file in files(part))
        rows.append((part, PARTS[part].holds, f"{size / 1000:,.0f}"))
    print(terminal.safe(root()))
    terminal.table(("part", "holds", "kB"), rows, left=2)
