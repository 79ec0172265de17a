"""What the templates share: names, ways to write a value, and the redraw."""

import random
import re
from decimal import Decimal
from fractions import Fraction
from math import gcd

from tutorlens.simulation.problems import Misconception, Problem, Template

NAMES = ("Aisha", "Ben", "Chloe", "Diego", "Elif", "Femi", "Hana", "Ivan", "Kofi", "Mei", "Noah", "Priya", "Tariq")
THINGS = ("stickers", "marbles", "shells", "beads", "stamps", "buttons", "cards", "crayons")
MOST_DRAWS = 200


def person(rng: random.Random) -> str:
    return rng.choice(NAMES)


def proper_fraction(rng: random.Random, bottom: int, least_top: int = 1) -> tuple[int, int]:
    """The top and the bottom of a fraction below one, in lowest terms."""
    tops = [top for top in range(least_top, bottom) if gcd(top, bottom) == 1]
    return rng.choice(tops), bottom


def fraction(top: int, bottom: int) -> str:
    """In lowest terms, and as an integer where it is one."""
    return str(Fraction(top, bottom))


def decimal(top: int, bottom: int) -> str:
    """A quotient that terminates, without trailing zeros."""
    return f"{(Decimal(top) / bottom).normalize():f}"


def signed(value: int) -> str:
    """A term that follows another: "+ 3" or "- 3"."""
    return f"- {-value}" if value < 0 else f"+ {value}"


def wrong(name: str, answer: int | str, reason: str) -> Misconception:
    return Misconception(name, str(answer), reason)


def drawn(template: Template, rng: random.Random) -> Problem:
    """A problem whose right and wrong answers all differ, and whose text does not hold its answer."""
    for _ in range(MOST_DRAWS):
        problem = template(rng)
        if _answers_differ(problem) and not _shows_answer(problem):
            return problem
    raise ValueError(f"{template.__name__} gave no usable problem in {MOST_DRAWS} draws")


def _value(answer: str) -> Fraction | str:
    """An expression stays as text: a template writes all of its expressions in one form."""
    try:
        return Fraction(answer)
    except ValueError:
        return answer


def _answers_differ(problem: Problem) -> bool:
    values = [_value(problem.answer), *(_value(own.answer) for own in problem.misconceptions)]
    return len(set(values)) == len(values)


def _shows_answer(problem: Problem) -> bool:
    numbers = re.findall(r"\d+(?:\.\d+)?", problem.text)
    fractions = re.findall(r"\d+/\d+", problem.text)
    unsigned_answer = _value(problem.answer.removeprefix("-"))
    return any(Fraction(written) == unsigned_answer for written in (*numbers, *fractions))
