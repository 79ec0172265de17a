"""Write results as JSON Lines, CSV or Parquet."""

import csv
import io
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec

from tutorlens.core.atomic import replacing
from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Result
from tutorlens.core.values import size_of

SUFFIXES = (".jsonl", ".csv", ".parquet")
ENCODER = msgspec.json.Encoder(enc_hook=str)
_PARQUET_ROWS = 8192
_PARQUET_CHARS = 16_000_000
# Where a formula may start. A spreadsheet that splits on semicolons also starts a cell after each, and on each line.
_FORMULA = re.compile(r"""^(?=[' ]*+[-=+@\t\r\n])|(?<=[;\r\n])(?=['" ]*+(?:[=@]|[-+](?! )))""")
_MARKED_FORMULA = re.compile(f"(?:{_FORMULA.pattern})'")
JSON_COLUMNS = ("evidence", "warnings", "incidents", "credits", "unchecked", "follows", "findings", "account")


def write(results: Iterable[Result], target: Path | str) -> None:
    with opened(target) as file:
        write_into(file, results, target)


def write_into(file: IO[bytes], results: Iterable[Result], target: Path | str) -> None:
    """`target`'s extension gives the format."""
    writer_for(target)(results if is_jsonl(target) else map(flatten, results), file)


@contextmanager
def opened(target: Path | str) -> Iterator[IO[bytes]]:
    """The file appears only once it is whole. "-" is standard output."""
    if str(target) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(Path(target)) as draft, draft.open("wb") as file:
            yield file


def is_jsonl(target: Path | str) -> bool:
    return str(target) == "-" or Path(target).suffix.lower() == ".jsonl"


def writer_for(target: Path | str) -> Callable[[Iterable[Any], IO[bytes]], None]:
    if is_jsonl(target):
        return write_jsonl
    return write_csv if Path(target).suffix.lower() == ".csv" else write_parquet


def write_rows(rows: Iterable[Any], target: Path | str) -> None:
    with opened(target) as file:
        writer_for(target)(rows, file)


def write_jsonl(rows: Iterable[Any], file: IO[bytes]) -> None:
    for row in rows:
        file.write(ENCODER.encode(row) + b"\n")


def meta_columns(meta: dict[str, Any]) -> dict[str, Any]:
    columns = {}
    for name, value in meta.items():
        is_plain = value is None or isinstance(value, str | int | float)
        columns[f"meta.{name}"] = value if is_plain else ENCODER.encode(value).decode().strip('"')
    return columns


def flatten(result: Result) -> dict[str, Any]:
    """One column for each label, probability and `meta` key."""
    row = {name: getattr(result, name) for name in result.__struct_fields__}
    predictions = row.pop("predictions")
    meta = row.pop("meta")
    spans = {name: ENCODER.encode(row.pop(name)).decode() for name in JSON_COLUMNS if name in row}
    for task, prediction in predictions.items():
        row[task] = prediction.label
        row.update({f"{task}.{label}": probability for label, probability in prediction.probabilities.items()})
    spans |= meta_columns(meta)
    return spans | row if spans.keys() & predictions.keys() else row | spans


def _flat_table(rows: Iterable[dict[str, Any]]) -> tuple[dict[str, set[type]], Iterator[dict[str, Any]]]:
    """The columns with their types, and the rows. Any row may add a column, so the rows wait on disk."""
    spool = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `replay`)
    columns: dict[str, set[type]] = {}
    shapes: set[tuple[Any, ...]] = set()
    for row in rows:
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


def as_text(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    return _FORMULA.sub("'", value) if isinstance(value, str) else value


def from_text(value: str) -> str:
    return _MARKED_FORMULA.sub("", value)


def write_csv(flat: Iterable[dict[str, Any]], file: IO[bytes]) -> None:
    columns, rows = _flat_table(flat)
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel needs the mark to read UTF-8
    writer = csv.writer(text)
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(row.get(name)) for name in columns] for row in rows)
    text.detach()


def _row_groups(rows: Iterable[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    group = []
    size = 0
    for row in rows:
        group.append(row)
        size += size_of(row)
        if len(group) == _PARQUET_ROWS or size > _PARQUET_CHARS:
            yield group
            group = []
            size = 0
    if group:
        yield group


def write_parquet(flat: Iterable[dict[str, Any]], file: IO[bytes]) -> None:
    import pyarrow
    import pyarrow.parquet

    columns, rows = _flat_table(flat)
    types: dict[object, Any] = {(bool,): pyarrow.bool_(), (int,): pyarrow.int64(), (float,): pyarrow.float64()}
    types |= dict.fromkeys([(int, float), (float, int)], pyarrow.float64())
    schema = pyarrow.schema(
        {name: types.get(tuple(seen - {type(None)}), pyarrow.string()) for name, seen in columns.items()}
    )
    mixed = [field.name for field in schema if field.type == pyarrow.string() and columns[field.name] - {str}]
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in _row_groups(rows):
            for row in batch:
                row.update({name: str(row[name]) for name in mixed if row.get(name) is not None})
            try:
                writer.write_table(pyarrow.Table.from_pylist(batch, schema))
            except (OverflowError, pyarrow.ArrowInvalid) as error:
                raise TutorlensError(f"a number in `meta` is too large for Parquet ({error}). Use .jsonl.") from None
