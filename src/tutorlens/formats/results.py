"""Write results as JSON Lines, CSV or Parquet, and read them back."""

import csv
import io
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import msgspec

from tutorlens.atomic import replacing
from tutorlens.errors import RowError, TutorlensError
from tutorlens.formats.reader import Input, Reader
from tutorlens.formats.source import open_source
from tutorlens.records import RESULT_FORMAT, Grade, Result

SUFFIXES = (".jsonl", ".csv", ".parquet")
ENCODER = msgspec.json.Encoder(enc_hook=str)
_BATCH = 512
_PARQUET_BATCH = 8192
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_JSON_COLUMNS = ("evidence", "warnings")


def _batches(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, size)), [])


def write(results: Iterable[Result], target: Path | str, suffix: str | None = None) -> None:
    """The file appears only once it is whole. "-" is standard output."""
    if str(target) == "-":
        write_jsonl(results, sys.stdout.buffer)
        return
    writer = {".jsonl": write_jsonl, ".csv": write_csv, ".parquet": write_parquet}[suffix or Path(target).suffix.lower()]
    with replacing(Path(target)) as draft, draft.open("wb") as file:
        writer(results, file)


def write_jsonl(results: Iterable[Any], file: IO[bytes]) -> None:
    for batch in _batches(results, _BATCH):
        file.write(ENCODER.encode_lines(batch))
    file.flush()


def flatten(result: Result) -> dict[str, Any]:
    """One column for each label, probability and `meta` key."""
    row = {name: getattr(result, name) for name in result.__struct_fields__}
    predictions, meta = row.pop("predictions"), row.pop("meta")
    spans = {name: ENCODER.encode(row.pop(name)).decode() for name in _JSON_COLUMNS}
    for task, prediction in predictions.items():
        row[task] = prediction.label
        row.update({f"{task}.{label}": probability for label, probability in prediction.probabilities.items()})
    for name, value in meta.items():
        is_plain = value is None or isinstance(value, str | int | float)
        spans[f"meta.{name}"] = value if is_plain else ENCODER.encode(value).decode().strip('"')
    return row | spans


def _flat_table(results: Iterable[Result]) -> tuple[dict[str, set[type]], Iterator[dict[str, Any]]]:
    """The columns with their types, and the rows. Any row may add a column, so the rows wait on disk."""
    spool = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `replay`)
    columns: dict[str, set[type]] = {}
    shapes: set[tuple[Any, ...]] = set()
    for row in map(flatten, results):
        shape = (*row, *map(type, row.values()))
        if shape not in shapes:
            shapes.add(shape)
            for name, value in row.items():
                columns.setdefault(name, set()).add(type(value))
        spool.write(ENCODER.encode(row) + b"\n")

    def replay() -> Iterator[dict[str, Any]]:
        with spool:
            spool.seek(0)
            yield from map(msgspec.json.decode, spool)

    return columns, replay()


def _as_text(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    is_formula = isinstance(value, str) and value.lstrip("' ").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def write_csv(results: Iterable[Result], file: IO[bytes]) -> None:
    columns, rows = _flat_table(results)
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel needs the mark to read UTF-8
    writer = csv.writer(text)
    writer.writerow(map(_as_text, columns))
    writer.writerows([_as_text(row.get(name)) for name in columns] for row in rows)
    text.detach()


def write_parquet(results: Iterable[Result], file: IO[bytes]) -> None:
    import pyarrow
    import pyarrow.parquet

    columns, rows = _flat_table(results)
    types = {(bool,): pyarrow.bool_(), (int,): pyarrow.int64(), (float,): pyarrow.float64()}
    types |= dict.fromkeys([(int, float), (float, int)], pyarrow.float64())
    schema = pyarrow.schema(
        {name: types.get(tuple(seen - {type(None)}), pyarrow.string()) for name, seen in columns.items()}
    )
    mixed = [field.name for field in schema if field.type == pyarrow.string() and columns[field.name] - {str}]
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in _batches(rows, _PARQUET_BATCH):
            for row in batch:
                row.update({name: str(row[name]) for name in mixed if row.get(name) is not None})
            try:
                writer.write_table(pyarrow.Table.from_pylist(batch, schema))
            except (OverflowError, pyarrow.ArrowInvalid) as error:
                raise TutorlensError(f"a number in `meta` is too large for Parquet ({error}). Use .jsonl.") from None


def _unflatten(row: dict[str, Any], from_csv: bool) -> dict[str, Any]:
    if from_csv:
        row = {
            name: value[1:] if value.startswith("'") and _as_text(value[1:]) == value else value
            for name, value in row.items()
        }
        row["tutor"] = row.get("tutor") or None
    nested: dict[str, Any] = {name: value for name, value in row.items() if "." not in name}
    nested |= {name: msgspec.json.decode(row.get(name) or "[]") for name in _JSON_COLUMNS}
    nested |= {"meta": {}, "predictions": {}}
    for name, value in row.items():
        task, dot, label = name.partition(".")
        if dot and task == "meta":
            nested["meta"][label] = value
        elif dot:
            prediction = nested["predictions"].setdefault(task, {"label": row.get(task), "probabilities": {}})
            prediction["probabilities"][label] = value
    return nested


def are_results(name: Input) -> bool:
    """Whether a path holds saved results rather than replies. Standard input is taken to hold replies."""
    reader = Reader()
    if not (Path(name).is_file() or Path(name).is_dir()):
        return False
    with open_source(reader.files_in(name)[0]) as source:
        cells = next((cells for _, cells in reader.rows(source, source.container)), None)
    return isinstance(cells, dict) and "grader" in cells and "history_hash" in cells


def read(inputs: Sequence[Input]) -> Iterator[tuple[str, Result]]:
    """Saved results, each with its place in its file."""
    reader = Reader()
    for path in (path for name in inputs for path in reader.files_in(name)):
        with open_source(path) as source:
            container = source.container
            for origin, cells in reader.rows(source, container):
                try:
                    if isinstance(cells, RowError):
                        raise cells
                    yield origin, _result(cells if "predictions" in cells else _unflatten(cells, container == "csv"))
                except (RowError, msgspec.MsgspecError) as error:
                    raise TutorlensError(f"{origin}: is not a result of `grade` or `identify`: {error}") from None


def _result(cells: dict[str, Any]) -> Result:
    if str(cells.get("format")).isdecimal() and int(cells["format"]) > RESULT_FORMAT:
        raise RowError(f"its format, {cells['format']}, is newer than this tutorlens reads. Upgrade tutorlens.")
    result = msgspec.convert(cells, Result if cells.get("score") is None else Grade, strict=False)
    for task, prediction in result.predictions.items():
        values = prediction.probabilities.values()
        if not all(0 <= value <= 1 for value in values) or abs(sum(values) - 1) > 0.02:
            raise RowError(f"the probabilities of {task} don't sum to 1.")
    if isinstance(result, Grade) and not 0 <= result.score <= 1:
        raise RowError("its score is not between 0 and 1.")
    return result
