"""Sums of replies' values, by where the replies stand."""

import operator
import zlib
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.stats import estimates
from tutorlens.stats.conversations import Place, conversations, first_places

_POOLS = 512
_MOST_OPEN_LESSONS = 20_000


def _pooled(group: str, lesson: str) -> Place:
    pool = str(zlib.crc32(lesson.encode(errors="replace")) % _POOLS)
    return Place(group, pool, pool, 0)


class Pools:
    """A fixed number of places, each of which holds whole conversations."""

    def __init__(self) -> None:
        # By a recent row's tutor and reply: its lesson, which a later row may go on with.
        self._lessons: OrderedDict[tuple[str, str], str] = OrderedDict()

    def of(self, place: Place) -> Place:
        earlier = (self._lessons.pop((place.group, own), None) for own in reversed(place.follows))
        lesson = next(filter(None, earlier), place.dialogue_id)
        self._lessons[place.group, place.reply_id] = lesson
        if len(self._lessons) > _MOST_OPEN_LESSONS:
            self._lessons.popitem(last=False)
        return _pooled(place.group, lesson)


@dataclass
class Sums:
    # For each place: the number of replies there, and then their sum for each measure.
    totals: dict[Place, list[float]] = field(default_factory=dict)
    replies: int = 0

    def add(self, place: Place, values: list[float]) -> None:
        self._add_row(place, [1.0, *values])
        self.replies += 1

    def _add_row(self, place: Place, row: list[float]) -> None:
        earlier = self.totals.get(place)
        self.totals[place] = list(map(operator.add, earlier, row)) if earlier else row

    def pool(self) -> None:
        exact, self.totals = self.totals, {}
        places = list(exact)
        for place, first in zip(places, first_places(places), strict=True):
            self._add_row(_pooled(place.group, places[first].dialogue_id), exact[place])

    def array(self) -> Array:
        return np.array(list(self.totals.values()))

    def rates(self) -> estimates.Estimate:
        return estimates.rate(estimates.sum_by(conversations(list(self.totals)), self.array()))


class Frame(NamedTuple):
    """How a group's places make up its rate, so that a sample of them can be averaged in the same way."""

    clusters: dict[Place, int]
    weights: dict[Place, float]
    # The number of clusters, in all the frames that are compared.
    size: int

    @classmethod
    def of(cls, sums: Sums) -> "Frame":
        clusters = conversations(list(sums.totals)).tolist()
        return cls(dict(zip(sums.totals, clusters, strict=True)), dict.fromkeys(sums.totals, 1.0), max(clusters) + 1)

    def conversations_in(self, sums: Sums) -> int:
        return len({self.clusters[place] for place in sums.totals if self.weights[place]})

    def rates(self, sums: Sums) -> estimates.Estimate:
        clusters = np.array([self.clusters[place] for place in sums.totals])
        weights = np.array([self.weights[place] for place in sums.totals])
        return estimates.rate(estimates.sum_by(clusters, sums.array() * weights[:, None], self.size))
