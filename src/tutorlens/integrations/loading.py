"""Load each model once in a process."""

import os
from functools import lru_cache
from pathlib import Path

from tutorlens.graders.folder import load, locate, read_manifest
from tutorlens.graders.model import Model

ModelChoice = str | os.PathLike[str] | Model


@lru_cache(maxsize=4)
def _load_once(folder: Path, checksum: str) -> Model:
    return load(folder)


def resolve(model: ModelChoice) -> Model:
    """A folder that has been trained again is loaded again."""
    if isinstance(model, Model):
        return model
    return _load_once(folder := locate(model), read_manifest(folder).checksum)
