"""Put a transcript's rows in order, by a column of turn numbers or times."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise

from tutorlens.core.errors import RowError, brief

_NUMBER = re.compile(r"(?:[^\W\d]+[ _#-]?|#)?(-?\d+(?:[.,]\d+)?)")
_THOUSANDS = re.compile(r",(?=\d{3}$)")
_OUTLINE = re.compile(r"\d{1,9}(?:\.(?:0|[1-9]\d{0,8}))*")
_CLOCK = re.compile(r"(\d+(?::\d\d){1,2}(?:\.\d+)?)\s?(?:([ap])\.?m\.?)?", re.IGNORECASE)
_LONGEST_TIME = 60
_FIX = "Write numbers or ISO times there, or remove that column to keep the file's order."


def _number(text: str) -> float:
    if match := _NUMBER.fullmatch(text):
        return float(_THOUSANDS.sub("", match[1]).replace(",", "."))
    raise ValueError(text)


def _clock(text: str) -> float:
    if not (match := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    hours, minutes, seconds, *_ = [*map(float, match[1].split(":")), 0.0]
    if match[2]:
        hours = hours % 12 + 12 * (match[2].lower() == "p")
    return 3600 * hours + 60 * minutes + seconds


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _iso(text: str) -> float:
    return _seconds(datetime.fromisoformat(text))


def _written_date(text: str, dayfirst: bool) -> float:
    from dateutil import parser

    if len(text) > _LONGEST_TIME:
        raise ValueError(text)
    return _seconds(parser.parse(text, dayfirst=dayfirst, ignoretz=True))


def _order_by(read: Callable[[str], float], marks: Sequence[str]) -> list[int] | None:
    """A merged cell gives its value on its first row alone."""
    values: list[float] = []
    try:
        for mark in marks:
            values.append(read(mark) if mark else values[-1] if values else float("-inf"))
    except (ValueError, OverflowError):
        return None
    positions = list(range(len(values)))
    is_newest_first = all(marks) and values[0] > values[-1] and all(a >= b for a, b in pairwise(values))
    return positions[::-1] if is_newest_first else sorted(positions, key=values.__getitem__)


def order(marks: Sequence[str]) -> list[int]:
    """The rows' positions, earliest first."""
    positions = list(range(len(marks)))
    if all(map(_OUTLINE.fullmatch, marks)):  # 1.9 comes before 1.10, if the file has them so
        parts = [tuple(map(int, mark.split("."))) for mark in marks]
        if parts == sorted(parts) and any(mark.endswith("0") and "." in mark[:-2] for mark in marks):
            return positions
    if found := _order_by(_number, marks) or _order_by(_iso, marks):
        return found
    if found := _order_by(_clock, marks):
        if found not in (positions, positions[::-1]):
            raise RowError(f"can't order the turns: their times have no date, and may pass midnight. {_FIX}")
        return found
    month_first, day_first = (_order_by(partial(_written_date, dayfirst=own), marks) for own in (False, True))
    if not (month_first and day_first):
        raise RowError(f"can't order the turns by values such as {brief(max(marks, key=len))}. {_FIX}")
    if month_first != day_first:
        raise RowError(
            f"can't order the turns: in dates such as {brief(marks[0])}, the day may come first or second. {_FIX}"
        )
    return month_first
