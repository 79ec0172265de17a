"""Write a BEA 2025 submission: a zip that holds `predictions.json`."""

import zipfile
from collections.abc import Iterable
from typing import IO, Any

import msgspec

from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.records import Grade, Record, Result
from tutorlens.core.tasks import CORE, TUTOR

TRACKS = {task: task.title() for task in (*CORE, TUTOR)}


def write_into(file: IO[bytes], graded: Iterable[tuple[Record, Result]]) -> None:
    entries: dict[tuple[object, ...], dict[str, Any]] = {}
    for record, result in graded:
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
        archive.writestr("predictions.json", msgspec.json.format(msgspec.json.encode(list(entries.values()))))
