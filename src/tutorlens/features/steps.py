"""The student's steps in many dialogues: which is suspect, and which a reply is about."""

import numpy as np

from tutorlens.core.arrays import Array, ends_run, starts_run
from tutorlens.features import places
from tutorlens.features.passages import Passages
from tutorlens.features.places import within
from tutorlens.features.terms import NONE, TermIndex
from tutorlens.maths.sentences import Sentence

# A reply is matched against this many of its dialogue's steps, one bit each.
_MATCHED_STEPS = 32
_LEAST_POINTS = 3


def _unpacked(bits: Array) -> Array:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").reshape(-1, _MATCHED_STEPS)


class Steps:
    """A *step* is a passage of the student's that holds a number. Its *result* is the last of them."""

    def __init__(self, passages: Passages, index: TermIndex, dialogues: int) -> None:
        self._passages = passages
        self._index = index
        numbers = np.flatnonzero(index.token_is_number & within(index.token_place, places.STUDENT))
        last_numbers = numbers[ends_run(index.token_passage[numbers])]
        self._passage = index.token_passage[last_numbers]
        self._dialogue = passages.dialogue[self._passage]
        self._results = index.token_entry[last_numbers]
        #: By step: its result's entry, and its place.
        self.result = np.append(self._results, NONE)
        self.place = np.append(passages.place[self._passage], 0)
        #: By dialogue: how many steps it has, the first one's position, and the suspect one's (or NONE).
        self.count = np.bincount(self._dialogue, minlength=dialogues)
        self.start = self.count.cumsum() - self.count
        self.suspect = self._first_suspects()
        #: By entry: the index's places, and also RESULT and ANSWER.
        self.term_places = index.places.copy()
        self.term_places[self._results] |= places.RESULT
        self.term_places[self._results[ends_run(self._dialogue)]] |= places.ANSWER

    def sentence(self, step: int) -> Sentence:
        return self._passages.sentences[int(self._passage[step])]

    def turn(self, step: int) -> int:
        return int(self._passages.turn[self._passage[step]])

    def _first_suspects(self) -> Array:
        """The first step with wrong arithmetic, or with a result that a worked reference never reaches."""
        index = self._index
        is_worked = index.count(index.is_number & within(index.places, places.REFERENCE, outside=places.FINAL)) > 0
        is_known = within(index.places[self._results], places.REFERENCE | places.PROBLEM)
        is_astray = is_worked[self._dialogue] & ~is_known
        suspects = np.flatnonzero(is_astray | within(self.place[:NONE], places.SLIP))
        firsts = suspects[starts_run(self._dialogue[suspects])]
        found = np.full(len(self.count), NONE)
        found[self._dialogue[firsts]] = firsts
        return found

    def _steps_by_entry(self) -> tuple[Array, Array]:
        """The steps that hold each entry, and those that end on it, as bits."""
        order = np.arange(len(self._passage)) - self.start[self._dialogue]
        step_bits = np.where(order < _MATCHED_STEPS, 1 << order % _MATCHED_STEPS, 0).astype(np.uint32)
        passage_bits = np.zeros(len(self._passages.sentences), np.uint32)
        passage_bits[self._passage] = step_bits
        holding, ending = np.zeros((2, len(self._index)), "<u4")
        np.bitwise_or.at(holding, self._index.token_entry, passage_bits[self._index.token_passage])
        np.bitwise_or.at(ending, self._results, step_bits)
        return holding, ending

    def match(self, dialogue_of: Array, replies: Array, entries: Array, is_number: Array) -> tuple[Array, Array]:
        """For each reply: the step that shares most with it (or NONE), and how many terms they share.

        The last three arguments list each reply's terms. A number counts double, and a step's result triple.
        """
        size = len(dialogue_of)
        holding, ending = self._steps_by_entry()
        shared = holding[entries].nonzero()[0]
        replies = replies[shared]
        held = _unpacked(holding[entries[shared]])
        points = (held << is_number[shared, None]) + _unpacked(ending[entries[shared]])
        starts = starts_run(replies).nonzero()[0]
        totals = np.zeros((size, _MATCHED_STEPS), np.int32)
        totals[replies[starts]] = np.add.reduceat(points, starts, dtype=np.int32)
        best = totals.argmax(axis=1)
        is_match = totals[np.arange(size), best] >= _LEAST_POINTS
        overlap = np.bincount(replies, held[np.arange(len(replies)), best[replies]], size)
        return np.where(is_match, self.start[dialogue_of] + best, NONE), overlap * is_match
