"""A BEA 2025 submission: a zip that holds `predictions.json`."""

import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import IO, Any

import msgspec

from tutorlens.core import limits
from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.records import Grade, Record, Result
from tutorlens.core.tasks import CORE, TUTOR
from tutorlens.formats.source import too_large

_MEMBER = "predictions.json"
TRACKS = {task: task.title() for task in (*CORE, TUTOR)}


def predictions_in(path: Path) -> bytes | None:
    """None if the file is no submission."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            members = [own for own in archive.infolist() if PurePosixPath(own.filename).name == _MEMBER]
            if not members and path.suffix.lower() != ".zip":
                return None
            if len(members) != 1:
                raise TutorlensError(f"{path}: a submission holds one {_MEMBER}, and this has {len(members)}.")
            if members[0].file_size > limits.DOCUMENT_BYTES:
                raise too_large(str(path))
            return archive.read(members[0])
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise TutorlensError(f"{path}: can't be unpacked ({error}). Zip it again.") from None


def write_into(file: IO[bytes], graded: Iterable[tuple[Record | None, Result]]) -> None:
    entries: dict[tuple[object, ...], dict[str, Any]] = {}
    for record, result in graded:
        if record is None:
            raise TutorlensError("saved results don't hold their dialogues, and a submission does. Give the replies.")
        history = record.entry[1] if record.entry else record.dialogue.text
        entry = {"conversation_id": record.dialogue_id, "conversation_history": history, "tutor_responses": {}}
        replies = entries.setdefault(record.group, entry)["tutor_responses"]
        key = record.tutor or f"Tutor_{len(replies) + 1}"
        if key in replies:
            raise TutorlensError(
                f"{record.origin}: {brief(key)} answers this dialogue twice, and a submission holds one reply a tutor. "
                "Rename one, or write .jsonl."
            )
        if isinstance(result, Grade) and result.error:
            raise TutorlensError(f"{record.origin}: has no grade ({result.error}), and a submission needs every one.")
        annotation = {
            name: result.predictions[task].label for task, name in TRACKS.items() if task in result.predictions
        }
        if not annotation:
            raise TutorlensError("the model has none of the BEA tracks' tasks. Write .jsonl instead.")
        replies[key] = {"response": record.reply, "annotation": annotation}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_MEMBER, msgspec.json.format(msgspec.json.encode(list(entries.values()))))
