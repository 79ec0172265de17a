"""How to read input, and what happened while it was read."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.core.records import LeftOut
from tutorlens.core.tasks import DIMENSIONS, Tasks
from tutorlens.formats.columns import Chosen, Selector, is_blank
from tutorlens.formats.tool_steps import TOOL_STEP, ToolSteps

log = logging.getLogger("tutorlens")

_MOST_NAMED = 5
_MOST_KEPT = 100


def fold_speakers(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name.strip().casefold() for name in names)


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    columns: Chosen = field(default_factory=dict)
    tutor_speakers: tuple[str, ...] = ()
    every_turn: bool = False
    skip_bad_rows: bool = False
    # Columns named after these tasks are labels.
    tasks: Tasks = field(default_factory=lambda: DIMENSIONS)
    # What the file is read for. A turn to put to a tutor needs no reply.
    purpose: Literal["grades", "labels", "turns", "lessons"] = "grades"
    # The path of a list that holds the rows.
    rows: str | None = None
    # The request file of a batch whose output is read.
    requests: str | None = None
    # Whether a chat's earlier turns are scripted, so that the rules judge only its last.
    last_turn: bool = False

    def for_lessons(self) -> "ReadOptions":
        return replace(self, every_turn=False, purpose="lessons")

    def for_labels(self, tasks: Tasks, is_the_input: bool = False) -> "ReadOptions":
        """A label may stand on any turn. The flags that describe the input's columns don't describe another file's."""
        base = self if is_the_input else ReadOptions(tutor_speakers=self.tutor_speakers)
        return replace(base, every_turn=True, tasks={**DIMENSIONS, **tasks}, purpose="labels")


@dataclass
class ReadLog:
    # A server keeps its warnings for the client, and logs none.
    is_quiet: bool = False
    formats: dict[str, None] = field(default_factory=dict)
    skipped: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    failed_requests: int = 0
    # Those of each file's first row.
    columns: dict[str, None] = field(default_factory=dict)
    # The fields whose `--column` has found a value.
    matched: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    tool_steps: ToolSteps = field(default_factory=ToolSteps)
    # Since `take_left_out`, by what each is.
    unseen: Counter[str] = field(default_factory=Counter)
    _skipped: Counter[str] = field(default_factory=Counter)
    _said: set[str] = field(default_factory=set)

    def take_left_out(self) -> list[LeftOut]:
        """What no record holds, since the last call."""
        found = [LeftOut("skipped", *own) for own in self._skipped.items()]
        found += [LeftOut("unread", TOOL_STEP, count, tutor) for tutor, count in self.tool_steps.unanswered().items()]
        found += [LeftOut("unseen", *own) for own in self.unseen.items()]
        self._skipped.clear()
        self.unseen.clear()
        self.tool_steps = ToolSteps()
        return found

    def _warn(self, message: str) -> None:
        if len(self.warnings) < _MOST_KEPT:
            self.warnings.append(message)
        if not self.is_quiet:
            log.warning("%s", message)

    def say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._warn(message)

    def bad_row(self, origin: str, error: RowError, skip: bool) -> None:
        if not skip:
            raise TutorlensError(f"{origin}: {error}") from error
        self.skipped += 1
        self._skipped["rows"] += 1
        self._warn(f"skipped {origin}: {error}")

    def leave_out(self, origin: str, what: str, may_hold_replies: bool = False) -> None:
        self.left_out[what] += 1
        if may_hold_replies:
            self._skipped["sheets or files"] += 1
        if may_hold_replies or self.left_out[what] <= _MOST_NAMED:
            self._warn(f"{origin}: left out, since it is {what}.")

    def failed_request(self, origin: str, cause: str) -> None:
        self.failed_requests += 1
        if self.failed_requests <= _MOST_NAMED:
            self._warn(f"{origin}: is a failed request ({cause}), so the student saw no reply.")

    def totals(self) -> list[str]:
        many = {what: count for what, count in self.left_out.items() if count > 1}
        lines = [f"{count:,} in all were left out, each being {what}." for what, count in many.items()]
        if self.failed_requests > _MOST_NAMED:
            lines.append(f"{self.failed_requests:,} requests failed in all.")
        if self.skipped:
            lines.append(f"skipped {self.skipped} bad row{'s' * (self.skipped > 1)}.")
        return lines

    def note_matches(self, selectors: Mapping[str, Selector], cells: Mapping[str, object]) -> None:
        for name in selectors.keys() - self.matched:
            if not is_blank(selectors[name].select(cells)):
                self.matched.add(name)
