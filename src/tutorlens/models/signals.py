"""Numbers that describe how a reply relates to its dialogue, and how it is written."""

from collections.abc import Sequence

import numpy as np

from tutorlens.dialogues import tidy
from tutorlens.maths.reading import Reading
from tutorlens.models.ngrams import Array


def _relation(reading: Reading) -> tuple[float, ...]:
    """Counts of distinct things, so that repeating a reply changes none of them."""
    working, terms, numbers, step = reading.working, reading.terms, reading.numbers, reading.step
    suspect, equations = working.suspect, reading.equations
    shared, shared_numbers = len(terms & working.everything), len(numbers & working.everything)
    size, words = len(terms), len(terms) - len(numbers)
    return (
        len(set(reading.tokens)),
        words,
        len(numbers),
        "?" in reading.tokens,
        reading.tokens[-1:] == ["?"],
        shared - shared_numbers,
        shared_numbers,
        len(numbers) - shared_numbers,
        10 * (shared - shared_numbers) / (words + 1),
        10 * shared / (len(working.everything) + 1),
        len(terms & working.problem),
        len(terms & working.last_student),
        10 * len(terms & working.last_student) / (len(working.last_student) + 1),
        len(terms & working.last_tutor),
        len(terms & working.unused),
        len(numbers & working.unused),
        len(numbers & working.results),
        working.answer in numbers,
        step is not None,
        step is not None and step.result == working.answer,
        step is not None and step.turn == working.last_turn,
        10 * len(terms & step.terms) / (size + 1) if step else 0,
        bool(equations),
        bool(equations) and not all(equation.correct for equation in equations),
        bool(working.slips),
        bool(working.slips) and any(slip.value in numbers for slip in working.slips),
        len(working.steps),
        len(working.everything),
        len(working.turns),
        # Without a reference, and with sound arithmetic, the rest are 0.
        reading.states_answer,
        reading.states_answer and not working.everything.issuperset(working.final_answer),
        len((numbers & working.reference) - working.everything),
        bool(suspect and step and suspect.result == step.result),
        bool(suspect and step and suspect.result != step.result and step.result in working.reference),
        suspect is not None and suspect.result in numbers,
    )


def _writing(reading: Reading) -> tuple[float, ...]:
    text = " ".join(tidy(reading.record.reply).split())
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
        "\n" in reading.record.reply.strip(),
    )


def relation(readings: Sequence[Reading]) -> Array:
    return np.log1p(np.array(list(map(_relation, readings)), np.float64))


def writing(readings: Sequence[Reading]) -> Array:
    return np.log1p(np.array(list(map(_writing, readings)), np.float64))
