"""Count what reading did to the input, for whoever asks. Otherwise nothing is kept."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from tutorlens.core.records import Role

_MOST_SPEAKERS = 200


@dataclass
class Tally:
    # Texts by what was taken out of them.
    unwrapped: Counter[str] = field(default_factory=Counter)
    speakers: dict[str, Role] = field(default_factory=dict)


_current: ContextVar[Tally | None] = ContextVar("tally", default=None)


@contextmanager
def collecting() -> Iterator[Tally]:
    tally = Tally()
    token = _current.set(tally)
    try:
        yield tally
    finally:
        _current.reset(token)


def is_collecting() -> bool:
    return _current.get() is not None


def unwrapped(what: str) -> None:
    if tally := _current.get():
        tally.unwrapped[what] += 1


def speaker(name: str, role: Role) -> None:
    if (tally := _current.get()) and len(tally.speakers) < _MOST_SPEAKERS:
        tally.speakers[name.strip()] = role
