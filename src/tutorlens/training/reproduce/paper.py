"""A paper's experiments, as its TOML file lists them."""

import re
from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tutorlens.core.errors import TutorlensError, unknown
from tutorlens.fitting.recipe import Recipe
from tutorlens.graders.finetuned.settings import Settings as Finetuning
from tutorlens.training import recipes


class Preset(Struct, forbid_unknown_fields=True):
    encoders: dict[str, str]
    settings: dict[str, Any] = {}
    # Use only this many dialogues; 0 is all.
    dialogues: int = 0


class Experiment(Struct, forbid_unknown_fields=True):
    name: str
    recipe: str = ""
    task: str = ""
    encoder: str = "main"
    settings: dict[str, Any] = {}
    epoch_factor: int = 1
    split: Literal["problem", "reply", "test"] = "problem"
    members: Literal["all", "first", "best"] = "all"
    assigned: bool = False
    # Macro-F1, accuracy and training accuracy, as far as the paper gives them.
    published: list[float] = []
    # Given test files: also run it on them, and write a submission.
    on_test: bool = False
    submit: bool = False

    @property
    def slug(self) -> str:
        return "-".join(re.findall(r"[a-z0-9]+", self.name.lower()))


class Table(Struct, forbid_unknown_fields=True):
    title: str
    rows: list[str]


class Figure(Table, kw_only=True):
    file: str
    curves: list[str] = []


class Contrast(Struct, forbid_unknown_fields=True):
    question: str
    rows: tuple[str, str]


class Counts(Struct, forbid_unknown_fields=True):
    title: str
    published: dict[str, int]
    published_test: dict[str, int]


class Paper(Struct, forbid_unknown_fields=True):
    title: str
    recipe: str
    task: str
    presets: dict[str, Preset]
    rows: list[Experiment]
    tables: list[Table]
    contrasts: list[Contrast]
    figures: list[Figure]
    counts: Counts | None = None
    recall: Table | None = None

    def experiments(self, with_test: bool) -> list[Experiment]:
        again = [replace(row, name=f"test: {row.name}", split="test") for row in self.rows if row.on_test]
        rows = [replace(row, task=row.task or self.task) for row in self.rows + again]
        return [row for row in rows if with_test or row.split != "test"]

    def recipe_for(self, row: Experiment, preset: Preset, settings: Mapping[str, Any]) -> Recipe:
        """The user's settings beat the preset's, and what a row varies beats both."""
        for key in settings.keys() & {"predict", "ensemble"}:
            raise TutorlensError(f"--set {key}: each row of a paper decides that itself. Use `train` or `crossval`.")
        chosen = {**preset.settings, "encoder": preset.encoders["main"], **settings, "predict": [row.task]}
        if row.encoder != "main":
            chosen |= {"encoder": preset.encoders[row.encoder], "revision": ""}
        if row.recipe:
            chosen = {
                key: chosen[key] for key in ("seed", "predict", "features", "trees", "inverse_penalty") if key in chosen
            }
        recipe = recipes.load(row.recipe or self.recipe, chosen | row.settings)
        if isinstance(recipe, Finetuning) and "epochs" not in settings:
            recipe.epochs *= row.epoch_factor
        return recipe


def load(name: str, preset: str) -> tuple[Paper, Preset]:
    files = {path.stem: path for path in sorted((recipes.FOLDER / "papers").glob("*.toml"))}
    if name not in files:
        raise TutorlensError(unknown("paper", name, files))
    paper = msgspec.toml.decode(files[name].read_bytes(), type=Paper)
    if preset not in paper.presets:
        raise TutorlensError(unknown("preset", preset, paper.presets))
    return paper, paper.presets[preset]
