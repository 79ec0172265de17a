"""What a model folder says about itself."""

import hashlib
from typing import TYPE_CHECKING, Any, cast

import msgspec
from msgspec import Struct

from tutorlens.core.rubrics import Rubric, first_rubric
from tutorlens.reading import reader

if TYPE_CHECKING:
    from tutorlens.stats.figures import CrossValidation

# Format 2 adds the rubric.
MODEL_FORMAT = 2
_ID_DIGITS = 8


class DataSource(Struct):
    name: str
    replies: int
    # Of the records as read, so it doesn't depend on the file's format.
    sha256: str
    credit: str = ""


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()


class Manifest(Struct, kw_only=True):
    format: int = MODEL_FORMAT
    name: str
    # Of everything in the folder that decides a result.
    checksum: str = ""
    tasks: dict[str, list[str]]
    rubric: Rubric
    # Added to log-probabilities before the label is chosen.
    offsets: dict[str, list[float]] = {}
    # For a grader that isn't calibrated itself: a scale, then a bias for each label, on log-probabilities.
    calibration: dict[str, list[float]] = {}
    tutor_odds: list[float] = []
    # Below this top probability, the author is "unknown".
    unknown_below: float = 0.0
    # The grader's `kind`, and what that kind needs to load it.
    predictor: dict[str, Any] = {}
    files: dict[str, str] = {}
    recipe: dict[str, Any] = {}
    command: str = ""
    data: list[DataSource] = []
    label_counts: dict[str, list[int]] = {}
    libraries: dict[str, str] = {}
    # By name: the commit of each pretrained model that went into it. A folder has none.
    revisions: dict[str, str | None] = {}
    measured: dict[str, Any] = {}
    # Hashes of the problems trained on, for `evaluate`'s warning.
    problems: list[str] = []

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "Manifest":
        """Open a manifest of any format so far."""
        if fields.get("format") == 1:
            tasks = msgspec.convert(fields.get("tasks"), dict[str, list[str]])
            fields = fields | {"rubric": first_rubric(tasks)}
        return msgspec.convert(fields, cls)

    def digest(self) -> str:
        labelling = (self.tasks, self.offsets, self.calibration, self.tutor_odds, self.unknown_below)
        stored_rubric = () if self.format == 1 else (self.rubric,)
        return _digest(labelling, self.predictor, self.files, *stored_rubric)

    @property
    def grader(self) -> str:
        """The id of its results, which changes with the folder, the rubric or the reading."""
        return f"{self.name}@{_digest(self.checksum, self.rubric, reader.signature())[:_ID_DIGITS]}"

    def gave(self, grader: str) -> bool:
        """Whether results with this id are this model's. Earlier releases made ids in other ways."""
        earlier = (self.checksum, _digest(self.checksum, self.rubric, 2))
        return grader in (self.grader, *(f"{self.name}@{own[:_ID_DIGITS]}" for own in earlier))

    @property
    def figures(self) -> "CrossValidation | None":
        """What `train --measure` found."""
        return cast("CrossValidation", self.measured) if self.measured else None

    @property
    def difference_error(self) -> dict[str, float]:
        """For each task and `score`: the typical error of a difference between two unseen tutors."""
        figures = self.figures
        return figures["unseen_tutor"]["difference_error"] if figures and "unseen_tutor" in figures else {}
