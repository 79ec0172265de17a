"""A seeded random sample, which depends on the replies and not on their order."""

from collections.abc import Iterable

from tutorlens.core import cache
from tutorlens.core.dialogues import reply_id
from tutorlens.core.records import Record


def id_of(record: Record) -> str:
    return reply_id(record.dialogue.hash, record.reply)


def draw(records: Iterable[Record], size: int | None, seed: int) -> list[Record]:
    """At least `size` distinct replies by whole turns, or all in order. A larger sample starts with a smaller one.

    A turn's replies are shuffled too, so that their place doesn't tell whose they are.
    """
    turns: dict[str, dict[str, Record]] = {}
    for record in records:
        turns.setdefault(record.dialogue.hash, {}).setdefault(id_of(record), record)

    def shuffled(names: Iterable[str]) -> list[str]:
        return sorted(names, key=lambda name: cache.fingerprint(seed, name))

    drawn: list[Record] = []
    for history in turns if size is None else shuffled(turns):
        if size is not None and len(drawn) >= size:
            break
        drawn += [turns[history][name] for name in shuffled(turns[history])]
    return drawn
