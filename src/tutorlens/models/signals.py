"""Numbers that describe how a reply relates to its dialogue, and how it is written."""

import numpy as np

from tutorlens.dialogues import tidy
from tutorlens.maths import packed
from tutorlens.maths.reading import Reading
from tutorlens.maths.steps import ANSWER, HISTORY, RESULT
from tutorlens.maths.working import LAST_STUDENT, LAST_TUTOR, PROBLEM, REFERENCE, SLIP_VALUE, STUDENT
from tutorlens.models.ngrams import Array

# A sentence is loose if it has this many terms, and under one in this many is the dialogue's.
_TERMS_OF_A_CLAIM = 3
_LOOSE_RATIO = 5


def _form(reading: Reading) -> list[Array]:
    """Counts of distinct things, so that repeating a reply changes none of them."""
    found, size = reading.tokens, len(reading.records)
    distinct = packed.firsts(found.text, found.word)
    rows, kinds = found.text[distinct], found.kind[distinct]
    words = np.bincount(rows, minlength=size)
    letters = np.bincount(rows, found.length[distinct], size)
    opens = found.opens_sentence().nonzero()[0]
    second = np.minimum(opens + 1, len(found.word) - 1)
    openings = found.word[opens] ^ (found.word[second] >> 1) * (found.text[second] == found.text[opens])
    sentences = np.bincount(found.text[opens][packed.firsts(found.text[opens], openings)], minlength=size)
    is_question = found.kind & packed.QUESTION > 0
    marks = np.array([(", " in text, "; " in text, " - " in text, "!" in text) for text in reading.bodies])
    return [
        words,
        sentences,
        words / np.maximum(sentences, 1),
        3 * letters / np.maximum(words, 1),
        *marks.T,
        *(np.bincount(rows, kinds & cue > 0, size) for cue in packed.CUES),
        np.bincount(found.text, is_question, size) > 0,
        np.bincount(found.text, is_question & packed.ends_run(found.text), size),
    ]


def _overlap(reading: Reading) -> list[Array]:
    count, sizes, own = reading.count, reading.steps.sizes, reading.dialogue_of
    place, is_number = reading.places, reading.is_number
    is_shared, is_unused = place & HISTORY > 0, place & (PROBLEM | STUDENT) == PROBLEM
    words, shared_words, from_last_turn = count(~is_number), count(is_shared & ~is_number), count(place & LAST_STUDENT)
    return [
        words,
        count(is_number),
        shared_words,
        count(is_shared & is_number),
        count(~is_shared & is_number),
        10 * shared_words / (words + 1),
        10 * count(is_shared) / (sizes[HISTORY][own] + 1),
        count(place & PROBLEM),
        from_last_turn,
        10 * from_last_turn / (sizes[LAST_STUDENT][own] + 1),
        count(place & LAST_TUTOR),
        count(is_unused),
        count(is_unused & is_number),
        count(place & (RESULT | PROBLEM) == RESULT),
        count(place & ANSWER),
        sizes[HISTORY][own],
        sizes[LAST_STUDENT][own],
        np.array([len(working.turns) for working in reading.workings])[own],
    ]


def _anchoring(reading: Reading) -> list[Array]:
    """Overlap sentence by sentence, so that a related opening can't carry unrelated sentences."""
    found, size = reading.tokens, len(reading.records)
    opens = found.opens_sentence()
    sentence, rows = opens.cumsum() - 1, found.text[opens]
    terms, shared = np.bincount(sentence, found.term > 0), np.bincount(sentence, reading.is_shared)
    asks = np.bincount(sentence, found.kind & packed.QUESTION) > 0
    total, asked = (np.bincount(rows, terms * which, size).clip(1) for which in (1, asks))
    is_loose = (terms >= _TERMS_OF_A_CLAIM) & (shared * _LOOSE_RATIO < terms)
    return [
        5 * np.bincount(rows, terms * is_loose, size) / total,
        5 * np.bincount(rows, terms * (is_loose & asks), size) / total,
        5 * np.bincount(rows, shared * asks, size) / asked,
    ]


def _maths(reading: Reading) -> list[Array]:
    steps, own, count, place = reading.steps, reading.dialogue_of, reading.count, reading.places
    step, suspect = reading.step, steps.suspect[own]
    has_step, has_both = step >= 0, (step >= 0) & (suspect >= 0)
    result, is_same_result = steps.places[steps.result[step]], steps.result[step] == steps.result[suspect]
    equations = np.zeros((2, len(own)))
    for row, found in reading.equations.items():
        equations[:, row] = bool(found), not all(equation.correct for equation in found)
    return [
        has_step,
        has_step & (result & ANSWER > 0),
        has_step & (steps.place[step] & LAST_STUDENT > 0),
        10 * reading.step_overlap / (count(np.ones(len(place))) + 1),
        *equations,
        steps.count[own],
        (steps.places[steps.result[steps.start + steps.count - 1]] & PROBLEM > 0)[own] & (steps.count[own] > 0),
        steps.sizes[SLIP_VALUE][own] > 0,
        count(place & SLIP_VALUE) > 0,
        # Without a reference, and with sound arithmetic, the rest are 0.
        reading.states_answer,
        reading.states_answer & steps.answer_is_new[own],
        count(reading.is_number & (place & (REFERENCE | HISTORY) == REFERENCE)),
        has_both & is_same_result,
        has_both & ~is_same_result & (result & REFERENCE > 0),
        (suspect >= 0) & (count(reading.entries == steps.result[suspect][reading.rows]) > 0),
    ]


def _writing(reply: str) -> tuple[float, ...]:
    text = " ".join(tidy(reply).split())
    sentences = 1 + sum(map(text.count, (". ", "! ", "? ")))
    words = text.count(" ") + 1
    return (
        len(text),
        words,
        sentences,
        words / sentences,
        10 * len(text) / words,
        *map(text.count, (",", "?", "!", ";", ":", " - ", '"', "*", "'", "(")),
        text[:1].islower(),
        text[-1:].isalnum(),
        "\n" in reply.strip(),
    )


def relation(reading: Reading) -> Array:
    return np.log1p(
        np.array([*_form(reading), *_overlap(reading), *_anchoring(reading), *_maths(reading)], np.float64).T
    )


def writing(reading: Reading) -> Array:
    return np.log1p(np.array([_writing(record.reply) for record in reading.records], np.float64))
