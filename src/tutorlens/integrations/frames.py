"""Grade a pandas or polars frame, or a Hugging Face dataset."""

from collections.abc import Mapping
from typing import Any

from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe

from tutorlens.core.errors import TutorlensError
from tutorlens.formats.reader import read
from tutorlens.formats.results import flatten
from tutorlens.integrations.loading import ModelChoice, PathName, resolve


def grade_frame(
    frame: Any,
    model: ModelChoice = "fast",
    *,
    columns: Mapping[str, str | list[str]] | None = None,
    every_turn: bool = False,
    rubric: PathName | None = None,
) -> Any:
    """A frame of the same kind, with one row a reply and the columns of `grade -o OUT.csv`.

    A pandas frame keeps its index if it has one reply a row.
    """
    if not (is_pandas_dataframe(frame) or is_polars_dataframe(frame) or hasattr(frame, "with_format")):
        raise TutorlensError(f"can't grade a {type(frame).__name__}. Give a pandas or polars DataFrame, or a Dataset.")
    records = read(frame, columns=columns, every_turn=every_turn)
    flat = [flatten(result) for result in resolve(model, rubric).iter_grade(records)]
    names = dict.fromkeys(name for row in flat for name in row)
    table = {name: [row.get(name) for row in flat] for name in names}
    if is_pandas_dataframe(frame):
        return type(frame)(table, index=frame.index if len(flat) == len(frame) else None)
    if is_polars_dataframe(frame):
        return type(frame)(table, strict=False)
    return frame.from_dict(table)
