"""Signals: named numbers that describe how a reply relates to its dialogue, and how it is written.

Stored models name their sets of signals, so a set's columns and their order are fixed.
"""

from collections.abc import Callable

import numpy as np

from tutorlens.core.arrays import Array, ends_run
from tutorlens.core.dialogues import tidy
from tutorlens.features import places
from tutorlens.features.analysis import Analysis
from tutorlens.features.places import within
from tutorlens.features.terms import NONE
from tutorlens.text.tokens import CUES, QUESTION, Tokens, distinct

Columns = dict[str, Array]

# A sentence is loose if it has this many terms, and under one in this many is the dialogue's.
_TERMS_OF_A_CLAIM = 3
_LOOSE_RATIO = 5
_MARKS = {"has_comma": ", ", "has_semicolon": "; ", "has_dash": " - ", "has_exclamation": "!"}
_COUNTED_MARKS = (",", "?", "!", ";", ":", " - ", '"', "*", "'", "(")


def _different_sentences(tokens: Tokens, size: int) -> Array:
    """Sentences are told apart by their first two words."""
    first = tokens.open_sentence().nonzero()[0]
    second = np.minimum(first + 1, len(tokens.word) - 1)
    replies = tokens.text[first]
    openings = tokens.word[first] ^ (tokens.word[second] >> 1) * (tokens.text[second] == replies)
    return np.bincount(replies[distinct(replies, openings)], minlength=size)


def _form(analysis: Analysis) -> Columns:
    """Counts of different things, so that repeating a reply changes none of them."""
    tokens = analysis.tokens
    size = len(analysis.records)
    different = distinct(tokens.text, tokens.word)
    replies = tokens.text[different]
    words = np.bincount(replies, minlength=size)
    letters = np.bincount(replies, tokens.length[different], size)
    sentences = _different_sentences(tokens, size)
    is_question = tokens.are(QUESTION)
    return {
        "words": words,
        "sentences": sentences,
        "words_a_sentence": words / np.maximum(sentences, 1),
        "word_length": 3 * letters / np.maximum(words, 1),
        **{name: np.array([mark in text for text in analysis.bodies]) for name, mark in _MARKS.items()},
        **{f"{name}_cues": np.bincount(replies, tokens.are(cue)[different], size) for name, cue in CUES.items()},
        "asks": np.bincount(tokens.text, is_question, size) > 0,
        "ends_asking": np.bincount(tokens.text, is_question & ends_run(tokens.text), size),
    }


def _overlap(analysis: Analysis) -> Columns:
    count = analysis.count
    is_number = analysis.term_is_number
    is_shared = within(analysis.term_places, places.HISTORY)
    is_unused = within(analysis.term_places, places.PROBLEM, outside=places.STUDENT)
    words = count(~is_number)
    shared_words = count(is_shared & ~is_number)
    from_last_turn = analysis.count_within(places.LAST_STUDENT)
    history_terms = analysis.dialogue_terms(places.HISTORY)
    last_turn_terms = analysis.dialogue_terms(places.LAST_STUDENT)
    return {
        "content_words": words,
        "numbers": count(is_number),
        "shared_words": shared_words,
        "shared_numbers": count(is_shared & is_number),
        "new_numbers": count(~is_shared & is_number),
        "share_of_words_shared": 10 * shared_words / (words + 1),
        "share_of_history_used": 10 * count(is_shared) / (history_terms + 1),
        "from_problem": analysis.count_within(places.PROBLEM),
        "from_last_turn": from_last_turn,
        "share_of_last_turn_used": 10 * from_last_turn / (last_turn_terms + 1),
        "from_last_tutor_turn": analysis.count_within(places.LAST_TUTOR),
        "unused_by_student": count(is_unused),
        "numbers_unused_by_student": count(is_unused & is_number),
        "student_results": analysis.count_within(places.RESULT, outside=places.PROBLEM),
        "student_answer": analysis.count_within(places.ANSWER),
        "history_terms": history_terms,
        "last_turn_terms": last_turn_terms,
        "turns": np.array([len(history.turns) for history in analysis.histories])[analysis.dialogue_of],
    }


