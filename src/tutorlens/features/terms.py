"""Index the terms of many dialogues at once."""

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.features import places
from tutorlens.features.passages import Passages
from tutorlens.features.places import within
from tutorlens.text.tokens import MATHS, NUMBER, pair_keys

# Arrays by entry or by step end with a blank item, so that this position can stand for none.
NONE = -1
_LAST_KEY = 1 << 62


class TermIndex:
    """A *term* is a number's value or a content word's stem. An *entry* is one term of one dialogue."""

    def __init__(self, passages: Passages, dialogues: int) -> None:
        self._dialogues = dialogues
        tokens = passages.tokens
        with_term = tokens.term.nonzero()[0]
        token_keys = pair_keys(passages.token_dialogue[with_term], tokens.term[with_term])
        keys, entries = np.unique(token_keys, return_inverse=True)
        self._keys = np.append(keys, _LAST_KEY)
        self._dialogue = keys >> 32
        #: By token that has a term: its entry, passage and place, and whether it is a number.
        self.token_entry = entries
        self.token_passage = tokens.text[with_term]
        self.token_place = passages.token_place[with_term]
        self.token_is_number = tokens.are(NUMBER)[with_term]
        #: By entry: every place where it occurs, and what it is.
        self.places = np.zeros(len(self._keys), np.int64)
        np.bitwise_or.at(self.places, entries, self.token_place)
        self.is_number = self._marked(entries[self.token_is_number])
        self._is_maths = self._marked(entries[tokens.are(MATHS)[with_term]])

    def __len__(self) -> int:
        return len(self._keys)

    def _marked(self, entries: Array) -> Array:
        marks = np.zeros(len(self), bool)
        marks[entries] = True
        return marks

    def find(self, dialogues: Array, terms: Array) -> Array:
        """Each term's entry in its dialogue, or NONE."""
        wanted = pair_keys(dialogues, terms)
        found = self._keys.searchsorted(wanted)
        return np.where(self._keys[found] == wanted, found, NONE)

    def count(self, which: Array) -> Array:
        """For each dialogue, how many of its entries are marked in `which`."""
        return np.bincount(self._dialogue[which[:NONE]], minlength=self._dialogues)

    def count_within(self, wanted: int, outside: int = 0) -> Array:
        return self.count(within(self.places, wanted, outside))

    def count_maths(self) -> Array:
        """For each dialogue, how many different numbers and maths words its history holds."""
        return self.count(self._is_maths & within(self.places, places.HISTORY))
