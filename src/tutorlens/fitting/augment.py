"""Balance and augment a training part. Nothing here ever sees a validation or held-out row."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from tutorlens.core.errors import TutorlensError, require_extra
from tutorlens.core.records import Record, label_of
from tutorlens.core.tasks import Tasks
from tutorlens.fitting.noise import noisy_copies
from tutorlens.fitting.recipe import Recipe


class Row(NamedTuple):
    record: Record
    # The position of the original that this row is, or is made from.
    source: int
    # "original", "contextual", "oversampled" or "noise".
    kind: str


def balance_task(recipe: Recipe, tasks: Tasks) -> str:
    if recipe.balance_task and recipe.balance_task not in tasks:
        raise TutorlensError(f"balance_task is {recipe.balance_task}, which is not being fitted. Choose another.")
    return recipe.balance_task or next(iter(tasks), "")


def filled_size(records: Sequence[Record], recipe: Recipe, tasks: Tasks) -> int:
    """How many rows there are once every class is as large as the largest."""
    task = balance_task(recipe, tasks)
    counts = Counter(label_of(record, task) for record in records)
    unlabelled = counts.pop(None, 0)
    return unlabelled + len(counts) * max(counts.values(), default=0)


def augment(records: Sequence[Record], recipe: Recipe, tasks: Tasks) -> list[Row]:
    """Cap and fill the classes (contextual copies first, then duplicates), and add noisy copies of the outcome."""
    rng = random.Random(recipe.seed)
    task = balance_task(recipe, tasks)
    classes: dict[str | None, list[int]] = {}
    for index in rng.sample(range(len(records)), len(records)):
        classes.setdefault(label_of(records[index], task), []).append(index)
    kept = classes.pop(None, [])
    target = recipe.class_rows or max(map(len, classes.values()), default=0)
    rewritten: list[int] = []
    repeated: list[int] = []
    for members in classes.values():
        kept += members[:target]
        fill = list(islice(cycle(members), max(0, target - len(members))))
        most_rewritten = 0
        if recipe.contextual.models:
            most_rewritten = recipe.contextual.most_copies * len(members) or len(fill)
        rewritten += fill[:most_rewritten]
        if recipe.oversample:
            repeated += fill[most_rewritten:]
    rows = [Row(records[index], index, "original") for index in sorted(kept)]
    if rewritten:
        require_extra("finetune", "torch", "transformers")
        from tutorlens.fitting.contextual import contextual_copies

        copies = contextual_copies([records[index] for index in rewritten], recipe)
        rows += [Row(copy, index, "contextual") for copy, index in zip(copies, rewritten, strict=True)]
    rows += [Row(records[index], index, "oversampled") for index in repeated]
    noisy = noisy_copies([row.record for row in rows], recipe.noise, rng)
    return rows + [Row(copy, row.source, "noise") for copy, row in zip(noisy, cycle(rows))]
