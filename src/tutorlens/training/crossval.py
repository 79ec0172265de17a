"""What a recipe scores on problems, and tutors, that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from tutorlens.core import cache
from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError
from tutorlens.core.progress import log
from tutorlens.core.records import RESULT_FORMAT, Grade, Record, Result
from tutorlens.core.tasks import TUTOR, Tasks, graded_tasks
from tutorlens.fitting import folds
from tutorlens.fitting.labels import positions, tasks_for
from tutorlens.fitting.recipe import Recipe
from tutorlens.running.streams import predict_all
from tutorlens.stats import unseen
from tutorlens.stats.estimates import rate_with_interval
from tutorlens.stats.evaluation import evaluate, paired_test
from tutorlens.stats.figures import Against, CrossValidation, UnknownRates
from tutorlens.stats.problems import problem_groups
from tutorlens.stats.signature import data_checksum, signature
from tutorlens.training import fit, left_out

FOLDS = 5
_LEAST_LABELLED_FOLDS = 3


@dataclass
class _OutOfFold:
    """Results by the record's position, and each fold's threshold for "unknown"."""

    results: dict[int, Result] = field(default_factory=dict)
    assigned: dict[int, Result] = field(default_factory=dict)
    unknown_below: list[float] = field(default_factory=list)


def _in_order(results: dict[int, Result]) -> list[Result]:
    return [results[index] for index in range(len(results))]


def _known_tutors(records: Sequence[Record], recipe: Recipe, tasks: Tasks, fold_of: Array) -> _OutOfFold:
    found = _OutOfFold()
    largest_group = max(Counter(record.group for record in records).values())
    for fold, (training, held_out) in enumerate(folds.splits(records, fold_of), 1):
        log.info("%s: fold %d of %d", recipe.name, fold, FOLDS)
        scored = [records[index] for index in held_out]
        with fit.fitted(training, recipe, tasks) as model:
            found.results |= zip(held_out.tolist(), predict_all(model, scored), strict=True)
            found.unknown_below.append(model.manifest.unknown_below)
            if 1 < largest_group <= len(model.tutors):
                found.assigned |= zip(held_out.tolist(), model.identify(scored, distinct=True), strict=True)
    return found


def _unknown_rates(
    records: Sequence[Record], known: Sequence[Result], new: Sequence[Result], thresholds: Array
) -> UnknownRates:
    def is_unknown(results: Sequence[Result]) -> Array:
        return np.array([max(result.predictions[TUTOR].probabilities.values()) for result in results]) < thresholds

    problems = problem_groups(records)
    caught, caught_interval = rate_with_interval(problems, is_unknown(new))
    rejected, rejected_interval = rate_with_interval(problems, is_unknown(known))
    return UnknownRates(
        catches_new=caught,
        catches_new_interval=caught_interval,
        rejects_known=rejected,
        rejects_known_interval=rejected_interval,
    )


def _check_tutors(records: Sequence[Record], tasks: Tasks) -> None:
    if nameless := [record for record in records if not record.tutor]:
        raise TutorlensError(f"{nameless[0].origin}: has no tutor, and leaving tutors out needs every row's. Add it.")
    if len({record.tutor for record in records}) < 2 or not graded_tasks(tasks):
        raise TutorlensError("leaving tutors out needs two tutors or more, and labels for a graded task. Add them.")


def _check_folds(records: Sequence[Record], recipe: Recipe, tasks: Tasks, fold_of: Array) -> None:
    for task, labels in positions(records, tasks).items():
        if len(set(fold_of[labels >= 0])) < _LEAST_LABELLED_FOLDS:
            raise TutorlensError(
                f"{task} has labels on too few problems to cross-validate. Label more, or leave it out of `predict`."
            )
    for training, _ in folds.splits(records, fold_of):
        fit.check(training, recipe, tasks)


def checked_folds(records: Sequence[Record], recipe: Recipe, unseen_tutor: bool) -> Array:
    """Each record's fold, or the reason why the data can't be cross-validated."""
    tasks = tasks_for(records, recipe)
    if unseen_tutor:
        _check_tutors(records, tasks)
    fold_of = folds.assign(records, FOLDS, recipe.seed)
    _check_folds(records, recipe, tasks, fold_of)
    return fold_of


def scorable(
    records: Sequence[Record], recipe: Recipe, unseen_tutor: bool, rival: Recipe | None, max_calls: int | None
) -> tuple[Sequence[Record], int]:
    """The records that both recipes can be scored on, and how many more a judge left unanswered."""
    if rival:
        rival.predict = rival.predict or recipe.predict
    for own in filter(None, (recipe, rival)):
        records = own.chosen(records)
        checked_folds(records, own, unseen_tutor)
    wanted = len(records)
    for own in filter(None, (rival, recipe)):
        records = fit.prepared(records, own, max_calls)
    return records, wanted - len(records)


def _against(
    records: Sequence[Record], results: Sequence[Result], assigned: dict[int, Result], rival: Recipe, unseen_tutor: bool
) -> Against:
    tasks = tasks_for(records, rival)
    if results[0].predictions.keys().isdisjoint(tasks):
        raise TutorlensError(f"{rival.name} predicts other tasks, so there is nothing to compare. Set its `predict`.")
    fold_of = checked_folds(records, rival, unseen_tutor)
    if unseen_tutor:
        others = left_out.one_at_a_time(records, rival, tasks, fold_of, authors=False)
        return Against(grader=rival.name, tasks=paired_test(records, results, others))
    theirs = _known_tutors(records, rival, tasks, fold_of)
    found = Against(grader=rival.name, tasks=paired_test(records, results, _in_order(theirs.results)))
    if assigned and theirs.assigned:
        found["assigned"] = paired_test(records, _in_order(assigned), _in_order(theirs.assigned))[TUTOR]
    return found


def cross_validate(
    records: Sequence[Record], recipe: Recipe, unseen_tutor: bool = False, rival: Recipe | None = None
) -> tuple[CrossValidation, list[Result]]:
    """The figures, and the out-of-fold results (of the unseen-tutor protocol, if that is asked for).

    With a rival, whose seed must give the same folds, the figures open with a paired test.
    """
    tasks = tasks_for(records, recipe)
    fold_of = checked_folds(records, recipe, unseen_tutor)
    known = _known_tutors(records, recipe, tasks, fold_of)
    results = _in_order(known.results)
    protocol = {"recipe": f"{recipe.name}@{cache.fingerprint(recipe)[:8]}", "folds": FOLDS, "seed": recipe.seed}
    agreement = evaluate(records, results)
    figures = CrossValidation(
        format=RESULT_FORMAT,
        signature=signature(records, **protocol),
        **agreement,  # type: ignore[typeddict-item]  # mypy wants optional keys too
    )
    if revisions := fit.revisions(recipe):
        figures["revisions"] = revisions
    if known.assigned:
        figures["assigned"] = evaluate(records, _in_order(known.assigned))["tasks"][TUTOR]
    if unseen_tutor:
        says_unknown = any(known.unknown_below)
        new = left_out.one_at_a_time(records, recipe, tasks, fold_of, authors=says_unknown)
        thresholds = np.array(known.unknown_below)[fold_of]
        unknown = _unknown_rates(records, results, new, thresholds) if says_unknown else None
        for result in new:
            result.predictions.pop(TUTOR, None)
        grades = [result for result in new if isinstance(result, Grade)]
        teams = left_out.together(records, recipe, tasks, fold_of)
        figures["unseen_tutor"] = unseen.figures(records, grades, recipe.rubric(tasks).with_own(recipe.tasks), teams)
        figures["unseen_tutor"]["unknown"] = unknown
        results = new
    if rival:
        figures = {"against": _against(records, results, known.assigned, rival, unseen_tutor), **figures}
    grader = f"{recipe.name}-crossval@{cache.fingerprint(protocol, data_checksum(records), unseen_tutor)[:8]}"
    return figures, [replace(result, grader=grader) for result in results]
