"""Views of a reply: its hashed n-grams, counted for a whole batch at once."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from tutorlens.core.arrays import Array, starts_run
from tutorlens.core.dialogues import tidy
from tutorlens.core.records import Dialogue, Record
from tutorlens.features.analysis import Analysis
from tutorlens.text.memo import memo
from tutorlens.text.tokens import NUMBER, Tokens, word_hash
from tutorlens.text.words import term, tokens

BITS = 21
_MULTIPLIER = np.uint32(0x9E3779B1)
_START, _END, _NUMBER, _TOPIC, _FIRST = range(1, 6)
_FARTHEST_PAIR = 8
_CASED_TOKEN = re.compile(r"\w+(?:'\w+)?|[^\w ]")
_DIGITS = re.compile(r"\d")
_SPACES = re.compile(r"[^\S\n]*\n\s*|[^\S\n]+")


class Counts(NamedTuple):
    """How often each bucket occurs in each row, sorted by row."""

    rows: Array
    buckets: Array
    counts: Array
    size: int


class Endings(NamedTuple):
    """For each cased token, in order: its row, and the buckets of the 0-, 1-, 2- and 3-gram that end with it.

    A row's first token marks its start, and its last token its end.
    """

    rows: Array
    buckets: Array
    size: int


_hash = memo(word_hash)


def _flattened(sequences: Sequence[Sequence[int]]) -> tuple[Array, Array]:
    """Their values, one sequence after another, and their lengths."""
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    return np.fromiter(chain.from_iterable(sequences), np.uint32, int(lengths.sum())), lengths


def _count_sequences(sequences: Sequence[Sequence[int]], orders: range) -> Counts:
    return _count(*_flattened(sequences), orders)


def _count(values: Array, lengths: Array, orders: range) -> Counts:
    return _tallied(_keys(values, lengths, orders), len(lengths))


def _keys(values: Array, lengths: Array, orders: range) -> list[Array]:
    """`values` holds each row's `lengths` hashes, one row after another. A key is a row above a bucket's bits."""
    rows = np.repeat(np.arange(len(lengths), dtype=np.int64) << BITS, lengths)
    hashes = np.zeros(len(values), np.uint32)
    keys = []
    for order in range(1, orders.stop):
        fitting = max(0, len(values) - order + 1)
        hashes = (hashes[:fitting] ^ values[order - 1 :]) * _MULTIPLIER + np.uint32(order)
        hashes ^= hashes >> np.uint32(15)
        if order in orders:
            buckets = (hashes * _MULTIPLIER) >> np.uint32(32 - BITS)
            within_row = rows[:fitting] == rows[order - 1 :]
            keys.append((rows[:fitting] | buckets)[within_row])
    return keys


def _joint_buckets(size: int, *parts: Array | int) -> Array:
    """The buckets of `size` features that consist of these parts. Fractions are rounded down."""
    hashes = np.zeros(size, np.uint32)
    for part in parts:
        hashes = (hashes ^ np.asarray(part).astype(np.uint32)) * _MULTIPLIER
        hashes ^= hashes >> np.uint32(15)
    return np.asarray((hashes * _MULTIPLIER) >> np.uint32(32 - BITS), np.int64)


def _joint_keys(rows: Array, *parts: Array | int) -> Array:
    return np.asarray(rows.astype(np.int64) << BITS | _joint_buckets(len(rows), *parts))


def _tallied(keys: Sequence[Array], size: int) -> Counts:
    ordered = np.concatenate(keys)
    ordered.sort()
    starts = starts_run(ordered).nonzero()[0]
    unique = ordered[starts]
    return Counts(unique >> BITS, unique & ((1 << BITS) - 1), np.diff(starts, append=len(ordered)), size)


def _framed(words: Array, rows: Array, size: int) -> tuple[Array, Array]:
    """The words with a start and an end around each row's, and the rows' new lengths."""
    lengths = np.bincount(rows, minlength=size) + 2
    values = np.full(lengths.sum(), _END, np.uint32)
    values[lengths.cumsum() - lengths] = _START
    values[np.arange(len(words)) + 2 * rows + 1] = words
    return values, lengths


def _words(analysis: Analysis) -> Counts:
    """Word 1-3-grams, with numbers and the dialogue's own words as placeholders, so they carry over to new problems."""
    found = analysis.tokens
    words = np.where(analysis.is_shared, _TOPIC, found.word)
    words[found.are(NUMBER)] = _NUMBER
    return _count(*_framed(words, found.text, len(analysis.records)), range(1, 4))


def _styled(reply: str) -> str:
    """The reply as written, apart from its digits and the kind and amount of white space."""
    return _SPACES.sub(lambda space: "\n" if "\n" in space[0] else " ", _DIGITS.sub("0", tidy(reply)))


def _characters(analysis: Analysis) -> Counts:
    texts = [b"\1" + _styled(record.reply).encode() + b"\2" for record in analysis.records]
    return _count_sequences(texts, range(1, 6))


