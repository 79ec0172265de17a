"""The figures of the unseen-tutor protocol."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tutorlens.analysis import bootstrap, metrics
from tutorlens.analysis.evaluation import Figures, Scored, tasks_of
from tutorlens.analysis.problems import problem_groups
from tutorlens.analysis.rates import SCORE
from tutorlens.models.ngrams import Array
from tutorlens.models.score import credit, score
from tutorlens.records import Grade, Record
from tutorlens.tasks import CORE, TUTOR

MEASURES = ("pair_accuracy", "rho", "rate_error")


def _with_resamples(sums: Array) -> Array:
    return np.concatenate([sums.sum(axis=0, keepdims=True), bootstrap.resample(sums)])


def _pair_sums(scored: Scored, records: Sequence[Record], groups: Array) -> Array:
    """For each problem: its pairs of a desired and a worst reply to one turn, and those ranked rightly."""
    merit, turns = credit(scored.probabilities, scored.labels), dict[object, list[int]]()
    for position, row in enumerate(scored.rows):
        turns.setdefault(records[row].group, []).append(position)
    sums = np.zeros((groups.max() + 1, 2))
    for members in turns.values():
        truth = scored.truth[members]
        gaps = merit[members][truth == 0][:, None] - merit[members][truth == len(scored.labels) - 1]
        sums[groups[scored.rows[members[0]]]] += gaps.size, (gaps > 0).sum() + (gaps == 0).sum() / 2
    return sums


def _tutor_rates(rows: Array, predicted: Array, human: Array, groups: Array, tutors: Array) -> list[Array]:
    """Predicted and human rates by tutor: as observed, then in each resample."""
    sums = np.zeros((groups.max() + 1, tutors.max() + 1, 3))
    np.add.at(sums, (groups[rows], tutors[rows]), np.column_stack([np.ones(len(rows)), predicted, human]))
    present = [totals[totals[:, 0] > 0] for totals in _with_resamples(sums)]
    return [(totals[:, 1:] / totals[:, :1]).T for totals in present]


def _difference_error(rates: Array) -> float:
    """The mean absolute error of the difference between two tutors."""
    return float(np.mean([abs(one - other) for one, other in combinations(rates[0] - rates[1], 2)]))


def _summary(values: Array) -> Figures:
    figures: Figures = {}
    for name, draws in zip(MEASURES, values, strict=True):
        is_known = not np.isnan(draws[0])
        figures[name] = float(draws[0]) if is_known else None
        figures[f"{name}_interval"] = bootstrap.interval(draws[1:]) if is_known else None
    return figures


def figures(records: Sequence[Record], grades: Sequence[Grade]) -> Figures:
    """`grades` come from models that saw neither the reply's tutor nor its problem."""
    groups, tutors = bootstrap.number(problem_groups(records)), bootstrap.number([r.tutor for r in records])
    tasks = {task: labels for task, labels in tasks_of(grades).items() if task != TUTOR}
    draws, errors, human = {}, {}, {}
    for task, labels in tasks.items():
        scored = Scored(task, labels, records, grades)
        human[task] = np.full((len(records), len(labels)), np.nan)
        human[task][scored.rows] = np.eye(len(labels))[scored.truth]
        if len(set(tutors[scored.rows])) < 2:
            continue
        pairs = _with_resamples(_pair_sums(scored, records, groups))
        rates = _tutor_rates(scored.rows, scored.probabilities[:, 0], scored.truth == 0, groups, tutors)
        accuracy = pairs[:, 1] / np.where(pairs[:, 0] > 0, pairs[:, 0], np.nan)
        gaps = [np.abs(own[0] - own[1]).mean() if own.size else np.nan for own in rates]
        draws[task] = np.array([accuracy, [metrics.spearman(*own) if own.size else np.nan for own in rates], gaps])
        errors[task] = _difference_error(rates[0])
    ideal = score(human, tasks)
    rows = np.flatnonzero(~np.isnan(ideal))
    if len(set(tutors[rows])) > 1:
        given = np.array([grades[row].score for row in rows.tolist()])
        errors[SCORE] = _difference_error(_tutor_rates(rows, given, ideal[rows], groups, tutors)[0])
    headline = [task for task in draws if task in CORE] or list(draws)
    overall = _summary(np.mean([draws[task] for task in headline], axis=0)) if headline else {}
    by_task = {task: _summary(values) for task, values in draws.items()}
    return {**overall, "mean_of": headline, "tasks": by_task, "difference_error": errors}
