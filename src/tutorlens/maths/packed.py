"""The tokens of many texts as arrays.

Each chunk between spaces is tokenised once and remembered as bytes, so a text costs one split and one join.
"""

import struct
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutorlens.maths.memo import memo
from tutorlens.maths.text import term, tokens
from tutorlens.maths.vocabulary import is_english_word, is_foreign_word, is_maths_word

Array = NDArray[Any]

# A token's kind, as bits. GIVES is a word that an outcome follows, such as "is".
NUMBER, QUESTION, ENDS_SENTENCE, GIVES, ENGLISH, FOREIGN, MATHS = (1 << bit for bit in range(7))
# Words that tutors use to pass judgement, soften it, ask, or steer: one further bit each.
_CUE_WORDS = (
    "mistake error incorrect wrong misunderstanding confusion slip forgot missed mix instead quite miscalculation",
    "but however actually although though",
    "correct right great good excellent exactly perfect correctly job absolutely",
    "seems looks might may maybe perhaps sure think",
    "what how why which where",
    "check recheck revisit review again look reread reconsider recalculate closer back",
    "remember recall consider note notice",
    "you your you've you're",
    "we let's our us we're we've",
    "so therefore thus means because since should",
)
CUES = {MATHS << number: frozenset(words.split()) for number, words in enumerate(_CUE_WORDS, 1)}
_MARKED = {QUESTION: frozenset("?"), GIVES: frozenset({"=", "is", "equals", "get"}), **CUES}
_KINDS = {
    word: sum(bit for bit, marked in _MARKED.items() if word in marked) for words in _MARKED.values() for word in words
}
_LAYOUT = struct.Struct("<4I")
_EVERYDAY = frozenset({"day", "time", "year", "week", "first", "left", "mean", "answer", "one"})


def word_hash(word: str) -> int:
    return zlib.crc32(word.encode())


def _pack_token(token: str, further: int) -> bytes:
    meaning = term(token)
    if isinstance(meaning, float):
        kind = NUMBER | MATHS
    else:
        kind = _KINDS.get(token, 0) | ENGLISH * is_english_word(token)
        kind |= MATHS * (is_maths_word(token) and token.removesuffix("s") not in _EVERYDAY)
    kind |= FOREIGN * is_foreign_word(token)
    term_hash = 0 if meaning is None else word_hash(repr(meaning)) | 1
    return _LAYOUT.pack(word_hash(token), term_hash, kind | further, len(token))


@memo
def _pack_chunk(chunk: str) -> bytes:
    found = tokens(chunk)
    ends_sentence = chunk[-4:].rstrip("*_\"')”").endswith((".", "!", "?"))
    last = len(found) if ends_sentence else 0
    return b"".join([_pack_token(token, ENDS_SENTENCE * (number == last)) for number, token in enumerate(found, 1)])


def pack(text: str) -> bytes:
    return b"".join(map(_pack_chunk, text.split()))


class Tokens(NamedTuple):
    """One entry a token, in order. `term` is a hash of `text.term`, or 0."""

    text: Array
    word: Array
    term: Array
    kind: Array
    length: Array

    @classmethod
    def of(cls, packed: Sequence[bytes]) -> "Tokens":
        sizes = np.fromiter(map(len, packed), np.int64, len(packed)) // _LAYOUT.size
        columns = np.frombuffer(b"".join(packed), "<u4").reshape(-1, 4).T.astype(np.int64, order="C")
        return cls(np.arange(len(packed)).repeat(sizes), *columns)

    def follows(self, kind: int) -> Array:
        """Whether each token comes straight after one of this kind, in the same text."""
        follows = np.zeros(len(self.kind), bool)
        follows[1:] = (self.kind[:-1] & kind > 0) & (self.text[1:] == self.text[:-1])
        return follows

    def opens_sentence(self) -> Array:
        return np.asarray(starts_run(self.text) | self.follows(ENDS_SENTENCE))


def firsts(owners: Array, values: Array) -> Array:
    """The position of one occurrence of each distinct (owner, 32-bit value), sorted by owner."""
    keys = owners << 32 | values
    order = keys.argsort()
    return np.asarray(order[starts_run(keys[order])])


def starts_run(values: Array) -> Array:
    """Whether each value differs from the one before."""
    starts = np.empty(len(values), bool)
    starts[:1], starts[1:] = True, values[1:] != values[:-1]
    return starts


def ends_run(values: Array) -> Array:
    return starts_run(values[::-1])[::-1]
