"""Find the rows that continue one another, as those of a trace log do."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple


class Link(NamedTuple):
    """A row, as far as its place in a lesson goes."""

    # Rows of different tutors are never one lesson.
    tutor: str | None
    dialogue_id: str
    # The hash of all its turns; and those of its openings, the shortest first.
    whole: Hashable
    openings: Sequence[Hashable]
    length: int
    has_failed: bool = False


def first_rows(rows: Sequence[Link]) -> list[int]:
    """For each row, the position of the first row of its lesson.

    A row continues the longest row that it opens with, and no row is continued twice. So pupils who only share a
    scripted opening stay apart.
    """
    waiting: dict[Hashable, dict[str, list[int]]] = {}
    by_length: dict[int, list[int]] = {}
    for position in reversed(range(len(rows))):
        row = rows[position]
        waiting.setdefault((row.tutor, row.whole), {}).setdefault(row.dialogue_id, []).append(position)
        by_length.setdefault(row.length, []).append(position)
    parent: dict[int, int] = {}
    continued = set()
    for length in sorted(by_length, reverse=True):
        # Of a request and its retry, the one that the lesson went on from belongs to it.
        for position in sorted(by_length[length], key=lambda at: (at not in continued, rows[at].has_failed, at)):
            row = rows[position]
            known = (waiting[row.tutor, own] for own in reversed(row.openings) if (row.tutor, own) in waiting)
            if candidates := next(known, None):
                parent[position] = _take(candidates, row.dialogue_id)
                continued.add(parent[position])
    first = list(range(len(rows)))
    for position in reversed(parent):
        first[position] = first[parent[position]]
    return first


def _take(candidates: dict[str, list[int]], dialogue_id: str) -> int:
    """One with the same id, or else the earliest."""
    name = dialogue_id if dialogue_id in candidates else next(reversed(candidates))
    position = candidates[name].pop()
    if not candidates[name]:
        del candidates[name]
    return position
