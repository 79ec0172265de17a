"""Noise augmentation (Chen et al. 2025, equation 1)."""

import random
from collections.abc import Sequence

from msgspec.structs import replace

from tutorlens.core.records import Record
from tutorlens.fitting.recipe import Noise


def _units(text: str, unit: str) -> list[str]:
    return text.split(" ") if unit == "word" else list(text)


def corrupt(text: str, settings: Noise, supply: Sequence[str], rng: random.Random) -> str:
    """Apply one operation, drawn uniformly, to `ratio` of the units (at least one). New units come from `supply`."""
    units = _units(text, settings.unit)
    filled = [position for position, unit in enumerate(units) if unit.strip()]
    if not filled or not settings.ratio:
        return text
    operation = rng.choice(settings.operations)
    for position in sorted(rng.sample(filled, max(1, round(settings.ratio * len(filled)))), reverse=True):
        if operation == "insert":
            units.insert(position, rng.choice(supply))
        elif operation == "replace":
            units[position] = next((new for new in rng.choices(supply, k=20) if new != units[position]), supply[0])
        elif operation == "delete" and len(units) > 1:
            del units[position]
        elif operation == "swap" and len(filled) > 1:
            draw = rng.randrange(len(filled) - 1)
            other = filled[draw + (filled[draw] >= position)]
            units[position], units[other] = units[other], units[position]
    return (" " if settings.unit == "word" else "").join(units)


def noisy_copies(records: Sequence[Record], settings: Noise, rng: random.Random) -> list[Record]:
    if not settings.copies:
        return []
    supply = [unit for record in records for unit in _units(record.reply, settings.unit) if unit.strip()]
    return [
        replace(record, reply=corrupt(record.reply, settings, supply, rng))
        for _ in range(settings.copies)
        for record in records
    ]
