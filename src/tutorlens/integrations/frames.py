"""Grade a pandas or polars frame, or a Hugging Face dataset."""

from collections.abc import Mapping
from typing import Any

from tutorlens.errors import TutorlensError
from tutorlens.formats.reader import read
from tutorlens.formats.results import flatten
from tutorlens.integrations.loading import ModelChoice, resolve


def _plain(value: Any) -> Any:
    """pandas holds lists from Parquet as arrays."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value


def grade_frame(
    frame: Any, model: ModelChoice = "fast", *, columns: Mapping[str, str] | None = None, every_turn: bool = False
) -> Any:
    """A frame of the same kind, with one row a reply and the columns of `grade -o OUT.csv`.

    A pandas frame keeps its index if it has one reply a row.
    """
    libraries = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}
    if "pandas" in libraries and hasattr(frame, "columns"):
        rows = map(_plain, frame.astype(object).where(frame.notna(), None).rename(columns=str).to_dict("records"))
    elif "polars" in libraries and hasattr(frame, "iter_rows"):
        rows = frame.iter_rows(named=True)
    elif "datasets" in libraries and hasattr(frame, "from_dict"):
        rows = frame.with_format(None)
    else:
        raise TutorlensError(f"can't grade a {type(frame).__name__}. Give a pandas or polars DataFrame, or a Dataset.")
    flat = list(map(flatten, resolve(model).iter_grade(read(rows, columns=columns, every_turn=every_turn))))
    table = {name: [row.get(name) for row in flat] for name in dict.fromkeys(name for row in flat for name in row)}
    if "pandas" in libraries:
        return type(frame)(table, index=frame.index if len(flat) == len(frame) else None)
    return type(frame)(table, strict=False) if "polars" in libraries else type(frame).from_dict(table)
