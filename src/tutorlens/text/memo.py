"""A lookup table that fills itself: much quicker than `lru_cache` when mapped over every word of a text."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

_MOST_ENTRIES = 50_000
_LONGEST_KEY = 40


class _Memo(dict[str, Value]):
    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function = function

    def __missing__(self, key: str) -> Value:
        value = self._function(key)
        if len(key) <= _LONGEST_KEY:
            if len(self) >= _MOST_ENTRIES:
                self.clear()
            self[key] = value
        return value


def memo(function: Callable[[str], Value]) -> Callable[[str], Value]:
    return _Memo(function).__getitem__
