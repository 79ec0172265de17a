"""Model-labelled replies of every quality in every voice. docs/style-data.md is its data card."""

import hashlib
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from tutorlens.core.records import Record
from tutorlens.core.tasks import CORE
from tutorlens.formats.reader import Reader

FOLDER = Path(__file__).parent / "data" / "style"
CREDIT = "Invented for this project, model-written and model-labelled; MIT licence."


@cache
def _split() -> tuple[list[Record], list[Record]]:
    # Unlike MRBench, whose shape it has, it holds right answers too.
    records = [replace(record, applicable=None) for record in Reader().read([FOLDER])]
    names = sorted({record.dialogue_id for record in records}, key=lambda name: hashlib.sha256(name.encode()).digest())
    held_out = set(names[: -(-len(names) // 5)])
    return [r for r in records if r.dialogue_id not in held_out], [r for r in records if r.dialogue_id in held_out]


def training_part() -> list[Record]:
    return _split()[0]


def behavioural_suite() -> list[Record]:
    """A fifth of the dialogues, which no recipe trains on."""
    return _split()[1]


def for_training() -> list[Record]:
    """The training part with no tutors. Where the student made no mistake, the core labels mean nothing."""
    records = []
    for record in training_part():
        has_mistake = record.meta["student"] in ("wrong", "confused")
        labels = {task: label for task, label in record.labels.items() if has_mistake or task not in CORE}
        records.append(replace(record, tutor=None, labels=labels))
    return records
