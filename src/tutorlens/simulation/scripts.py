"""Choose each lesson's problem and student. The choice depends on the seed and the problems alone."""

import random
from collections.abc import Sequence

from tutorlens.core.cache import fingerprint
from tutorlens.simulation.problems import Problem
from tutorlens.simulation.students import HELP_NEEDED, Script, voices
from tutorlens.simulation.templates import TEMPLATES, drawn

_KINDS = list(HELP_NEEDED)
_YOUNG = "young"
_YOUNG_UP_TO = 9


def _problem(number: int, seed: int, own: Sequence[Problem], rng: random.Random) -> Problem:
    """Each comes up once in a round, in another order each round."""
    size = len(own) or len(TEMPLATES)
    position = random.Random(f"{seed} {number // size}").sample(range(size), size)[number % size]
    return own[position] if own else drawn(TEMPLATES[position], rng)


def scripts(count: int, seed: int, own: Sequence[Problem] = ()) -> list[Script]:
    """A larger run starts with a smaller one."""
    found = []
    for number in range(count):
        rng = random.Random(f"{seed} lesson {number}")
        problem = _problem(number, seed, own, rng)
        is_young = problem.age is not None and problem.age <= _YOUNG_UP_TO
        voice = _YOUNG if is_young else rng.choice([name for name in voices() if name != _YOUNG])
        # In another order each time, so that a tutor can't tell the kind from the id's number.
        kind = random.Random(f"{seed} kinds {number // len(_KINDS)}").sample(_KINDS, len(_KINDS))[number % len(_KINDS)]
        lesson_id = f"{number + 1}-{fingerprint(seed, number, problem.text)[:8]}"
        found.append(Script(lesson_id, problem, rng.choice(problem.misconceptions), kind, voice))
    return found
