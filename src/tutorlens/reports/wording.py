"""Small pieces of English that pages and the terminal share."""

from collections.abc import Iterable

from tutorlens.core.errors import listing


def counted(count: int, noun: str) -> str:
    """As in "1 reply" and "1,200 replies"."""
    plural = noun[:-1] + "ies" if noun.endswith("ly") else noun + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def joined(names: Iterable[str], most: int = 6) -> str:
    """As in "a, b and c"."""
    *others, last = every = [name[:60] for name in names]
    if len(every) > most:
        return listing(every, most)
    return f"{', '.join(others)} and {last}" if others else last
