"""Values as pandas, NumPy and the providers' libraries hold them."""

import math
from collections.abc import Mapping
from typing import Any

_MISSING_TYPES = ("NAType", "NaTType")


def first_of(mapping: Mapping[str, Any], *keys: str) -> Any:
    """A null counts as absent, since Parquet gives every object the keys of all the others."""
    for key in keys:
        if mapping.get(key) is not None:
            return mapping[key]
    return None


def plain(value: Any) -> Any:
    """With Python's own lists and numbers, and None for whatever is missing."""
    if type(value) is str:
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    elif hasattr(value, "model_dump"):
        value = value.model_dump(mode="json")
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    is_missing = type(value).__name__ in _MISSING_TYPES or (isinstance(value, float) and math.isnan(value))
    return None if is_missing else value


def size_of(value: object) -> int:
    """Roughly, in characters."""
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, dict):
        return sum(map(size_of, value.values()))
    return sum(map(size_of, value)) if isinstance(value, list) else 8
