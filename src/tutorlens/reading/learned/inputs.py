"""What the network sees of many turns at once: hashed n-grams, and how each turn overlaps with those before it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutorlens.core.arrays import Array, ends_run
from tutorlens.reading.utterances import Utterance
from tutorlens.text.tokens import EXCLAIMS, MATHS, NUMBER, PAUSES, QUESTION, Tokens, languages, pair_keys

BITS = 22
# The first columns of the buckets: those that the linear model reads, and among them those of single words.
LINEAR_COLUMNS = 5
WORD_COLUMNS = 3
_MULTIPLIER = np.uint32(0x9E3779B1)
# Hashes that stand for no word. A number is one of four, by where it was seen before.
_START, _END, _NUMBER, _FLAGS = 1, 2, 8, 16
_FARTHEST_TURN = 12


class Inputs(NamedTuple):
    # By token: its n-grams' buckets. Each sentence opens with a token of its own.
    buckets: Array
    # Each sentence's first token, and each turn's first sentence.
    sentence_starts: Array
    turn_starts: Array
    # By turn: the positions of the two turns before it, or -1.
    context: Array
    signals: Array
    is_foreign: Array


def with_context(turns: Sequence[Utterance]) -> list[Utterance]:
    """The turns, and after them the earlier ones that their inputs depend on."""
    known = dict.fromkeys(turns)
    for turn in turns:
        if turn.previous and turn.previous not in known:
            for earlier in (turn.opening, *_before(turn, 5)):
                if earlier:
                    known.setdefault(earlier)
    return list(known)


def _before(turn: Utterance, count: int) -> list[Utterance]:
    found: list[Utterance] = []
    while turn.previous and len(found) < count:
        turn = turn.previous
        found.append(turn)
    return found


def _mixed(hashes: Array, values: Array | int) -> Array:
    mixed = (hashes ^ np.asarray(values, np.uint32)) * _MULTIPLIER
    return np.asarray(mixed ^ (mixed >> np.uint32(15)))


class _Terms:
    """The terms of each turn, so that one turn's can be looked up in another."""

    def __init__(self, turns: Array, terms: Array) -> None:
        self._keys = np.append(np.sort(pair_keys(turns, terms)), 1 << 62)

    def holds(self, turns: Array, terms: Array) -> Array:
        wanted = pair_keys(turns, terms)
        return np.asarray(self._keys[self._keys.searchsorted(wanted)] == wanted)


def inputs_of(turns: Sequence[Utterance]) -> Inputs:
    size = len(turns)
    position_of: dict[Utterance | None, int] = {turn: position for position, turn in enumerate(turns)}
    previous = np.array([position_of.get(turn.previous, -1) for turn in turns] + [-1])
    opening = np.array([position_of.get(turn.opening, -1) for turn in turns])
    second = previous[previous]
    fourth = second[second]
    is_tutor = np.array([turn.role == "tutor" for turn in turns])
    sentence_counts = np.array([len(turn.packed) for turn in turns])
    turn_of_sentence = np.arange(size).repeat(sentence_counts)
    tokens = Tokens.of([packed for turn in turns for packed in turn.packed])
    turn_of_token = turn_of_sentence[tokens.text]

    with_term = tokens.term.nonzero()[0]
    owner = turn_of_token[with_term]
    term = tokens.term[with_term]
    is_number = tokens.are(NUMBER)[with_term]
    known = _Terms(owner, term)
    seen = [known.holds(earlier[owner], term) for earlier in (previous, second, fourth, opening)]

    last_number = np.zeros(size + 1, np.int64)
    ends_turn = ends_run(owner[is_number])
    last_number[owner[is_number][ends_turn]] = term[is_number][ends_turn]
    echoes = term == last_number[previous[owner]]
    number_kinds = np.select([echoes, seen[3], seen[0] | seen[1]], [1, 2, 3], 0)
    words = tokens.word.copy()
    words[with_term[is_number]] = _NUMBER + number_kinds[is_number]

    turn_starts = sentence_counts.cumsum() - sentence_counts
    flags = is_tutor[turn_of_sentence] + 2 * ends_run(turn_of_sentence)
    flags[turn_starts] += 4
    buckets, sentence_starts = _buckets(tokens, words, flags)

    def count(which: Array) -> Array:
        return np.bincount(owner, which, size)

    is_last = ends_run(turn_of_sentence)[tokens.text[with_term]]
    parts = (is_number, ~is_number, is_last & is_number, is_last & ~is_number)
    totals = [count(part) for part in parts]
    shares = [count(part & found) / (total + 0.5) for part, total in zip(parts, totals, strict=True) for found in seen]
    all_terms = np.append(totals[0] + totals[1], 0)
    for found, earlier in zip(seen, (previous, second, fourth, opening), strict=True):
        shares.append(count(found) / (all_terms[earlier[:size]] + 2))
    is_new = ~(seen[0] | seen[1] | seen[2] | seen[3])
    since_opening = np.array([turn.number - turn.opening.number if turn.opening else 0 for turn in turns])
    counts = [*totals, count(is_new & is_number), count(is_new & ~is_number), count(echoes)]
    counts += [np.bincount(turn_of_token, tokens.are(kind), size) for kind in (QUESTION, MATHS)]
    counts += [np.append(totals[0], 0)[opening], since_opening.clip(max=_FARTHEST_TURN)]
    columns = [is_tutor, since_opening == 0, since_opening == 1, *np.clip(shares, 0, 1), *np.log1p(counts) / 2]
    foreign, english = (np.append(own, 0) for own in languages(tokens, turn_of_token, size))
    # A short turn shows too little by itself, so the one before it counts too.
    is_foreign = ((foreign > english) & (foreign + foreign[previous] > 1 + english[previous] * (foreign < 2)))[:size]
    context = np.column_stack([previous[:size], second[:size]])
    signals = np.array(columns, np.float32).T
    return Inputs(buckets, sentence_starts, turn_starts, context, signals, is_foreign)


def _buckets(tokens: Tokens, words: Array, flags: Array) -> tuple[Array, Array]:
    """For each token: itself, its stem with punctuation, its root, the 2- and 3-gram that it opens, its neighbours."""
    lengths = np.bincount(tokens.text, minlength=len(flags)) + 1
    starts = lengths.cumsum() - lengths
    places = np.arange(len(words)) + tokens.text + 1
    own = np.full(lengths.sum(), _START, np.uint32)
    own[places] = words
    stems = np.empty_like(own)
    stems[starts] = _FLAGS + flags
    is_stemmed = (tokens.term > 0) & ~tokens.are(NUMBER)
    stems[places] = np.where(is_stemmed, tokens.term, words) ^ (tokens.kinds & (EXCLAIMS | PAUSES))
    roots = own.copy()
    roots[places] = np.where(is_stemmed, tokens.root, words)
    following = np.append(own[1:], np.uint32(_START))
    third = np.where(following == _START, _END, np.append(following[1:], np.uint32(_START)))
    before = np.where(own == _START, _END, np.roll(own, 1))
    pair = _mixed(_mixed(own, 3), following)
    columns = [_mixed(own, 1 << 20), _mixed(stems, 2 << 20), _mixed(roots, 5 << 20), pair, _mixed(pair, third)]
    columns += [_mixed(before, 3 << 20), _mixed(following, 4 << 20)]
    return (np.array(columns) * _MULTIPLIER >> np.uint32(32 - BITS)).T.astype(np.int32), starts
