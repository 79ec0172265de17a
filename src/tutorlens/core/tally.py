"""Count what reading did to the input."""

import threading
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


class _Dropped(threading.local):
    """Parts of texts that were not read, since a reader last asked."""

    def __init__(self) -> None:
        self.unseen = Counter[str]()
        self.unread = Counter[str]()


dropped = _Dropped()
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


def unseen(what: str) -> None:
    """Text that is taken never to have reached the student."""
    dropped.unseen[what] += 1
    unwrapped(what)


def speaker(name: str, role: Role) -> None:
    if (tally := _current.get()) and len(tally.speakers) < _MOST_SPEAKERS:
        tally.speakers[name.strip()] = role