def _cased_tokens(analysis: Analysis) -> list[list[int]]:
    found = (_CASED_TOKEN.findall(_styled(record.reply)) for record in analysis.records)
    return [[_START, *map(_hash, words), _END] for words in found]


def _phrases(analysis: Analysis) -> Counts:
    """Cased word and punctuation 1-3-grams."""
    return _count_sequences(_cased_tokens(analysis), range(1, 4))


def endings(analysis: Analysis) -> Endings:
    values, lengths = _flattened(_cased_tokens(analysis))
    rows = np.repeat(np.arange(len(lengths)), lengths)
    # What comes before a reply's start is an end, whichever reply is next to it.
    previous = np.roll(values, 1)
    earlier = np.roll(previous, 1)
    earlier[starts_run(rows)] = _END
    ngrams = [(), (values,), (previous, values), (earlier, previous, values)]
    buckets = [_joint_buckets(len(rows), len(parts), *parts) for parts in ngrams]
    return Endings(rows, np.column_stack(buckets), len(lengths))


def _history_terms(records: Iterable[Record]) -> Iterator[set[str | float | None]]:
    """The terms of each record's whole history. The set grows with a lesson, so use it before taking the next."""
    previous = Dialogue((), "")
    known: set[str | float | None] = set()
    for record in records:
        dialogue = record.dialogue
        added = dialogue.turns[len(previous.turns) :]
        if dialogue != previous and not dialogue.continues(previous):
            known = set()
            added = dialogue.turns
        for role, text, _ in added:
            known.update(map(term, tokens(f"{role}: {text}")))
        known.discard(None)
        previous = dialogue
        yield known


def _outlines(analysis: Analysis) -> list[list[int]]:
    """Each reply's tokens with the dialogue's own words hidden, which leaves the writer's habits."""
    sequences = []
    for record, known in zip(analysis.records, _history_terms(analysis.records), strict=True):
        words = _CASED_TOKEN.findall(_styled(record.reply))
        hidden = [_TOPIC if word.isalpha() and term(word.lower()) in known else _hash(word) for word in words]
        sequences.append([_START, *hidden, _END])
    return sequences


def _shapes(analysis: Analysis) -> Counts:
    """The outline's 1-4-grams."""
    return _count_sequences(_outlines(analysis), range(1, 5))


def _pairs(analysis: Analysis) -> Counts:
    """Two tokens of the outline, in order, with a few others between them or none."""
    values, lengths = _flattened(_outlines(analysis))
    rows = np.repeat(np.arange(len(lengths)), lengths)
    keys = []
    for distance in range(1, _FARTHEST_PAIR + 1):
        within_row = rows[:-distance] == rows[distance:]
        keys.append(_joint_keys(rows[distance:], values[:-distance], values[distance:])[within_row])
    return _tallied(keys, len(lengths))


def _positions(analysis: Analysis) -> Counts:
    """The outline's tokens with their rough distance from either end, and its 2-grams with their quarter of it."""
    values, lengths = _flattened(_outlines(analysis))
    rows = np.repeat(np.arange(len(lengths)), lengths)
    before = np.arange(len(values)) - (lengths.cumsum() - lengths)[rows]
    after = lengths[rows] - 1 - before
    quarter = 4 * before // lengths[rows]
    keys = [
        _joint_keys(rows, values, _START, np.log2(before + 1)),
        _joint_keys(rows, values, _END, np.log2(after + 1)),
        _joint_keys(rows, values, np.roll(values, -1), quarter, _TOPIC)[after > 0],
    ]
    return _tallied(keys, len(lengths))


def _plain_words(texts: Iterable[str]) -> Counts:
    """Lower-case words of two letters or more, as scikit-learn's TF-IDF finds them by default."""
    found = (re.findall(r"\w\w+", text.lower()) for text in texts)
    return _count_sequences([list(map(_hash, words)) for words in found], range(1, 2))


# Stored models name their views, so what a name computes is fixed.
VIEWS: dict[str, Callable[[Analysis], Counts]] = {
    "words": _words,
    "characters": _characters,
    "phrases": _phrases,
    "shapes": _shapes,
    "pairs": _pairs,
    "positions": _positions,
    "unigrams": lambda analysis: _plain_words(record.reply for record in analysis.records),
    "history": lambda analysis: _plain_words(record.dialogue.text for record in analysis.records),
}


def sentence_counts(found: Tokens, is_first: Array) -> Counts:
    """For single sentences: word 1-2-grams, stems, and whether the sentence opens its reply."""
    size = len(is_first)
    is_number = found.are(NUMBER)
    words, lengths = _framed(np.where(is_number, _NUMBER, found.word), found.text, size)
    stems = np.flatnonzero((found.term > 0) & ~is_number)
    firsts = np.flatnonzero(is_first)
    single_rows = np.concatenate([found.text[stems], firsts])
    singles = np.concatenate([found.term[stems], np.full(len(firsts), _FIRST)])
    return _tallied([*_keys(words, lengths, range(1, 3)), single_rows << BITS | singles % (1 << BITS)], size)
