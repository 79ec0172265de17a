"""Rows from Parquet."""

import io
from collections.abc import Iterator
from typing import Any

from tutorlens.core.errors import TutorlensError
from tutorlens.formats.source import Row, Source, check_expansion

_MOST_ROWS = 1024
_BYTES_AT_ONCE = 32_000_000


def _largest_row(group: Any) -> float:
    """Roughly, in bytes. Every row may repeat a value that fills a column's whole dictionary."""
    size: float = group.total_byte_size / max(group.num_rows, 1)
    for column in map(group.column, range(group.num_columns)):
        if column.has_dictionary_page:
            share = (column.data_page_offset - column.dictionary_page_offset) / max(column.total_compressed_size, 1)
            size += share * column.total_uncompressed_size * column.num_values / max(group.num_rows, 1)
    return size


def _rows_at_once(name: str, metadata: Any) -> int:
    largest = 1.0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        stored = sum(group.column(index).total_compressed_size for index in range(group.num_columns))
        check_expansion(name, group.total_byte_size, stored)
        largest = max(largest, _largest_row(group))
    return min(max(int(_BYTES_AT_ONCE / largest), 1), _MOST_ROWS)


def _coarser(kind: Any) -> Any:
    import pyarrow

    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([field.with_type(_coarser(field.type)) for field in kind])
    if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
        return pyarrow.large_list(_coarser(kind.value_type))
    if getattr(kind, "unit", None) != "ns":
        return kind
    if pyarrow.types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    return pyarrow.duration("us") if pyarrow.types.is_duration(kind) else pyarrow.time64("us")


def _in_microseconds(batch: Any) -> Any:
    """Python's own times hold no nanoseconds."""
    import pyarrow

    if "[ns" not in "".join(map(str, batch.schema.types)):
        return batch
    return batch.cast(pyarrow.schema([field.with_type(_coarser(field.type)) for field in batch.schema]), safe=False)


def rows(source: Source) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    number = 0
    try:
        content = source.path or io.BytesIO(source.read_whole())
        with pyarrow.parquet.ParquetFile(content, buffer_size=1 << 20, pre_buffer=False) as file:
            for batch in file.iter_batches(_rows_at_once(source.name, file.metadata), use_threads=False):
                for cells in _in_microseconds(batch).to_pylist():
                    number += 1
                    yield Row(f"{source.name}, row {number}", cells)
    except (pyarrow.ArrowException, OSError) as error:
        raise TutorlensError(f"{source.name}: is not a readable Parquet file ({error}). Export it again.") from None
    except (OverflowError, ValueError) as error:
        raise TutorlensError(
            f"{source.name}, row {number + 1} or soon after: a value can't be read ({error}). Save its column as text."
        ) from None
