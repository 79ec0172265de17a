"""Named data sets: found in $TUTORLENS_DATA, or downloaded once and checked."""

import errno
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Record

BASE_URL = (
    "https://raw.githubusercontent.com/kaushal0494/UnifyingAITutorEvaluation/bbef521ddb875f2cc8a5ee798f4066965a7cfd8a/"
)
_DEV = "BEA_Shared_Task_2025_Datasets/mrbench_v3_devset.json"
_TEST = "BEA_Shared_Task_2025_Datasets/mrbench_v3_testset.json"
_V2 = "MRBench/MRBench_V2.json"
CHECKSUMS = {
    _DEV: "a395feab801de50d44b73e1e9b88f84824a1f1d92e15ae86842d90c2b6dbf33c",
    _TEST: "5a73434fd9e1dfc73026e146d3709f95f2483a51a5e5b354bc96d981448d92cd",
    _V2: "a8792225075533d15c23e1c903d0c649f19708ee93f5c3d8267eaa6ab623aac1",
}
# The first file gives the rows; a second adds labels and references to them.
DATASETS = {"mrbench": (_DEV, _V2), "mrbench-test": (_TEST,)}
MRBENCH_CREDIT = (
    "MRBench was labelled by people for Maurya, Srivatsa, Petukhova and Kochmar (2025), "
    "and is licensed under CC BY-SA 4.0."
)
_STORAGE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.ENOTDIR)


def fetch(dataset: str) -> list[Path]:
    return [_fetch_file(remote) for remote in DATASETS[dataset]]


def _fetch_file(remote: str) -> Path:
    import pooch

    name = remote.rpartition("/")[2]
    folder = os.environ.get("TUTORLENS_DATA")
    if folder and (local := Path(folder, name)).is_file():
        if pooch.file_hash(local) != CHECKSUMS[remote]:
            raise TutorlensError(
                f"{local}: differs from the published file (its checksum is wrong). "
                "Download it again, or give its path to read it as it is."
            )
        return local
    downloads = pooch.os_cache("tutorlens")
    try:
        return Path(pooch.retrieve(BASE_URL + remote, CHECKSUMS[remote], name, downloads))
    except (OSError, ValueError) as error:
        if isinstance(error, OSError) and (isinstance(error, PermissionError) or error.errno in _STORAGE_ERRORS):
            raise TutorlensError(
                f"{name}: can't be stored in {downloads} ({error.strerror or 'Permission denied'}). Check the free "
                f"disk space and its permissions, or get {BASE_URL + remote} and set TUTORLENS_DATA to its folder."
            ) from error
        cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
        raise TutorlensError(
            f"{name}: can't be downloaded ({cause}). "
            f"Get it from {BASE_URL + remote}, and set TUTORLENS_DATA to its folder."
        ) from error


def merge(rows: Iterable[Record], extra: Iterable[Record]) -> Iterator[Record]:
    """Add `extra`'s labels and references by text, since ids differ between versions. `rows`' labels win."""
    others = list(extra)
    labels = {record.key[1:]: record.labels for record in others}
    references = {record.dialogue.hash: record.reference for record in others}
    for record in rows:
        merged = labels.get(record.key[1:], {}) | record.labels
        yield replace(record, labels=merged, reference=references.get(record.dialogue.hash))
