"""The project's own model-labelled data. docs/style-data.md is its data card."""

import hashlib
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from tutorlens.formats.reader import Reader
from tutorlens.records import Record
from tutorlens.tasks import CORE, DIMENSIONS, Tasks
from tutorlens.training.recipe import Recipe

FOLDER = Path(__file__).parent / "style_data"
CREDIT = "Invented for this project, model-written and model-labelled; MIT licence."


@cache
def _split() -> tuple[list[Record], list[Record]]:
    records = list(Reader().read([FOLDER]))
    names = sorted({record.dialogue_id for record in records}, key=lambda name: hashlib.sha256(name.encode()).digest())
    held_out = set(names[: -(-len(names) // 5)])
    return [r for r in records if r.dialogue_id not in held_out], [r for r in records if r.dialogue_id in held_out]


def training_part() -> list[Record]:
    return _split()[0]


def behavioural_suite() -> list[Record]:
    """A fifth of the dialogues, which no recipe trains on."""
    return _split()[1]


def for_recipe(recipe: Recipe, tasks: Tasks) -> list[Record]:
    """The rows that a recipe adds. Where the student made no mistake, the core labels mean nothing."""
    if recipe.method != "stacked" or not recipe.own_data or DIMENSIONS.keys().isdisjoint(tasks):
        return []
    return [
        replace(
            record,
            tutor=None,
            labels=record.labels if record.meta["student"] in ("wrong", "confused") else _style(record),
        )
        for record in training_part()
    ]


def _style(record: Record) -> dict[str, str]:
    return {task: label for task, label in record.labels.items() if task not in CORE}
