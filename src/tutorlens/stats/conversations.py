"""Which results count as one conversation."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from tutorlens.core.arrays import Array
from tutorlens.core.chains import Link, first_rows
from tutorlens.stats.estimates import numbered
from tutorlens.stats.problems import link


@dataclass(frozen=True, slots=True)
class Place:
    """Where a reply stands."""

    group: str
    dialogue_id: str
    history_hash: str
    turn: int
    # Its reply's id, and those of the replies before it.
    reply_id: str = field(default="", compare=False)
    follows: Sequence[str] = field(default=(), compare=False)


def first_places(places: Sequence[Place]) -> list[int]:
    """For each place, the position of the first of the rows that continue one another up to it."""
    return first_rows([Link(own.group, own.dialogue_id, own.reply_id, own.follows, own.turn) for own in places])


def conversations(places: Sequence[Place]) -> Array:
    """A number for each reply's conversation.

    A conversation's turns share its id, or continue one another. Conversations that end on the same history are one,
    whatever their ids. An id under which one tutor has two histories for the same turn doesn't name a conversation,
    and is ignored.
    """
    histories: dict[tuple[str, str, int], str] = {}
    last_turn: dict[tuple[str, str], int] = {}
    reused = set()
    firsts = first_places(places)
    chain_end: dict[int, int] = {}
    for place, first in zip(places, firsts, strict=True):
        name = (place.group, place.dialogue_id)
        if histories.setdefault((*name, place.turn), place.history_hash) != place.history_hash:
            reused.add(place.dialogue_id)
        last_turn[name] = max(place.turn, last_turn.get(name, 0))
        chain_end[first] = max(place.turn, chain_end.get(first, 0))
    answers = Counter((place.group, place.history_hash) for place in places)
    keys: list[list[Hashable]] = []
    for place, first in zip(places, firsts, strict=True):
        own: list[Hashable] = [first]
        if place.dialogue_id not in reused:
            own.append((place.dialogue_id,))
        ends_its_id = place.dialogue_id in reused or place.turn == last_turn[place.group, place.dialogue_id]
        is_scripted_opening = place.turn < chain_end[first] and answers[place.group, place.history_hash] > 1
        if ends_its_id and not is_scripted_opening:
            own.append(place.history_hash)
        keys.append(own)
    roots = link(keys)
    names: dict[int, tuple[str, str]] = {}
    for root, place in zip(roots, places, strict=True):
        label = (place.history_hash, place.dialogue_id)
        names[root] = min(label, names.get(root, label))
    return numbered([names[root] for root in roots])
