"""Load each model once in a process."""

import os
from functools import lru_cache
from pathlib import Path

from tutorlens.graders import registry
from tutorlens.graders.folder import load, locate, read_manifest
from tutorlens.graders.model import Model

PathName = str | os.PathLike[str]
ModelChoice = PathName | Model


@lru_cache(maxsize=4)
def _load_once(model: str | Path, rubric: Path | None, version: object) -> Model:
    return load(model, rubric=rubric)


def resolve(model: ModelChoice, rubric: PathName | None = None) -> Model:
    """A folder that has been trained again is loaded again, as is a judge whose rubric or server has changed."""
    if isinstance(model, Model):
        return model
    settings = [value for name, value in sorted(os.environ.items()) if name.startswith(("OPENAI_", "TUTORLENS_"))]
    path = Path(rubric) if rubric else None
    if registry.for_name(model):
        edited = path.stat().st_mtime_ns if path and path.exists() else None
        return _load_once(str(model), path, (edited, *settings))
    folder = locate(model)
    return _load_once(folder, path, (read_manifest(folder).checksum, *settings))
