"""Find a pretrained model's files: in a folder, in the cache, or on the Hugging Face Hub."""

import errno
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from tutorlens.core.errors import UnavailableError
from tutorlens.core.progress import log


def locate(
    name: str, revision: str | None, *choices: Sequence[str], wanted: Sequence[str] = ()
) -> tuple[Path, str | None]:
    """The folder that holds one choice of files (glob patterns), and its commit. A full cache needs no network."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser(), None
    if name.startswith((".", "/", "~")) or "\\" in name or name.count("/") > 1:
        raise UnavailableError(f"{name}: there is no such folder. Give an encoder's folder, or its name on the Hub.")
    from huggingface_hub import snapshot_download

    failure: object = f"it lacks {' or '.join(choices[0])}"
    for offline, needed in product((True, False), choices):
        if not offline and needed is choices[0]:
            log.info("fetching %s from the Hugging Face Hub. None of your text is sent.", name)
        try:
            folder = Path(
                snapshot_download(name, revision=revision, allow_patterns=[*needed, *wanted], local_files_only=offline)
            )
        except Exception as error:  # the Hub's client raises its HTTP library's errors as well as its own
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EACCES, errno.EROFS):
                raise UnavailableError(
                    f"the encoder {name} can't be stored ({error}). Make room, or set HF_HOME to another folder."
                ) from None
            failure = type(error).__name__
            continue
        if all(any(folder.glob(pattern)) for pattern in needed):
            return folder, folder.name
    given = f"its name, its revision {revision}" if revision else "its name"
    raise UnavailableError(
        f"the encoder {name} can't be fetched ({failure}). Check {given} and the connection to huggingface.co. "
        "It works offline once it is in Hugging Face's cache, and the model `fast` needs no encoder."
    )
