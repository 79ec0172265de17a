"""Units of measure, and how they convert."""

from collections.abc import Sequence
from typing import NamedTuple


class Unit(NamedTuple):
    # Only units of one dimension convert.
    dimension: str
    size: float


_SPELLINGS = {
    Unit("length", 0.001): "mm millimetre millimeter",
    Unit("length", 0.01): "cm centimetre centimeter",
    Unit("length", 1): "m metre meter",
    Unit("length", 1000): "km kilometre kilometer",
    Unit("imperial length", 1): "inch inches",
    Unit("imperial length", 12): "ft foot feet",
    Unit("imperial length", 36): "yd yard",
    Unit("imperial length", 63360): "mile",
    Unit("mass", 0.001): "mg milligram",
    Unit("mass", 1): "g gram",
    Unit("mass", 1000): "kg kilogram kilo",
    Unit("imperial mass", 1): "oz ounce",
    Unit("imperial mass", 16): "lb",
    Unit("capacity", 0.001): "ml millilitre milliliter",
    Unit("capacity", 1): "l litre liter",
    Unit("time", 1): "s sec second",
    Unit("time", 60): "min minute",
    Unit("time", 3600): "h hr hour",
    Unit("time", 86400): "day",
    Unit("time", 604800): "week",
    Unit("calendar", 1): "month",
    Unit("calendar", 12): "year",
    Unit("money", 0.01): "p pence cent",
    Unit("money", 1): "dollar euro pound",
    Unit("angle", 1): "degree deg",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
UNITS |= {f"{word}s": unit for word, unit in UNITS.items() if len(word) > 1}
POWERS = {"square": "^2", "sq": "^2", "cubic": "^3"}
MONEY = UNITS["dollar"]
#: Signs that stand before an amount, other than $, which may open a formula.
CURRENCIES = "£€¥₹₱₦₩₪₺₽₵"
# What a quantity is multiplied by when its unit changes.
FACTORS = (7, 10, 12, 16, 24, 36, 52, 60, 100, 365, 1000, 3600, 10_000, 1_000_000)


def unit_of(nouns: Sequence[str]) -> Unit | None:
    """The unit that the words after a number name, such as cm or cm^2. A rate converts to nothing else."""
    unit = UNITS.get(nouns[0]) if nouns else None
    if unit is None or len(nouns) == 1:
        return unit
    tail = "".join(nouns[1:])
    if (unit.dimension, tail) == ("length", "^3"):
        return Unit("capacity", round(unit.size**3 * 1000, 12))
    return Unit(unit.dimension + tail, unit.size ** {"^2": 2, "^3": 3}.get(tail, 1))


def converted(amount: float, source: Unit | None, target: Unit | None) -> float | None:
    if source and target and source.dimension == target.dimension and "/" not in source.dimension:
        return amount * source.size / target.size
    return None
