"""Bound what an uploaded file may unpack to."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Record
from tutorlens.formats.reader import Reader
from tutorlens.web.jobs import Job

_MOST_BYTES = 32_000_000
_GZIP = b"\x1f\x8b"


def _unpacked_size(content: bytes) -> int:
    """Damage is left for the reader to explain."""
    with suppress(OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile):
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return sum(member.file_size for member in archive.infolist())
        if content.startswith(b"PAR1"):
            import pyarrow.parquet

            metadata = pyarrow.parquet.read_metadata(io.BytesIO(content))
            return int(sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups)))
    return len(content)


def records_in(name: str, content: bytes, reader: Reader, job: Job) -> Iterator[Record]:
    if content.startswith(_GZIP):
        job.expect(_MOST_BYTES)
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MOST_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise TutorlensError(f"{name}: is damaged or cut off ({error}). Export it again.") from None
    if content.startswith(_GZIP):
        raise TutorlensError(f"{name}: is compressed twice. Unpack it first.")
    size = _unpacked_size(content)
    if size > _MOST_BYTES:
        raise TutorlensError(f"{name}: unpacks to over {_MOST_BYTES // 10**6} MB, the limit at one time. Split it.")
    job.expect(size)
    return reader.read_file(name, content)
