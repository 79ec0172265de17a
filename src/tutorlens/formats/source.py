"""Open a file or standard input, decompress and decode it, and tell which container it is."""

import codecs
import gzip
import io
import re
import sys
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from tutorlens.core import limits
from tutorlens.core.errors import EmptyFileError, RowError, TutorlensError

_HEAD_BYTES = 1 << 20
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ANY_ENCODING = (*UNICODE, "cp1252")
# Also after a comment or a code fence, so that the error is about that line.
_OPENS_JSON = re.compile(r'\s*(?:(?:```|//|#).*\n\s*)?(?:\{|\[\s*(?:[\[\]{"]|$)|$)')
_OPENS_CAPTIONS = re.compile(r"WEBVTT|\s*\d+\s+\d+:\d\d:\d\d,\d+ -->")
_CONTROL_BYTES = bytes(code for code in range(32) if code not in b"\t\n\r")
_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}


class Row(NamedTuple):
    """A container's row, or the reason why it can't be parsed, with its place in the file."""

    origin: str
    cells: dict[str, Any] | RowError


class _Replay(io.RawIOBase):
    """A stream whose head has been read for a look, and is served again."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, name: str, compressed: "_Replay | None" = None) -> None:
        self.head = stream.read(_HEAD_BYTES)
        self.served = 0
        self._stream, self._name, self._compressed = stream, name, compressed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self.head[self.served : self.served + len(buffer)] or self._stream.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self.served += len(chunk)
        if self._compressed:
            check_expansion(self._name, self.served, self._compressed.served)
        return len(chunk)


def check_expansion(name: str, size: int, compressed_size: int) -> None:
    if size > max(limits.DOCUMENT_BYTES, limits.EXPANSION * compressed_size):
        raise TutorlensError(
            f"{name}: expands to over {limits.EXPANSION} times its size, which is past the limit. "
            "If it is real data, decompress it first."
        )


@dataclass
class Source:
    name: str
    head: bytes
    stream: IO[bytes]
    # Set if the bytes can be read again from this file.
    path: Path | None

    @property
    def container(self) -> str:
        """Judged by content, since people name JSON Lines `.json` and tables `.txt`."""
        if self.head[:4] in _MAGIC:
            return _MAGIC[self.head[:4]]
        start = self.opening()[:2000]
        if _OPENS_CAPTIONS.match(start):
            return "vtt"
        return "json" if _OPENS_JSON.match(start) else "csv"

    def read_whole(self) -> bytes:
        content = self.stream.read(limits.DOCUMENT_BYTES + 1)
        if len(content) > limits.DOCUMENT_BYTES:
            raise too_large(self.name)
        return content

    def opening(self) -> str:
        """The head as text, for a look that leaves the stream unread."""
        return self.head.decode(self._encoding(_ANY_ENCODING), "replace")

    def lines(self, encodings: tuple[str, ...] = _ANY_ENCODING) -> Iterator[str]:
        """Decoded lines with their ends. A line past the limit comes in pieces."""
        text = io.TextIOWrapper(self.stream, self._encoding(encodings), newline="")
        number = 1
        try:
            while line := text.readline(limits.LINE_CHARS + 1):
                yield line.removeprefix("\ufeff")  # files that were joined keep a byte order mark each
                number += 1
        except UnicodeDecodeError as error:
            number += error.object.count(b"\n", 0, error.start)  # the stream is decoded a block ahead
            raise TutorlensError(
                f"{self.name}, line {number}: holds bytes that are not {text.encoding}. "
                "Fix them, or save the file as UTF-8."
            ) from None

    def _encoding(self, among: tuple[str, ...]) -> str:
        if _is_plain_utf8(self.head):
            return "utf-8"
        import chardet

        found = chardet.detect(self.head, include_encodings=among, no_match_encoding="utf-8", max_bytes=_HEAD_BYTES)
        if found["encoding"] is None:
            raise TutorlensError(f"{self.name}: is a binary file. Give text, JSON Lines, JSON, CSV, Excel or Parquet.")
        return "utf-8" if found["encoding"] == "ascii" else found["encoding"]  # more may follow the head


def _is_plain_utf8(head: bytes) -> bool:
    """Most files are, which spares them the detector. The head may end within a character."""
    try:
        text, _ = codecs.utf_8_decode(head, "strict", len(head) < _HEAD_BYTES)
    except UnicodeDecodeError:
        return False
    return not text.startswith("\ufeff") and not any(code in head for code in _CONTROL_BYTES)


def too_large(name: str) -> TutorlensError:
    return TutorlensError(
        f"{name}: is over the limit of {limits.DOCUMENT_BYTES // 10**6} MB for a file that is read whole. "
        "Save it as JSON Lines, CSV or Parquet."
    )


def line_too_long(name: str, number: int) -> TutorlensError:
    return TutorlensError(
        f"{name}, line {number}: is longer than the limit of {limits.LINE_CHARS:,} characters. Shorten or remove it."
    )


@contextmanager
def open_source(path: Path | str, content: bytes | None = None) -> Iterator[Source]:
    """Open `path`, or standard input for "-". With `content`, `path` only names it."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        with ExitStack() as stack:
            file = Path(path) if content is None and str(path) != "-" else None
            in_memory = sys.stdin.buffer if content is None else io.BytesIO(content)
            raw = _Replay(stack.enter_context(file.open("rb")) if file else in_memory, name)
            if raw.head.startswith(b"\x1f\x8b"):
                raw, file = _Replay(gzip.GzipFile(fileobj=io.BufferedReader(raw)), name, raw), None
            if not raw.head.strip():
                raise EmptyFileError(f"{name}: is empty. Check that it was saved or exported whole.")
            yield Source(name, raw.head, io.BufferedReader(raw, 1 << 16), file if file and file.is_file() else None)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TutorlensError(f"{name}: is damaged or cut off ({error}). Export it again.") from error
    except OSError as error:
        raise TutorlensError(f"{name}: can't be read ({error.strerror or error}). Check the path.") from error


def read_toml(path: Path) -> dict[str, Any]:
    with open_source(path) as source:
        text = "".join(source.lines())
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise TutorlensError(f"{path}: is not valid TOML: {error}") from None
