"""Cut a stream of records into batches of bounded size."""

from collections.abc import Iterable, Iterator

from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.records import Record
from tutorlens.core.values import size_of

_MOST_REPLIES = 512
_MOST_CHARS = 1_000_000


def added_size(record: Record, previous: Record | None) -> int:
    """In characters. A lesson's histories share their turns, and each costs about one for every turn that it lists."""
    size = len(record.reply) + len(record.reference or "") + len(record.dialogue_id) + len(record.tutor or "")
    if record.meta:
        size += size_of(record.meta)
    if previous and record.dialogue is previous.dialogue:
        return size
    turns = record.dialogue.turns
    shared = len(previous.dialogue.turns) if previous and turns[0] is previous.dialogue.turns[0] else 0
    return size + len(turns) + sum([len(turn.text) for turn in turns[shared:]])


def batches(records: Iterable[Record], most_replies: int = _MOST_REPLIES) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    previous = None
    for record in records:
        if not isinstance(record, Record):
            raise TutorlensError(f"{brief(record)} is not a record. Pass files or dicts through tutorlens.read().")
        size += added_size(record, previous)
        previous = record
        batch.append(record)
        if len(batch) == most_replies or size > _MOST_CHARS:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch
