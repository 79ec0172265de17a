"""Load each model once in a process."""

import os
from functools import lru_cache
from pathlib import Path

from tutorlens.models.folder import load
from tutorlens.models.model import Model

ModelChoice = str | os.PathLike[str] | Model


@lru_cache(maxsize=4)
def _load_once(name: str, is_path: bool) -> Model:
    return load(Path(name) if is_path else name)


def resolve(model: ModelChoice) -> Model:
    return model if isinstance(model, Model) else _load_once(os.fspath(model), not isinstance(model, str))
