"""Cut a stream of records into batches of bounded size."""

from collections.abc import Iterable, Iterator

from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.records import Dialogue, Record

_MOST_REPLIES = 512
_MOST_CHARS = 1_000_000


def _added_size(dialogue: Dialogue, previous: Dialogue | None) -> int:
    """A lesson's histories share their turns, and each costs about a character for every turn that it lists."""
    if dialogue is previous:
        return 0
    is_same_lesson = previous is not None and dialogue.turns[0] is previous.turns[0]
    shared = len(previous.turns) if previous and is_same_lesson else 0
    return len(dialogue.turns) + sum([len(text) for _, text in dialogue.turns[shared:]])


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    previous = None
    for record in records:
        if not isinstance(record, Record):
            raise TutorlensError(f"{brief(record)} is not a record. Pass files or dicts through tutorlens.read().")
        size += len(record.reply) + _added_size(record.dialogue, previous)
        previous = record.dialogue
        batch.append(record)
        if len(batch) == _MOST_REPLIES or size > _MOST_CHARS:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch
