"""Hashed n-grams of a whole batch at once, and their TF-IDF weights."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np

from tutorlens.dialogues import tidy
from tutorlens.maths.memo import memo
from tutorlens.maths.packed import NUMBER, starts_run, word_hash
from tutorlens.maths.packed import Array as Array
from tutorlens.maths.reading import Reading
from tutorlens.maths.text import term, tokens

BITS = 21
_MULTIPLIER = np.uint32(0x9E3779B1)
_START, _END, _NUMBER, _TOPIC = 1, 2, 3, 4
_CASED_TOKEN = re.compile(r"\w+(?:'\w+)?|[^\w ]")
_DIGITS = re.compile(r"\d")
_SPACES = re.compile(r"[^\S\n]*\n\s*|[^\S\n]+")


class Counts(NamedTuple):
    """How often each bucket occurs in each row, sorted by row."""

    rows: Array
    buckets: Array
    counts: Array
    size: int


_hash = memo(word_hash)


def _count_sequences(sequences: Sequence[Sequence[int]], orders: range) -> Counts:
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    return _count(np.fromiter(chain.from_iterable(sequences), np.uint32, int(lengths.sum())), lengths, orders)


def _count(values: Array, lengths: Array, orders: range) -> Counts:
    rows = np.repeat(np.arange(len(lengths), dtype=np.int64) << BITS, lengths)
    hashes, keys = np.zeros(len(values), np.uint32), []
    for order in range(1, orders.stop):
        fitting = max(0, len(values) - order + 1)
        hashes = (hashes[:fitting] ^ values[order - 1 :]) * _MULTIPLIER + np.uint32(order)
        hashes ^= hashes >> np.uint32(15)
        if order in orders:
            within_row = rows[:fitting] == rows[order - 1 :]
            keys.append((rows[:fitting] | (hashes * _MULTIPLIER) >> np.uint32(32 - BITS))[within_row])
    ordered = np.concatenate(keys)
    ordered.sort()
    starts = starts_run(ordered).nonzero()[0]
    unique, counts = ordered[starts], np.concatenate((starts[1:], [len(ordered)]))[: len(starts)] - starts
    return Counts(unique >> BITS, unique & ((1 << BITS) - 1), counts, len(lengths))


def _words(reading: Reading) -> Counts:
    """Word 1-3-grams, with numbers and the dialogue's own words as placeholders, so they carry over to new problems."""
    found, size = reading.tokens, len(reading.records)
    words = np.where(found.kind & NUMBER, _NUMBER, np.where(reading.is_shared, _TOPIC, found.word))
    lengths = np.bincount(found.text, minlength=size) + 2
    values = np.full(lengths.sum(), _END, np.uint32)
    values[lengths.cumsum() - lengths] = _START
    values[np.arange(len(words)) + 2 * found.text + 1] = words
    return _count(values, lengths, range(1, 4))


def _styled(reply: str) -> str:
    """The reply as written, apart from its digits and the kind and amount of white space."""
    return _SPACES.sub(lambda space: "\n" if "\n" in space[0] else " ", _DIGITS.sub("0", tidy(reply)))


def _characters(reading: Reading) -> Counts:
    return _count_sequences([b"\1" + _styled(record.reply).encode() + b"\2" for record in reading.records], range(1, 6))


def _phrases(reading: Reading) -> Counts:
    """Cased word and punctuation 1-3-grams."""
    found = (_CASED_TOKEN.findall(_styled(record.reply)) for record in reading.records)
    return _count_sequences([[_START, *map(_hash, words), _END] for words in found], range(1, 4))


def _shapes(reading: Reading) -> Counts:
    """1-4-grams with the dialogue's own words hidden, which leaves the writer's habits."""
    sequences = []
    topics = {
        dialogue: set(map(term, tokens(dialogue.text))) - {None} for dialogue in {r.dialogue for r in reading.records}
    }
    for record in reading.records:
        words, known = _CASED_TOKEN.findall(_styled(record.reply)), topics[record.dialogue]
        hidden = [_TOPIC if word.isalpha() and term(word.lower()) in known else _hash(word) for word in words]
        sequences.append([_START, *hidden, _END])
    return _count_sequences(sequences, range(1, 5))


def _plain_words(reading: Reading) -> Counts:
    """Lower-case words of two letters or more, as scikit-learn's TF-IDF finds them by default."""
    found = (re.findall(r"\w\w+", record.reply.lower()) for record in reading.records)
    return _count_sequences([list(map(_hash, words)) for words in found], range(1, 2))


def _history_words(reading: Reading) -> Counts:
    found = (re.findall(r"\w\w+", record.dialogue.text.lower()) for record in reading.records)
    return _count_sequences([list(map(_hash, words)) for words in found], range(1, 2))


VIEWS: dict[str, Callable[[Reading], Counts]] = {
    "words": _words,
    "characters": _characters,
    "phrases": _phrases,
    "shapes": _shapes,
    "unigrams": _plain_words,
    "history": _history_words,
}
# Presence alone counts here, so that saying a thing twice gains nothing.
_BINARY_VIEWS = frozenset({"words"})


class Weighted(NamedTuple):
    """A sparse matrix, sorted by row."""

    rows: Array
    columns: Array
    values: Array
    size: int

    def times(self, weights: Array) -> Array:
        """Each row is summed on its own, so that it can't depend on its batch."""
        product = np.zeros((self.size, weights.shape[1]))
        if len(self.rows):
            starts = starts_run(self.rows).nonzero()[0]
            terms = weights.take(self.columns, axis=0)
            terms *= self.values[:, None]
            product[self.rows[starts]] = np.add.reduceat(terms, starts)
        return product


@dataclass
class Vocabulary:
    """The buckets of one view that training saw. It holds no text."""

    view: str
    buckets: Array
    idf: Array
    _columns: Array | None = field(default=None, repr=False)

    @classmethod
    def fit(cls, view: str, counts: Counts, least_rows: int = 2) -> "Vocabulary":
        frequency = np.bincount(counts.buckets, minlength=1)
        buckets = np.flatnonzero(frequency >= least_rows)
        idf = np.log((1 + counts.size) / (1 + frequency[buckets])) + 1
        return cls(view, buckets.astype(np.int32), idf.astype(np.float16))

    def weigh(self, counts: Counts) -> Weighted:
        """Rows of unit length, with sublinear counts."""
        if self._columns is None:
            lookup = np.zeros(1 << BITS, np.int32)
            lookup[self.buckets] = np.arange(1, len(self.buckets) + 1)
            self._columns = lookup
        columns = self._columns[counts.buckets]
        seen = columns > 0
        rows, columns = counts.rows[seen], columns[seen] - 1
        values = self.idf[columns].astype(np.float64)
        if self.view not in _BINARY_VIEWS:
            values *= 1 + np.log(counts.counts[seen])
        values /= np.sqrt(np.bincount(rows, values * values))[rows]
        return Weighted(rows, columns, values.astype(np.float32), counts.size)
