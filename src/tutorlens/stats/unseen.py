"""The figures of the unseen-tutor protocol."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.labels import Source, for_scoring, is_model_labelled, source_of
from tutorlens.core.records import Grade, Record
from tutorlens.core.rubrics import Criterion, Rubric
from tutorlens.core.tasks import CORE
from tutorlens.stats import bootstrap, estimates, metrics
from tutorlens.stats.figures import Interval, UnseenMeasures, UnseenTutor
from tutorlens.stats.labelled import LabelledTask, tasks_of
from tutorlens.stats.measures import SCORE, labelled_values, measure_of
from tutorlens.stats.problems import problem_groups

# The replies of several tutors, and their grades from models that were fitted without any of them.
Team = tuple[Sequence[Record], Sequence[Grade]]


def _pair_accuracy(task: LabelledTask, criterion: Criterion, records: Sequence[Record], problems: Array) -> Array:
    """How often a desired reply outranks a worst one to the same turn: as observed, and then in each resample."""
    credit = np.array(criterion.credit[: len(task.labels)])
    merit = task.probabilities @ credit
    best, worst = (credit.argmax(), credit.argmin()) if criterion.is_scale else (0, len(credit) - 1)
    turns: dict[object, list[int]] = {}
    for position, row in enumerate(task.rows):
        turns.setdefault(records[row].group, []).append(position)
    totals = np.zeros((problems.max() + 1, 2))
    for members in turns.values():
        truth = task.truth[members]
        gaps = merit[members][truth == best][:, None] - merit[members][truth == worst]
        totals[problems[task.rows[members[0]]]] += gaps.size, (gaps > 0).sum() + (gaps == 0).sum() / 2
    with np.errstate(invalid="ignore"):
        return estimates.ratio(bootstrap.with_resamples(totals))[:, 0]


def _tutor_rates(predicted: Array, human: Array, problems: Array, tutors: Array) -> list[Array]:
    """The tutors' predicted and human rates, as two rows: as observed, and then in each resample."""
    totals = np.zeros((problems.max() + 1, tutors.max() + 1, 3))
    np.add.at(totals, (problems, tutors), estimates.counted(np.column_stack([predicted, human])))
    return [estimates.ratio(own[own[:, 0] > 0]).T for own in bootstrap.with_resamples(totals)]


def _biases(records: Sequence[Record], grades: Sequence[Grade], rubric: Rubric) -> dict[str, list[float]]:
    """For each measure: how far each tutor's predicted rate is above its labelled one."""
    gaps: dict[str, dict[str | None, list[float]]] = {}
    tasks = tasks_of(grades)
    for record, grade in zip(records, grades, strict=True):
        values = labelled_values(record, rubric, tasks) if record.labels else {}
        for measure, value in values.items():
            gaps.setdefault(measure, {}).setdefault(record.tutor, []).append(measure_of(grade, measure) - value)
    return {measure: [float(np.mean(own)) for own in tutors.values()] for measure, tutors in gaps.items()}


def difference_errors(teams: Iterable[Team], rubric: Rubric, source: Source) -> dict[str, float]:
    """For each measure, the mean absolute error of the difference between two tutors of one team."""
    errors: dict[str, list[float]] = {}
    for records, grades in teams:
        for measure, biases in _biases(_from(source, records), grades, rubric).items():
            errors.setdefault(measure, []).extend(abs(one - other) for one, other in combinations(biases, 2))
    return {measure: float(np.mean(errors[measure])) for measure in (*rubric.criteria, SCORE) if errors.get(measure)}


def _from(source: Source, records: Sequence[Record]) -> list[Record]:
    if source == "human":
        return [replace(record, labels={}) if is_model_labelled(record) else record for record in records]
    return for_scoring(records)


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


def figures(records: Sequence[Record], grades: Sequence[Grade], rubric: Rubric, teams: Iterable[Team]) -> UnseenTutor:
    """`grades` come from models that saw neither the reply's tutor nor its problem."""
    records = for_scoring(records)
    problems = estimates.numbered(problem_groups(records))
    tutors = estimates.numbered([record.tutor for record in records])
    label_sets = tasks_of(grades)
    draws = {}
    for name, criterion in rubric.criteria.items():
        task = LabelledTask(name, label_sets[name], records, grades)
        if len(set(tutors[task.rows])) < 2:
            continue
        predicted = criterion.measure(task.probabilities)
        human = criterion.measure(np.eye(len(task.labels))[task.truth])
        rates = _tutor_rates(predicted, human, problems[task.rows], tutors[task.rows])
        rho = [metrics.spearman(*own) if own.size else np.nan for own in rates]
        rate_error = [np.abs(own[0] - own[1]).mean() if own.size else np.nan for own in rates]
        draws[name] = np.array([_pair_accuracy(task, criterion, records, problems), rho, rate_error])
    headline = [name for name in draws if name in CORE] or list(draws)
    overall = np.mean([draws[name] for name in headline], axis=0) if headline else np.full((3, 1), np.nan)
    return {
        **_measures(overall),
        "mean_of": headline,
        "tasks": {name: _measures(own) for name, own in draws.items()},
        "difference_error": difference_errors(teams, rubric, source_of(records)),
        "unknown": None,
    }
