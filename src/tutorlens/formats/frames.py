"""Rows from a data frame."""

from collections.abc import Iterable
from typing import Any


def rows_of(source: Any) -> Iterable[Any]:
    """Of a pandas, polars or Arrow table, or a Hugging Face dataset. Anything else is rows already."""
    if hasattr(source, "collect_schema") and not hasattr(source, "iter_rows"):  # a lazy frame
        source = source.collect()
    if hasattr(source, "with_format"):
        source = source.with_format(None)
    elif hasattr(source, "iter_rows"):
        source = source.iter_rows(named=True)
    elif hasattr(source, "to_pylist"):
        source = source.to_pylist()
    elif hasattr(source, "itertuples"):
        named = [name for name in source.index.names if name is not None and name not in source.columns]
        source = source.reset_index(named).astype(object).rename(columns=str).to_dict("records")
    rows: Iterable[Any] = source
    return rows
