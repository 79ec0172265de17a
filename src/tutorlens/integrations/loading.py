"""Load each model once in a process."""

import os
from functools import lru_cache

from tutorlens.models.folder import load
from tutorlens.models.model import Model

ModelChoice = str | os.PathLike[str] | Model

_load_once = lru_cache(maxsize=4)(load)


def resolve(model: ModelChoice) -> Model:
    return model if isinstance(model, Model) else _load_once(model)
