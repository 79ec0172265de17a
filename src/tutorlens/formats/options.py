"""How to read input, and what happened while it was read."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.core.tasks import DIMENSIONS, Tasks
from tutorlens.formats.columns import Selector, is_blank

log = logging.getLogger("tutorlens")


def fold_speakers(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name.strip().casefold() for name in names)


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    tutor_speakers: tuple[str, ...] = ()
    every_turn: bool = False
    skip_bad_rows: bool = False
    # Columns named after these tasks are labels.
    tasks: Tasks = field(default_factory=lambda: DIMENSIONS)
    # What the file is read for. A turn to put to a tutor needs no reply.
    purpose: Literal["grades", "labels", "turns"] = "grades"

    def for_labels(self, tasks: Tasks, is_the_input: bool = False) -> "ReadOptions":
        """A label may stand on any turn. The flags that describe the input's columns don't describe another file's."""
        base = self if is_the_input else ReadOptions(tutor_speakers=self.tutor_speakers)
        return replace(base, every_turn=True, tasks={**DIMENSIONS, **tasks}, purpose="labels")


@dataclass
class ReadLog:
    formats: dict[str, None] = field(default_factory=dict)
    skipped: int = 0
    # The fields whose `--column` has found a value.
    matched: set[str] = field(default_factory=set)
    _said: set[str] = field(default_factory=set)

    def bad_row(self, origin: str, error: RowError, skip: bool) -> None:
        if not skip:
            raise TutorlensError(f"{origin}: {error}") from None
        self.skipped += 1
        log.warning("skipped %s: %s", origin, error)

    def note_matches(self, selectors: Mapping[str, Selector], cells: Mapping[str, object]) -> None:
        for name in selectors.keys() - self.matched:
            if not is_blank(selectors[name].select(cells)):
                self.matched.add(name)

    def say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("%s", message)