def _anchoring(analysis: Analysis) -> Columns:
    """Overlap sentence by sentence, so that a related opening can't carry unrelated sentences."""
    tokens = analysis.tokens
    opens = tokens.open_sentence()
    sentence = opens.cumsum() - 1
    terms = np.bincount(sentence, tokens.term > 0)
    shared = np.bincount(sentence, analysis.is_shared)
    asks = np.bincount(sentence, tokens.are(QUESTION)) > 0
    is_loose = (terms >= _TERMS_OF_A_CLAIM) & (shared * _LOOSE_RATIO < terms)

    def by_reply(values: Array) -> Array:
        return np.bincount(tokens.text[opens], values, len(analysis.records))

    all_terms = by_reply(terms).clip(1)
    return {
        "share_loose": 5 * by_reply(terms * is_loose) / all_terms,
        "share_loose_questions": 5 * by_reply(terms * (is_loose & asks)) / all_terms,
        "share_of_questions_shared": 5 * by_reply(shared * asks) / by_reply(terms * asks).clip(1),
    }


def _maths(analysis: Analysis) -> Columns:
    steps = analysis.steps
    own = analysis.dialogue_of
    step = analysis.step
    suspect = steps.suspect[own]
    has_step = step != NONE
    has_suspect = suspect != NONE
    result_places = steps.term_places[steps.result[step]]
    is_same_result = steps.result[step] == steps.result[suspect]
    last_result_places = steps.term_places[steps.result[steps.start + steps.count - 1]][own]
    from_reference = within(analysis.term_places, places.REFERENCE, outside=places.HISTORY)
    is_suspect_result = analysis.term_entry == steps.result[suspect][analysis.term_reply]
    has_equation, has_wrong_equation = np.zeros((2, len(own)), bool)
    for row, sums in analysis.sums.items():
        has_equation[row] = bool(sums)
        has_wrong_equation[row] = not all(sums)
    return {
        "about_a_step": has_step,
        "about_last_step": has_step & within(result_places, places.ANSWER),
        "about_last_turn": has_step & within(steps.place[step], places.LAST_STUDENT),
        "share_in_step": 10 * analysis.step_overlap / (analysis.count(np.ones(len(analysis.term_reply))) + 1),
        "has_equation": has_equation,
        "has_wrong_equation": has_wrong_equation,
        "steps": steps.count[own],
        "student_answer_is_given": within(last_result_places, places.PROBLEM) & (steps.count[own] > 0),
        "student_slipped": analysis.dialogue_terms(places.SLIP_VALUE) > 0,
        "corrects_slip": analysis.count_within(places.SLIP_VALUE) > 0,
        # Without a reference, and with sound arithmetic, the rest are 0.
        "states_answer": analysis.states_answer,
        "states_new_answer": analysis.states_answer & (analysis.dialogue_terms(places.FINAL, places.HISTORY) > 0),
        "numbers_from_reference": analysis.count(analysis.term_is_number & from_reference),
        "about_suspect_step": has_step & has_suspect & is_same_result,
        "about_sound_step": has_step & has_suspect & ~is_same_result & within(result_places, places.REFERENCE),
        "names_suspect_result": has_suspect & (analysis.count(is_suspect_result) > 0),
    }


def _logarithms(columns: Columns) -> Columns:
    values = np.log1p(np.array(list(columns.values()), np.float64))
    return dict(zip(columns, values, strict=True))


def _relation(analysis: Analysis) -> Columns:
    return _logarithms(_form(analysis) | _overlap(analysis) | _anchoring(analysis) | _maths(analysis))


def _writing(analysis: Analysis) -> Columns:
    texts = [" ".join(tidy(record.reply).split()) for record in analysis.records]

    def occurrences(mark: str) -> Array:
        return np.array([text.count(mark) for text in texts])

    characters = np.array([len(text) for text in texts])
    words = 1 + occurrences(" ")
    sentences = 1 + occurrences(". ") + occurrences("! ") + occurrences("? ")
    columns = {
        "characters": characters,
        "words": words,
        "sentences": sentences,
        "words_a_sentence": words / sentences,
        "word_length": 10 * characters / words,
        **{f"count of {mark!r}": occurrences(mark) for mark in _COUNTED_MARKS},
        "opens_in_lower_case": np.array([text[:1].islower() for text in texts]),
        "ends_without_stop": np.array([text[-1:].isalnum() for text in texts]),
        "has_line_break": np.array(["\n" in record.reply.strip() for record in analysis.records]),
    }
    return _logarithms(columns)


SIGNALS: dict[str, Callable[[Analysis], Columns]] = {"relation": _relation, "writing": _writing}
