"""What a recipe scores on problems, and tutors, that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from tutorlens.analysis import bootstrap, unseen
from tutorlens.analysis.evaluation import Figures, evaluate
from tutorlens.analysis.problems import problem_groups
from tutorlens.analysis.signature import data_checksum, signature
from tutorlens.errors import TutorlensError
from tutorlens.models.ngrams import Array
from tutorlens.pipeline import predict_all
from tutorlens.records import RESULT_FORMAT, Grade, Record, Result
from tutorlens.tasks import TUTOR, Tasks
from tutorlens.training import cache, fit, folds
from tutorlens.training.labels import positions, tasks_for
from tutorlens.training.progress import log
from tutorlens.training.recipe import Recipe

FOLDS = 5
_LEAST_LABELLED_FOLDS = 3


@dataclass
class _Outcome:
    """Out-of-fold results, by the record's position."""

    results: dict[int, Result] = field(default_factory=dict)
    assigned: dict[int, Result] = field(default_factory=dict)
    unknown_below: list[float] = field(default_factory=list)


def _confidence(result: Result) -> float:
    return max(result.predictions[TUTOR].probabilities.values())


def _known_tutors(records: Sequence[Record], recipe: Recipe, tasks: Tasks, fold_of: Array) -> _Outcome:
    outcome = _Outcome()
    largest = max(Counter(record.group for record in records).values())
    for fold, (training, held_out) in enumerate(folds.splits(records, fold_of), 1):
        log.info("fold %d of %d", fold, fold_of.max() + 1)
        model, scored = fit.fit(training, recipe, tasks), [records[index] for index in held_out]
        outcome.results |= zip(held_out.tolist(), predict_all(model, scored), strict=True)
        outcome.unknown_below.append(model.manifest.unknown_below)
        if 1 < largest <= len(model.tutors):
            outcome.assigned |= zip(held_out.tolist(), model.identify(scored, distinct=True), strict=True)
        fit.discard_checkpoints(model)
    return outcome


def _unseen_tutors(
    records: Sequence[Record], recipe: Recipe, tasks: Tasks, fold_of: Array, authors: bool
) -> dict[int, Result]:
    """Each result comes from a model fitted without the reply's fold and without its tutor."""
    tutors = sorted({str(record.tutor) for record in records})
    results: dict[int, Result] = {}
    for fold, (training, held_out) in enumerate(folds.splits(records, fold_of), 1):
        for tutor in tutors:
            if own := [index for index in held_out.tolist() if records[index].tutor == tutor]:
                log.info("fold %d of %d, without %s", fold, fold_of.max() + 1, tutor)
                wanted = {task: labels for task, labels in tasks.items() if task != TUTOR}
                wanted |= {TUTOR: [name for name in tutors if name != tutor]} if authors else {}
                rest = [record for record in training if record.tutor != tutor]
                model = fit.fit(rest, replace(recipe, unknown_tutor=False), wanted)
                results |= zip(own, predict_all(model, [records[index] for index in own]), strict=True)
                fit.discard_checkpoints(model)
    return results


def _unknown_rates(records: Sequence[Record], known: Sequence[Result], new: Sequence[Result], below: Array) -> Figures:
    figures: Figures = {}
    groups = problem_groups(records)
    for name, results in (("catches_new", new), ("rejects_known", known)):
        is_unknown = np.array(list(map(_confidence, results))) < below
        figures[name], figures[f"{name}_interval"] = bootstrap.mean_with_interval(groups, is_unknown)
    return figures


def _check_tutors(records: Sequence[Record], tasks: Tasks) -> None:
    if nameless := [record for record in records if not record.tutor]:
        raise TutorlensError(f"{nameless[0].origin}: has no tutor, and leaving tutors out needs every row's. Add it.")
    if len({record.tutor for record in records}) < 2 or not tasks.keys() - {TUTOR}:
        raise TutorlensError("leaving tutors out needs two tutors or more, and labels for a graded task. Add them.")


def cross_validate(
    records: Sequence[Record], recipe: Recipe, unseen_tutor: bool = False
) -> tuple[Figures, list[Result]]:
    """The figures, and the out-of-fold results (of the unseen-tutor protocol, if that is asked for)."""
    tasks = tasks_for(records, recipe)
    if unseen_tutor:
        _check_tutors(records, tasks)
    fold_of = folds.assign(records, FOLDS, recipe.seed)
    for task, labels in positions(records, tasks).items():
        if len(set(fold_of[labels >= 0])) < _LEAST_LABELLED_FOLDS:
            raise TutorlensError(
                f"{task} has labels on too few problems to cross-validate. Label more, or leave it out of `predict`."
            )
    for training, _ in folds.splits(records, fold_of):
        fit.check(training, recipe, tasks)
    outcome, order = _known_tutors(records, recipe, tasks, fold_of), range(len(records))
    results = [outcome.results[index] for index in order]
    protocol = {"recipe": f"{recipe.name}@{cache.fingerprint(recipe)[:8]}", "folds": FOLDS, "seed": recipe.seed}
    figures = {"format": RESULT_FORMAT, "signature": signature(records, **protocol), **evaluate(records, results)}
    if outcome.assigned:
        figures["assigned"] = evaluate(records, [outcome.assigned[index] for index in order])["tasks"][TUTOR]
    if unseen_tutor:
        found = _unseen_tutors(records, recipe, tasks, fold_of, authors=any(outcome.unknown_below))
        known, results = results, [found[index] for index in order]
        unknown = None
        if any(outcome.unknown_below):
            unknown = _unknown_rates(records, known, results, np.array(outcome.unknown_below)[fold_of])
        for result in results:
            result.predictions.pop(TUTOR, None)
        grades = [result for result in results if isinstance(result, Grade)]
        figures["unseen_tutor"] = unseen.figures(records, grades) | {"unknown": unknown}
    grader = f"{recipe.name}-crossval@{cache.fingerprint(protocol, data_checksum(records), unseen_tutor)[:8]}"
    return figures, [replace(result, grader=grader) for result in results]
