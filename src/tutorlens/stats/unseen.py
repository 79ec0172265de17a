"""The figures of the unseen-tutor protocol."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.records import Grade, Record
from tutorlens.core.rubrics import Criterion, Rubric
from tutorlens.core.tasks import CORE
from tutorlens.stats import bootstrap, estimates, metrics
from tutorlens.stats.figures import Interval, UnseenMeasures, UnseenTutor
from tutorlens.stats.labelled import LabelledTask, tasks_of
from tutorlens.stats.problems import problem_groups
from tutorlens.stats.table import SCORE


def _pair_accuracy(task: LabelledTask, criterion: Criterion, records: Sequence[Record], problems: Array) -> Array:
    """How often a desired reply outranks a worst one to the same turn: as observed, and then in each resample."""
    merit = task.probabilities @ criterion.credit[: len(task.labels)]
    turns: dict[object, list[int]] = {}
    for position, row in enumerate(task.rows):
        turns.setdefault(records[row].group, []).append(position)
    totals = np.zeros((problems.max() + 1, 2))
    for members in turns.values():
        truth = task.truth[members]
        gaps = merit[members][truth == 0][:, None] - merit[members][truth == len(task.labels) - 1]
        totals[problems[task.rows[members[0]]]] += gaps.size, (gaps > 0).sum() + (gaps == 0).sum() / 2
    with np.errstate(invalid="ignore"):
        return estimates.ratio(bootstrap.with_resamples(totals))[:, 0]


def _tutor_rates(predicted: Array, human: Array, problems: Array, tutors: Array) -> list[Array]:
    """The tutors' predicted and human rates, as two rows: as observed, and then in each resample."""
    totals = np.zeros((problems.max() + 1, tutors.max() + 1, 3))
    np.add.at(totals, (problems, tutors), estimates.counted(np.column_stack([predicted, human])))
    return [estimates.ratio(own[own[:, 0] > 0]).T for own in bootstrap.with_resamples(totals)]


def _difference_error(rates: Array) -> float:
    """The mean absolute error of the difference between two tutors."""
    predicted, human = rates
    return float(np.mean([abs(one - other) for one, other in combinations(predicted - human, 2)]))


def _summary(draws: Array) -> tuple[float | None, Interval | None]:
    return (None, None) if np.isnan(draws[0]) else bootstrap.summary(draws)


def _measures(draws: Array) -> UnseenMeasures:
    pair_accuracy, rho, rate_error = map(_summary, draws)
    return UnseenMeasures(
        pair_accuracy=pair_accuracy[0],
        pair_accuracy_interval=pair_accuracy[1],
        rho=rho[0],
        rho_interval=rho[1],
        rate_error=rate_error[0],
        rate_error_interval=rate_error[1],
    )


def figures(records: Sequence[Record], grades: Sequence[Grade], rubric: Rubric) -> UnseenTutor:
    """`grades` come from models that saw neither the reply's tutor nor its problem."""
    problems = estimates.numbered(problem_groups(records))
    tutors = estimates.numbered([record.tutor for record in records])
    label_sets = tasks_of(grades)
    draws = {}
    errors = {}
    human = {}
    for name, criterion in rubric.criteria.items():
        labels = label_sets[name]
        task = LabelledTask(name, labels, records, grades)
        human[name] = np.full((len(records), len(labels)), np.nan)
        human[name][task.rows] = np.eye(len(labels))[task.truth]
        if len(set(tutors[task.rows])) < 2:
            continue
        rates = _tutor_rates(task.probabilities[:, 0], task.truth == 0, problems[task.rows], tutors[task.rows])
        rho = [metrics.spearman(*own) if own.size else np.nan for own in rates]
        rate_error = [np.abs(own[0] - own[1]).mean() if own.size else np.nan for own in rates]
        draws[name] = np.array([_pair_accuracy(task, criterion, records, problems), rho, rate_error])
        errors[name] = _difference_error(rates[0])
    ideal = rubric.score(human)
    rows = np.flatnonzero(~np.isnan(ideal))
    if len(set(tutors[rows])) > 1:
        scores = np.array([grade.score for grade in grades])
        errors[SCORE] = _difference_error(_tutor_rates(scores[rows], ideal[rows], problems[rows], tutors[rows])[0])
    headline = [name for name in draws if name in CORE] or list(draws)
    overall = np.mean([draws[name] for name in headline], axis=0) if headline else np.full((3, 1), np.nan)
    return {
        **_measures(overall),
        "mean_of": headline,
        "tasks": {name: _measures(own) for name, own in draws.items()},
        "difference_error": errors,
        "unknown": None,
    }
