"""Read saved results back."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.core.records import RESULT_FORMAT, Grade, Result
from tutorlens.formats.reader import Input, Reader
from tutorlens.formats.results import JSON_COLUMNS, from_text
from tutorlens.formats.source import open_source

_NULLABLE = ("tutor", "score", "error", "student_state", "rated", "rationale")


def _unflatten(row: dict[str, Any]) -> dict[str, Any]:
    row = row | {name: None for name in _NULLABLE if row.get(name) == ""}
    meta = {}
    predictions: dict[str, Any] = {}
    for name, value in row.items():
        task, dot, label = name.partition(".")
        if dot and task == "meta":
            meta[label] = value
        elif dot and row.get(task):
            prediction = predictions.setdefault(task, {"label": row[task], "probabilities": {}})
            prediction["probabilities"][label] = value
    plain = {name: value for name, value in row.items() if "." not in name and name not in predictions}
    lists = {name: msgspec.json.decode(plain.pop(name)) for name in JSON_COLUMNS if plain.get(name)}
    plain = {name: value for name, value in plain.items() if name not in JSON_COLUMNS}
    return plain | lists | {"meta": meta, "predictions": predictions}


def first_row(name: Input) -> dict[str, Any]:
    """Empty if it can't be read without flags, and for standard input."""
    reader = Reader(is_quiet=True)
    if not (Path(name).is_file() or Path(name).is_dir()):
        return {}
    with open_source(reader.files_in(name)[0]) as source:
        try:
            cells = next((cells for _, cells in reader.rows(source, source.container)), None)
        except TutorlensError:  # reading it as replies, with the user's flags, succeeds or says why not
            return {}
    return cells if isinstance(cells, dict) else {}


def are_results(name: Input) -> bool:
    """Whether a path holds saved results rather than replies."""
    return first_row(name).keys() >= {"grader", "history_hash"}


def rows(inputs: Sequence[Input]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row as it was before it was saved, with its place in its file."""
    reader = Reader()
    for path in (path for name in inputs for path in reader.files_in(name)):
        with open_source(path) as source:
            is_csv = source.container == "csv"
            for origin, cells in reader.rows(source, source.container):
                if isinstance(cells, RowError):
                    raise TutorlensError(f"{origin}: {cells}")
                yield origin, {name: from_text(value) for name, value in cells.items()} if is_csv else cells


def check_format(cells: dict[str, Any], newest: int) -> None:
    if str(cells.get("format")).isdecimal() and int(cells["format"]) > newest:
        raise RowError(f"its format, {cells['format']}, is newer than this tutorlens reads. Upgrade tutorlens.")


def read(inputs: Sequence[Input]) -> Iterator[tuple[str, Result]]:
    """Saved results, each with its place in its file."""
    for origin, cells in rows(inputs):
        try:
            yield origin, _result(cells if "predictions" in cells else _unflatten(cells))
        except (RowError, msgspec.MsgspecError) as error:
            raise TutorlensError(f"{origin}: is not a result of `grade` or `identify`: {error}") from None


def grades(inputs: Sequence[Input]) -> Iterator[Grade]:
    for origin, result in read(inputs):
        if not isinstance(result, Grade):
            raise TutorlensError(f"{origin}: has no score. Give the results of `grade`, not `identify`.")
        yield result


def _result(cells: dict[str, Any]) -> Result:
    check_format(cells, RESULT_FORMAT)
    is_grade = cells.get("score") is not None or cells.get("error")
    result = msgspec.convert(cells, Grade if is_grade else Result, strict=False)
    for task, prediction in result.predictions.items():
        values = prediction.probabilities.values()
        if not all(0 <= value <= 1 for value in values) or abs(sum(values) - 1) > 0.02:
            raise RowError(f"the probabilities of {task} don't sum to 1.")
    if isinstance(result, Grade) and result.score is not None and not 0 <= result.score <= 1:
        raise RowError("its score is not between 0 and 1.")
    return result
