"""Load and save model folders."""

import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from tutorlens.core.atomic import replacing
from tutorlens.core.errors import TutorlensError
from tutorlens.core.weights import file_checksum
from tutorlens.graders import registry
from tutorlens.graders.manifest import MODEL_FORMAT, Manifest
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Remote

MANIFEST = "manifest.json"
CARD = "README.md"
BUNDLED = ("fast", "accurate")


def locate(model: str | os.PathLike[str]) -> Path:
    if isinstance(model, str) and model in BUNDLED:
        return Path(__file__).parent.parent / "bundled" / model
    folder = Path(model).expanduser()
    if not (folder / MANIFEST).is_file():
        cause = f"the folder has no {MANIFEST}" if folder.is_dir() else "there is no such model folder"
        raise TutorlensError(
            f"{model}: {cause}. Give fast, accurate, judge:NAME, or a folder written by `tutorlens train`."
        )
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
        manifest = Manifest.from_stored(fields)
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise _damaged(path, error) from None
    if manifest.digest() != manifest.checksum:
        raise _damaged(path, "its checksum is wrong")
    return manifest


def load(
    model: str | os.PathLike[str] = "fast",
    *,
    rubric: str | os.PathLike[str] | None = None,
    max_calls: int | None = None,
    concurrency: int | None = None,
) -> Model:
    """Load `fast`, `accurate`, `judge:NAME`, or a folder written by `tutorlens train`.

    The keywords are for a judge: a TOML file of its tasks, the most requests that it may send in all, and at once.
    """
    if kind := registry.for_name(model):
        from tutorlens.fitting.own_tasks import read_rubric

        loaded = Model(*kind.named(str(model), read_rubric(Path(rubric)) if rubric else {}))
    elif rubric:
        raise TutorlensError(f"{model} has the tasks that it was trained on. A rubric needs --model judge:NAME.")
    else:
        loaded = _load_folder(locate(model))
    if isinstance(loaded.predictor, Remote):
        loaded.predictor.calls.limit(max_calls, concurrency)
    return loaded


def _load_folder(folder: Path) -> Model:
    manifest = read_manifest(folder)
    for name, checksum in manifest.files.items():
        path = folder.joinpath(*(part for part in PurePosixPath(name).parts if part not in ("/", "..")))
        if not path.is_file() or file_checksum(path) != checksum:
            raise _damaged(path, "the file's checksum is wrong" if path.exists() else "the file is missing")
    kind = registry.stored_as(manifest.predictor.get("kind"))
    if kind is None:
        raise TutorlensError(f"{folder}: this tutorlens doesn't know the model's kind of grader. Upgrade tutorlens.")
    return Model(manifest, kind.load(folder, manifest.predictor))


def manifest_behind(grader: str, loaded: Manifest | None) -> Manifest | None:
    """The manifest of the model that gave results with this id, if it is the loaded one or a bundled one."""
    if loaded and loaded.gave(grader):
        return loaded
    name = grader.partition("@")[0]
    bundled = read_manifest(locate(name)) if name in BUNDLED else None
    return bundled if bundled and bundled.gave(grader) else None


def _files_in(folder: Path) -> list[str]:
    return sorted(
        file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_symlink() or file.is_file()
    )


def check_target(target: Path) -> None:
    """Only an empty folder or an earlier model may be replaced."""
    if not target.exists():
        return
    held = {name for name in _files_in(target) if not name.endswith(".DS_Store")} if target.is_dir() else {target.name}
    try:
        fields = msgspec.json.decode((target / MANIFEST).read_bytes(), type=dict)
        own = {MANIFEST, CARD, *Manifest.from_stored(fields).files}
    except (OSError, msgspec.MsgspecError):
        own = set()
    if held - own:
        raise TutorlensError(f"{target}: exists, and is not just a model. Choose a new folder, or empty this one.")


def save(model: Model, target: Path, card: Callable[[Manifest], str]) -> Manifest:
    check_target(target)
    with replacing(target) as draft:
        draft.mkdir()
        predictor = {"kind": model.manifest.predictor["kind"], **model.predictor.save(draft)}
        files = {name: file_checksum(draft / name) for name in _files_in(draft)}
        manifest = replace(model.manifest, format=MODEL_FORMAT, predictor=predictor, files=files)
        manifest.checksum = manifest.digest()
        (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n")
        (draft / CARD).write_text(card(manifest), encoding="utf-8")
    return manifest
