"""Where paid answers, unfinished runs and slow features are kept."""

import errno
import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import platformdirs

from tutorlens.core.errors import UnavailableError

_HEX = "[0-9a-f]"
# SQLite's files, and diskcache's for large values.
_STORE_FILES = ("cache.db*", f"{_HEX * 2}/{_HEX * 2}/*.val")
_SQLITE_SYSTEM_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")


class Part(NamedTuple):
    holds: str
    # $TUTORLENS_CACHE may name a folder with the user's own files in it.
    patterns: tuple[str, ...] = _STORE_FILES


PARTS = {
    "answers": Part("answers of judges and tutors"),
    "batches": Part("answers from `batch read`"),
    "histories": Part("rewritten histories"),
    "vectors": Part("encoder vectors"),
    "runs": Part("checkpoints of unfinished training", (f"{_HEX * 24}/**/*",)),
}


def root() -> Path:
    return Path(os.environ.get("TUTORLENS_CACHE") or platformdirs.user_cache_path("tutorlens")).expanduser()


def files(part: str) -> list[Path]:
    return [path for pattern in PARTS[part].patterns for path in (root() / part).glob(pattern) if path.is_file()]


@contextmanager
def explaining(part: str) -> Iterator[None]:
    """Give a failure to read or write this part its cause and its fix."""
    try:
        yield
    except Exception as raised:  # a damaged file can make a library raise anything
        error = raised.__context__ if isinstance(raised.__context__, OSError) else raised  # PyTorch wraps a full disk
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0][:100] or type(error).__name__
        is_system = isinstance(error, OSError) and error.errno != errno.EINVAL  # which is a seek in a cut-off file
        if is_system or getattr(error, "sqlite_errorname", "").startswith(_SQLITE_SYSTEM_ERRORS):
            fix = "Check the free disk space, its permissions and `ulimit -n`, or set TUTORLENS_CACHE to another folder"
            raise UnavailableError(f"the cache {root() / part} can't be used ({cause}). {fix}.") from None
        raise UnavailableError(
            f"the cache {root() / part} is damaged ({cause}). Remove it with: tutorlens cache {part} --clear"
        ) from None


def folder(part: str) -> Path:
    with explaining(part):
        (root() / part).mkdir(mode=0o700, parents=True, exist_ok=True)
    return root() / part


def fingerprint(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()


class Store:
    """Bytes on disk. Each thread that uses it gets a connection, which only the end of its `with` block closes."""

    def __init__(self, part: str) -> None:
        import diskcache

        self._part = part
        with explaining(part):  # secure_delete overwrites what is removed or replaced
            self._entries = diskcache.Cache(folder(part), eviction_policy="none", sqlite_secure_delete=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._entries.close()

    def get(self, key: str) -> bytes | None:
        """A damaged value counts as missing. SQLite wouldn't notice it, and older values have no checksum."""
        with explaining(self._part):
            value, checksum = self._entries.get(key, tag=True)
        return value if isinstance(value, bytes) and checksum in (None, zlib.crc32(value)) else None

    def __setitem__(self, key: str, value: bytes) -> None:
        with explaining(self._part):
            self._entries.set(key, value, tag=zlib.crc32(value), retry=True)

    def delete(self, key: str) -> None:
        with explaining(self._part):
            self._entries.delete(key, retry=True)


def store(part: str) -> Store:
    return Store(part)
