"""Split records so that no maths problem is on both sides."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Record
from tutorlens.stats.problems import problem_groups


def _shuffled(names: Sequence[str], seed: int) -> list[str]:
    return sorted(set(names), key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())


def deal(groups: Sequence[str], folds: int, seed: int) -> Array:
    """Each row's fold. Groups go in a seeded order to the smallest fold, so the rows' order doesn't matter."""
    size_of = Counter(groups)
    filled = [0] * folds
    fold_of = {}
    for name in _shuffled(groups, seed):
        fold_of[name] = filled.index(min(filled))
        filled[fold_of[name]] += size_of[name]
    return np.array([fold_of[name] for name in groups])


def assign(records: Sequence[Record], folds: int, seed: int, by: str = "problem") -> Array:
    """`by="reply"` is the papers' random split, which leaks."""
    groups = problem_groups(records) if by == "problem" else [repr(record.key) for record in records]
    if (count := len(set(groups))) < folds:
        raise TutorlensError(f"{folds} folds need at least {folds} different {by}s, and there are {count}. Add data.")
    return deal(groups, folds, seed)


def splits(records: Sequence[Record], fold_of: Array) -> Iterator[tuple[list[Record], Array]]:
    """For each fold, the training records and the held-out positions."""
    for fold in range(int(fold_of.max()) + 1):
        training = [record for record, own in zip(records, fold_of, strict=True) if own != fold]
        yield training, np.flatnonzero(fold_of == fold)


def hold_out_a_fifth(records: Sequence[Record], seed: int, by: str = "problem") -> tuple[list[Record], list[Record]]:
    """The training records, and the held-out ones."""
    training, held_out = next(splits(records, assign(records, 5, seed, by)))
    return training, [records[index] for index in held_out]
