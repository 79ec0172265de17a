"""The JSON of a reproduction: `results.json`. Keys may be added, and never change."""

from typing import Any, Literal, NotRequired, TypedDict

from tutorlens.stats.figures import Interval


class RowFigures(TypedDict):
    name: str
    task: str
    split: str
    status: Literal["done", "no labels", "not run"]
    macro_f1: float | None
    macro_f1_interval: Interval | None
    accuracy: float | None
    training_accuracy: float | None
    # The path of its results, inside the folder.
    predictions: str | None
    published: dict[str, float]
    encoder: str | None
    paper_encoder: str | None
    # By name: the commit of each pretrained model.
    revisions: dict[str, str | None]
    recipe: dict[str, Any]
    reason: NotRequired[str]
    replies: NotRequired[int]
    # By label: the share of its replies that were found, and how many it has.
    recall: NotRequired[dict[str, tuple[float, int]]]
    curve: NotRequired[list[dict[str, float]] | None]


class ContrastFigures(TypedDict):
    question: str
    rows: tuple[str, str]
    difference: float
    interval: Interval


class TutorCounts(TypedDict):
    tutor: str
    train: int
    published_train: int
    test: int | None
    published_test: int


class Reproduction(TypedDict):
    format: int
    paper: str
    preset: str
    command: str
    signature: str
    settings: dict[str, Any]
    counts: list[TutorCounts]
    rows: list[RowFigures]
    contrasts: list[ContrastFigures]
    figures: list[str]
    submissions: list[str]
