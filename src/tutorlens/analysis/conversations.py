"""Which results must be resampled together."""

from collections.abc import Sequence
from typing import NamedTuple

from tutorlens.analysis import bootstrap
from tutorlens.analysis.problems import link
from tutorlens.models.ngrams import Array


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
    keys = [
        [history] if name in reused else [(name,), *([history] if turn == last_turn[group, name] else [])]
        for group, name, history, turn in places
    ]
    roots, names = link(keys), dict[int, tuple[str, str]]()
    for root, place in zip(roots, places, strict=True):
        own = (place.history_hash, place.dialogue_id)
        names[root] = min(own, names.get(root, own))
    return bootstrap.number([names[root] for root in roots])
