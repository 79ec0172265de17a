"""Grade tutors with models that were fitted without them, and without the problem."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.progress import log
from tutorlens.core.records import Grade, Record, Result
from tutorlens.core.tasks import TUTOR, Tasks, graded_tasks
from tutorlens.fitting import folds
from tutorlens.fitting.recipe import Recipe
from tutorlens.running.streams import predict_all
from tutorlens.training import fit

_MOST_TUTORS = 9
_LEAST_FOR_TRIPLES = 6


def _without(
    left_out: Sequence[str], records: Sequence[Record], recipe: Recipe, tasks: Tasks, fold_of: Array
) -> dict[int, Result]:
    """These tutors' results, by the record's position."""
    results: dict[int, Result] = {}
    log.info("without %s", listing(left_out))
    for training, held_out in folds.splits(records, fold_of):
        own = [index for index in held_out.tolist() if records[index].tutor in left_out]
        if own:
            others = [record for record in training if record.tutor not in left_out]
            with fit.fitted(others, recipe.without_unknown_tutor(), tasks) as model:
                results |= zip(own, predict_all(model, [records[index] for index in own]), strict=True)
    return results


def one_at_a_time(
    records: Sequence[Record], recipe: Recipe, tasks: Tasks, fold_of: Array, authors: bool
) -> list[Result]:
    tutors = sorted({str(record.tutor) for record in records})
    results: dict[int, Result] = {}
    for tutor in tutors:
        wanted = graded_tasks(tasks)
        if authors:
            wanted[TUTOR] = tuple(name for name in tutors if name != tutor)
        results |= _without([tutor], records, recipe, wanted, fold_of)
    return [results[index] for index in range(len(records))]


def teams(records: Sequence[Record]) -> list[tuple[str, ...]]:
    """Sets of tutors to leave out together, so that each pair of the nine commonest is in exactly one.

    The 12 lines of a three-by-three grid that wraps around do that with a third of the fits that 36 pairs need.
    """
    counts = Counter(str(record.tutor) for record in records)
    tutors = sorted(sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_TUTORS])
    if len(tutors) < _LEAST_FOR_TRIPLES:
        return list(combinations(tutors, 2)) if len(tutors) > 2 else []
    found = []
    for cells in combinations(range(_MOST_TUTORS), 3):
        is_line = sum(cells) % 3 == 0 and sum(cell // 3 for cell in cells) % 3 == 0
        team = tuple(tutors[cell] for cell in cells if cell < len(tutors))
        if is_line and len(team) > 1:
            found.append(team)
    return found


def together(
    records: Sequence[Record], recipe: Recipe, tasks: Tasks, fold_of: Array
) -> Iterator[tuple[list[Record], list[Grade]]]:
    """For each team, its replies and their grades. That is what a user who compares two new tutors gets."""
    for team in teams(records):
        try:
            results = _without(team, records, recipe, graded_tasks(tasks), fold_of)
        except TutorlensError as error:
            log.warning("the error of a difference isn't measured on %s: %s", listing(team), error)
            continue
        grades = {index: result for index, result in sorted(results.items()) if isinstance(result, Grade)}
        yield [records[index] for index in grades], list(grades.values())
