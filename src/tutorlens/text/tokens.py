"""The tokens of many texts as arrays.

Each chunk between spaces is tokenised once and remembered as bytes, so a text costs one split and one join.
"""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutorlens.core.arrays import Array, starts_run
from tutorlens.text.memo import memo
from tutorlens.text.vocabulary import is_english_word, is_foreign_word, is_maths_word
from tutorlens.text.words import term, tokens

# A token's kinds, one bit each.
NUMBER = 1 << 0
QUESTION = 1 << 1
ENDS_SENTENCE = 1 << 2
GIVES = 1 << 3  # a word that an outcome follows, such as "is"
ENGLISH = 1 << 4
FOREIGN = 1 << 5
EXCLAIMS = 1 << 6
PAUSES = 1 << 7  # a comma, colon or dash follows it
MATHS = 1 << 8
_CUE_WORDS = {
    "fault": "mistake error incorrect wrong misunderstanding confusion slip forgot missed mix instead quite "
    "miscalculation",
    "contrast": "but however actually although though",
    "praise": "correct right great good excellent exactly perfect correctly job absolutely",
    "hedge": "seems looks might may maybe perhaps sure think",
    "question": "what how why which where",
    "recheck": "check recheck revisit review again look reread reconsider recalculate closer back",
    "reminder": "remember recall consider note notice",
    "you": "you your you've you're",
    "we": "we let's our us we're we've",
    "reason": "so therefore thus means because since should",
}
# Words that tutors use to pass judgement, soften it, ask, or steer: a further kind for each.
CUES = {name: MATHS << number for number, name in enumerate(_CUE_WORDS, 1)}
_WORDS_OF_KIND = {
    QUESTION: frozenset("?"),
    GIVES: frozenset({"=", "is", "equals", "get"}),
    **{CUES[name]: frozenset(words.split()) for name, words in _CUE_WORDS.items()},
}
_KINDS_OF_WORD = {
    word: sum(kind for kind, words in _WORDS_OF_KIND.items() if word in words)
    for word in frozenset[str]().union(*_WORDS_OF_KIND.values())
}
_MARKS = {".": ENDS_SENTENCE, "?": ENDS_SENTENCE, "!": ENDS_SENTENCE | EXCLAIMS} | dict.fromkeys(",;:—", PAUSES)
_LAYOUT = struct.Struct("<5I")  # word, term, kinds, length, root
_ROOT_LETTERS = 4
_UNSPACED_WORD = 12  # Chinese, Japanese and Thai leave no spaces, so a whole phrase is one long token
_EVERYDAY = frozenset({"day", "time", "year", "week", "first", "left", "mean", "answer", "one"})


def word_hash(word: str) -> int:
    return zlib.crc32(word.encode())


def _pack_token(token: str, marks: int) -> bytes:
    meaning = term(token)
    kinds = _KINDS_OF_WORD.get(token, 0)
    if isinstance(meaning, float):
        kinds |= NUMBER | MATHS
    elif is_maths_word(token) and token.removesuffix("s") not in _EVERYDAY:
        kinds |= MATHS
    if is_english_word(token) and not isinstance(meaning, float):
        kinds |= ENGLISH
    if is_foreign_word(token):
        kinds |= FOREIGN
    term_hash = 0 if meaning is None else word_hash(repr(meaning)) | 1
    return _LAYOUT.pack(word_hash(token), term_hash, kinds | marks, len(token), word_hash(token[:_ROOT_LETTERS]))


@memo
def _pack_chunk(chunk: str) -> bytes:
    found = tokens(chunk)
    marks = _MARKS.get(chunk[-4:].rstrip("*_\"')”")[-1:], 0)
    return b"".join([_pack_token(token, marks * (number == len(found))) for number, token in enumerate(found, 1)])


def pack(text: str) -> bytes:
    return b"".join(map(_pack_chunk, text.split()))


def has_kinds(packed: bytes, kinds: int) -> bool:
    return any(own & kinds for _, _, own, _, _ in _LAYOUT.iter_unpack(packed))


def terms_in(packed: bytes) -> frozenset[int]:
    return frozenset(memoryview(packed).cast("I")[1::5]) - {0}


class Tokens(NamedTuple):
    """One item a token, in order. `text` is its text's position, and `term` a hash of its meaning, or 0."""

    text: Array
    word: Array
    term: Array
    kinds: Array
    length: Array
    # A hash of its first few letters.
    root: Array

    @classmethod
    def of(cls, packed: Sequence[bytes]) -> "Tokens":
        sizes = np.fromiter(map(len, packed), np.int64, len(packed)) // _LAYOUT.size
        columns = np.frombuffer(b"".join(packed), "<u4").reshape(-1, 5).T.astype(np.int64, order="C")
        return cls(np.arange(len(packed)).repeat(sizes), *columns)

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Tokens":
        return cls.of(list(map(pack, texts)))

    def are(self, kind: int) -> Array:
        return np.asarray(self.kinds & kind > 0)

    def follow(self, kind: int) -> Array:
        """Whether each token comes straight after one of this kind, in the same text."""
        follows = np.zeros(len(self.kinds), bool)
        follows[1:] = self.are(kind)[:-1] & (self.text[1:] == self.text[:-1])
        return follows

    def open_sentence(self) -> Array:
        return np.asarray(starts_run(self.text) | self.follow(ENDS_SENTENCE))


def languages(found: Tokens, owners: Array, size: int, counted: Array | bool = True) -> tuple[Array, Array]:
    """For each owner of tokens: how many common words it has of other languages, and of English."""
    foreign = np.flatnonzero(found.are(FOREIGN) & counted)
    foreign_words = np.bincount(owners[foreign], 1 + found.length[foreign] // _UNSPACED_WORD, size)
    return foreign_words, np.bincount(owners[found.are(ENGLISH) & counted], minlength=size)


def is_foreign(found: Tokens, owners: Array, size: int, counted: Array | bool = True) -> Array:
    foreign, english = languages(found, owners, size, counted)
    return np.asarray((foreign > 1) & (foreign > english))


def pair_keys(owners: Array, values: Array) -> Array:
    """One sortable number for each owner with its 32-bit value."""
    return np.asarray(owners << 32 | values)


def distinct(owners: Array, values: Array) -> Array:
    """The position of one occurrence of each owner's different values, sorted by owner."""
    keys = pair_keys(owners, values)
    order = keys.argsort()
    return np.asarray(order[starts_run(keys[order])])
