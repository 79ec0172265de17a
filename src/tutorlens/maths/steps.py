"""Index the terms and the student's steps of many dialogues at once."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from tutorlens.maths.packed import MATHS, NUMBER, Array, Tokens, ends_run, starts_run
from tutorlens.maths.working import FINAL, LAST_STUDENT, PROBLEM, REFERENCE, SLIP, SLIP_VALUE, STUDENT, TUTOR, Working

HISTORY = STUDENT | TUTOR
# Further places of a term: the last number of a step, and of the last step.
RESULT, ANSWER = FINAL << 1, FINAL << 2
# A reply is matched against this many steps, one bit each.
MATCHED_STEPS = 32
_NO_KEY = 1 << 62


class Steps:
    """An *entry* is a term of a dialogue. A *step* is a passage of the student's that holds a number.

    Arrays by entry or by step end with a blank item, so that -1 can stand for none.
    """

    def __init__(self, workings: Sequence[Working]) -> None:
        self._texts = list(chain.from_iterable(working.texts for working in workings))
        self._turns = list(chain.from_iterable(working.turn_numbers for working in workings))
        places = np.fromiter(chain.from_iterable(working.places for working in workings), np.int64, len(self._texts))
        dialogues = np.repeat(np.arange(len(workings)), [len(working.texts) for working in workings])
        self.tokens = found = Tokens.of(list(chain.from_iterable(working.packed for working in workings)))
        self.token_place, self.token_dialogue = places[found.text], dialogues[found.text]

        kept = found.term.nonzero()[0]
        passage, place, is_number = found.text[kept], self.token_place[kept], found.kind[kept] & NUMBER > 0
        keys, entry = np.unique(self.token_dialogue[kept] << 32 | found.term[kept], return_inverse=True)
        #: By entry: its dialogue and term as one sorted key, and every place where it occurs.
        self.keys = np.concatenate((keys, [_NO_KEY]))
        self.places = np.zeros(len(self.keys), np.int64)
        np.bitwise_or.at(self.places, entry, place)

        in_step = (is_number & (place & STUDENT > 0)).nonzero()[0]
        last_numbers = in_step[ends_run(passage[in_step])]
        self._passage, owner = passage[last_numbers], dialogues[passage[last_numbers]]
        #: By step: the entry of its last number, and its place.
        self.result, self.place = (
            np.concatenate((entry[last_numbers], [-1])),
            np.concatenate((place[last_numbers], [0])),
        )
        #: By dialogue: how many steps it has, and the first one's position.
        self.count = np.bincount(owner, minlength=len(workings))
        self.start = self.count.cumsum() - self.count
        self.places[self.result[:-1]] |= RESULT
        self.places[self.result[:-1][ends_run(owner)]] |= ANSWER

        order, bits = np.arange(len(owner)) - self.start[owner], np.zeros(len(places), np.uint32)
        bits[self._passage] = np.where(order < MATCHED_STEPS, 1 << order % MATCHED_STEPS, 0)
        #: By entry: the steps that hold it, and those that end on it, as bits.
        self.held_by, self.ends = np.zeros((2, len(self.keys)), "<u4")
        np.bitwise_or.at(self.held_by, entry, bits[passage])
        np.bitwise_or.at(self.ends, self.result[:-1], bits[self._passage])

        def tally(which: Array) -> Array:
            return np.bincount(keys[which[:-1]] >> 32, minlength=len(workings))

        #: By place, and then by dialogue: how many entries occur there.
        self.sizes = {place: tally(self.places & place > 0) for place in (HISTORY, LAST_STUDENT, SLIP_VALUE, FINAL)}
        self.answer_is_new = tally(self.places & (FINAL | HISTORY) == FINAL) > 0
        self.answer_is_given = tally(self.places & (FINAL | PROBLEM) == FINAL) == 0
        is_working, is_maths = np.zeros((2, len(self.keys)), bool)
        is_working[entry[is_number]], is_maths[entry[found.kind[kept] & MATHS > 0]] = True, True
        #: By dialogue: how many different numbers and maths words its history holds.
        self.maths_terms = tally(is_maths & (self.places & HISTORY > 0))
        is_worked = tally(is_working & (self.places & (REFERENCE | FINAL) == REFERENCE)) > 0
        #: By dialogue: the first step with wrong arithmetic, or with a result that a worked reference never reaches.
        self.suspect = np.full(len(workings), -1)
        is_astray = is_worked[owner] & (self.places[self.result[:-1]] & (REFERENCE | PROBLEM) == 0)
        suspects = (is_astray | (self.place[:-1] & SLIP > 0)).nonzero()[0]
        first = suspects[starts_run(owner[suspects])]
        self.suspect[owner[first]] = first

    def find(self, dialogues: Array, terms: Array) -> Array:
        """Each term's entry in its dialogue, or -1."""
        wanted = dialogues << 32 | terms
        found = self.keys.searchsorted(wanted)
        return np.where(self.keys[found] == wanted, found, -1)

    def text(self, step: int) -> str:
        return str(self._texts[self._passage[step]])

    def turn(self, step: int) -> int:
        return int(self._turns[self._passage[step]])
