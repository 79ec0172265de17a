"""Output that appears whole or not at all."""

import os
import platform
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tutorlens.core.errors import TutorlensError, is_closed_pipe

_PREFIX = ".tutorlens-"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path for a new file or folder, and move it to `target` if the block ends well."""
    if target.is_char_device() or target.is_fifo():
        yield target
        return
    real = target.resolve()
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with _scratch_beside(real) as scratch:
            draft = scratch / "new"
            yield draft
            if real.exists():
                shutil.copymode(real, draft)
            if draft.is_dir() and real.is_dir():
                (scratch / "old").mkdir()
                os.replace(real, scratch / "old" / real.name)
            os.replace(draft, real)
    except OSError as error:
        if is_closed_pipe(error):
            raise
        raise TutorlensError(
            f"{target}: can't be written ({error.strerror or error}), and is unchanged. "
            "Check the path, its permissions and the free disk space."
        ) from error


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    """A hidden folder, locked for as long as its run lives. Those of dead runs are removed first."""
    from filelock import FileLock

    # A shared disk may keep locks for each machine apart, so another machine's drafts of other files are left alone.
    machine, file = (f"{zlib.crc32(os.fsencode(name)):08x}" for name in (platform.node(), target.name))
    for earlier in target.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or someone else's
            has_locked = any((earlier / name).exists() for name in ("new", "old"))
            if has_locked and (machine in earlier.name or file in earlier.name):
                with FileLock(earlier / "lock", timeout=0):
                    pass
                _remove(earlier)

    scratch = target.with_name(f"{_PREFIX}{machine}-{file}-{secrets.token_hex(4)}")
    with ExitStack() as stack:
        stack.callback(_remove, scratch)
        # On Windows, what is made in an owner-only folder stays so when it is moved out.
        scratch.mkdir(0o777 if sys.platform == "win32" else 0o700)
        with suppress(OSError):  # on a disk without locks, no run can take this one for dead either
            stack.enter_context(FileLock(scratch / "lock", timeout=0))
        yield scratch


def _remove(scratch: Path) -> None:
    """A folder that was set aside goes back, if nothing took its place."""
    for aside in scratch.glob("old/*"):
        if not (place := scratch.with_name(aside.name)).exists():
            os.replace(aside, place)
    shutil.rmtree(scratch, ignore_errors=True)


def write_bytes(target: Path, content: bytes) -> None:
    with replacing(target) as draft:
        draft.write_bytes(content)
