"""Output that appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tutorlens.core.errors import TutorlensError, is_closed_pipe


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path for a new file or folder, and move it to `target` if the block ends well."""
    if target.is_char_device() or target.is_fifo():
        yield target
        return
    real = target.resolve()
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=real.parent, prefix=".tutorlens-") as scratch:
            draft = Path(scratch, "new")
            yield draft
            if real.exists():
                shutil.copymode(real, draft)
            if draft.is_dir() and real.is_dir():
                _swap_folder(draft, real, Path(scratch, "old"))
            else:
                os.replace(draft, real)
    except OSError as error:
        if is_closed_pipe(error):
            raise
        raise TutorlensError(
            f"{target}: can't be written ({error.strerror or error}), and is unchanged. "
            "Check the path, its permissions and the free disk space."
        ) from error


def _swap_folder(draft: Path, target: Path, aside: Path) -> None:
    try:
        os.replace(target, aside)
        os.replace(draft, target)
    finally:
        if aside.exists() and not target.exists():
            os.replace(aside, target)


def write_bytes(target: Path, content: bytes) -> None:
    with replacing(target) as draft:
        draft.write_bytes(content)
