"""What a model folder says about itself."""

import hashlib
from typing import Any

import msgspec
from msgspec import Struct

MODEL_FORMAT = 1


class DataSource(Struct):
    name: str
    replies: int
    # Of the records as read, so it doesn't depend on the file's format.
    sha256: str
    credit: str = ""


class Manifest(Struct, kw_only=True):
    format: int = MODEL_FORMAT
    name: str
    # Of everything that decides a result.
    checksum: str = ""
    tasks: dict[str, list[str]]
    # Added to log-probabilities before the label is chosen.
    offsets: dict[str, list[float]] = {}
    # For a predictor that isn't calibrated itself: a scale, then a bias for each label, on log-probabilities.
    calibration: dict[str, list[float]] = {}
    tutor_odds: list[float] = []
    # Below this top probability, the author is "unknown".
    unknown_below: float = 0.0
    predictor: dict[str, Any] = {}
    files: dict[str, str] = {}
    recipe: dict[str, Any] = {}
    command: str = ""
    data: list[DataSource] = []
    label_counts: dict[str, list[int]] = {}
    libraries: dict[str, str] = {}
    # What `train --measure` found.
    measured: dict[str, Any] = {}
    # Hashes of the problems trained on, for `evaluate`'s warning.
    problems: list[str] = []

    def digest(self) -> str:
        labelling = (self.tasks, self.offsets, self.calibration, self.tutor_odds, self.unknown_below)
        return hashlib.sha256(msgspec.json.encode((labelling, self.predictor, self.files))).hexdigest()

    @property
    def grader(self) -> str:
        return f"{self.name}@{self.checksum[:8]}"

    @property
    def difference_error(self) -> dict[str, float]:
        """For each task and `score`: the typical error of a difference between two unseen tutors."""
        return dict(self.measured.get("unseen_tutor", {}).get("difference_error", {}))
