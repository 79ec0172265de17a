"""Load and save model folders."""

import importlib
import os
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tutorlens.atomic import replacing
from tutorlens.errors import TutorlensError
from tutorlens.models.manifest import MODEL_FORMAT, Manifest
from tutorlens.models.model import Model
from tutorlens.models.weights import file_checksum

MANIFEST = "manifest.json"
CARD = "README.md"
BUNDLED = ("fast", "accurate")
_KINDS = ("stacked", "tfidf", "finetuned")


def locate(model: str | os.PathLike[str]) -> Path:
    if isinstance(model, str) and model in BUNDLED:
        return Path(__file__).parent.parent / "bundled" / model
    folder = Path(model).expanduser()
    if not (folder / MANIFEST).is_file():
        cause = f"the folder has no {MANIFEST}" if folder.is_dir() else "there is no such model folder"
        raise TutorlensError(f"{model}: {cause}. Give fast, accurate, or a folder written by `tutorlens train`.")
    return folder


def _damaged(path: Path, cause: object) -> TutorlensError:
    return TutorlensError(f"{path}: the model is damaged ({cause}). Copy the folder again, or train it again.")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict)
        if isinstance(version := fields.get("format"), int) and version > MODEL_FORMAT:
            raise TutorlensError(
                f"{path}: the model's format is {version}, and this tutorlens reads up to {MODEL_FORMAT}. "
                "Upgrade tutorlens."
            )
        manifest = msgspec.convert(fields, Manifest)
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise _damaged(path, error) from None
    if manifest.digest() != manifest.checksum or manifest.predictor.get("kind") not in _KINDS:
        raise _damaged(path, "its checksum is wrong")
    return manifest


def load(model: str | os.PathLike[str] = "fast") -> Model:
    """Load `fast`, `accurate`, or a folder written by `tutorlens train`."""
    folder = locate(model)
    manifest = read_manifest(folder)
    for name, checksum in manifest.files.items():
        path = folder / Path(name).name
        if not path.is_file() or file_checksum(path) != checksum:
            raise _damaged(path, "the file's checksum is wrong" if path.exists() else "the file is missing")
    kind = importlib.import_module(f"tutorlens.models.{manifest.predictor['kind']}")
    return Model(manifest, kind.load(folder, manifest.predictor))


def check_target(target: Path) -> None:
    """Only an empty folder or an earlier model may be replaced."""
    if not target.exists():
        return
    held = {file.name for file in target.iterdir()} - {".DS_Store"} if target.is_dir() else {target.name}
    try:
        own = {MANIFEST, CARD, *msgspec.json.decode((target / MANIFEST).read_bytes(), type=Manifest).files}
    except (OSError, msgspec.MsgspecError):
        own = set()
    if held - own:
        raise TutorlensError(f"{target}: exists, and is not just a model. Choose a new folder, or empty this one.")


def save(model: Model, target: Path, card: Callable[[Manifest], str]) -> Manifest:
    check_target(target)
    with replacing(target) as draft:
        draft.mkdir()
        predictor = model.predictor.export(draft)
        files = {file.name: file_checksum(file) for file in sorted(draft.iterdir())}
        manifest = replace(model.manifest, predictor=predictor, files=files)
        manifest.checksum = manifest.digest()
        (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n")
        (draft / CARD).write_text(card(manifest), encoding="utf-8")
    return manifest
