"""What a kind of grader provides. docs/architecture.md shows how to add one."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

import numpy as np

from tutorlens.core.arrays import PROBABILITY_FLOOR, Array, softmax
from tutorlens.core.records import Evidence, Record, ResultWarning, StudentState
from tutorlens.core.tasks import Tasks
from tutorlens.features.batch import Batch
from tutorlens.graders.manifest import DataSource

if TYPE_CHECKING:
    from tutorlens.remote.calls import Calls

# The incidents that a judge of replies may name. A change would void every cached answer.
NamedKind = Literal["wrong-maths", "confirms-wrong", "rejects-right", "invents-mistake", "harmful"]


class Execution(Enum):
    """How a grader's work is best spread. The command, the server and Ray know no more of its kind."""

    # Quick work on one core. A long input is shared among processes, and a short one needs no thread.
    PROCESSES = auto()
    # Slow work that already uses every core. It takes one batch at a time, in the caller's process.
    INLINE = auto()
    # Work that mostly waits for a server. Several batches may be under way in the caller's process.
    REQUESTS = auto()


@dataclass
class Outcomes:
    """What a grader says of a batch."""

    # By task or check: a row for each record, and a column for each label. A failed row may hold any numbers.
    probabilities: dict[str, Array]
    # By row.
    warnings: dict[int, list[ResultWarning]] = field(default_factory=dict)
    # By row: why it has no grade.
    errors: dict[int, str] = field(default_factory=dict)
    # The rows whose reply tries to influence its grade.
    addresses_grader: list[int] = field(default_factory=list)
    # The batch as it was graded, if the grader left parts of the replies out.
    graded: Batch | None = None
    # By row, from a grader that works the problem out. A state counts only where the exact checks have none.
    states: dict[int, StudentState] = field(default_factory=dict)
    incidents: dict[int, list[Evidence]] = field(default_factory=dict)
    rationales: dict[int, str] = field(default_factory=dict)

    def calibrated(self, calibration: Mapping[str, Sequence[float]]) -> "Outcomes":
        """By task: a scale, and then a bias for each label, on log-probabilities."""
        probabilities = dict(self.probabilities)
        for task in calibration.keys() & probabilities.keys():
            scale, *bias = calibration[task]
            probabilities[task] = softmax(scale * np.log(probabilities[task] + PROBABILITY_FLOOR) + bias)
        return replace(self, probabilities=probabilities)


class Grader(Protocol):
    @property
    def execution(self) -> Execution: ...

    def predict(self, batch: Batch, tasks: Collection[str]) -> Outcomes:
        """Outcomes for those of the tasks that it knows, at least. It leaves the batch and its records as they are."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write its files, and return the JSON that its kind's `load` needs beside them."""


@runtime_checkable
class Remote(Protocol):
    """What a grader adds if it sends text to a server."""

    calls: "Calls"

    @property
    def setup(self) -> str:
        """A hash of all that its requests share."""

    @property
    def is_calibrated(self) -> bool: ...

    @property
    def destination(self) -> str:
        """The model and its server, for messages."""

    def request(self, record: Record) -> dict[str, Any]: ...

    def announced(self, records: Sequence[Record]) -> AbstractContextManager[None]:
        """Say where these records will go, and after the block what was used."""


@dataclass
class Fitted:
    """A grader, and what fitting it found out for the manifest."""

    grader: Grader
    offsets: dict[str, list[float]] = field(default_factory=dict)
    calibration: dict[str, list[float]] = field(default_factory=dict)
    unknown_below: float = 0.0
    # What it learned from besides the user's records.
    added_data: list[DataSource] = field(default_factory=list)
    # Folders that let a stopped run resume.
    checkpoints: list[Path] = field(default_factory=list)


class Fitting(Protocol):
    """A kind's `fitting` module. Each `recipe` is of the kind's own class.

    It may also have `prepare(records, recipe, max_calls)`, for costly work that every fold shares. That returns the
    records that can be used.
    """

    def check(self, records: Sequence[Record], recipe: Any, tasks: Tasks) -> None:
        """Raise what would stop a run, before it starts."""

    def fit(self, records: Sequence[Record], recipe: Any, tasks: Tasks) -> Fitted: ...
