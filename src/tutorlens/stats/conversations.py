"""Which results count as one conversation."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from tutorlens.core.arrays import Array
from tutorlens.stats.estimates import numbered
from tutorlens.stats.problems import link


class Place(NamedTuple):
    """Where a reply stands."""

    group: str
    dialogue_id: str
    history_hash: str
    turn: int


def conversations(places: Sequence[Place]) -> Array:
    """A number for each reply's conversation.

    A conversation's turns share its id. Conversations that end on the same history are one, whatever their ids.
    An id under which one tutor has two histories for the same turn doesn't name a conversation, and is ignored.
    """
    histories: dict[tuple[str, str, int], str] = {}
    last_turn: dict[tuple[str, str], int] = {}
    reused = set()
    for group, name, history, turn in places:
        if histories.setdefault((group, name, turn), history) != history:
            reused.add(name)
        last_turn[group, name] = max(turn, last_turn.get((group, name), 0))
    keys: list[list[Hashable]] = []
    for group, name, history, turn in places:
        if name in reused:
            keys.append([history])
        elif turn == last_turn[group, name]:
            keys.append([(name,), history])
        else:
            keys.append([(name,)])
    roots = link(keys)
    names: dict[int, tuple[str, str]] = {}
    for root, place in zip(roots, places, strict=True):
        own = (place.history_hash, place.dialogue_id)
        names[root] = min(own, names.get(root, own))
    return numbered([names[root] for root in roots])
