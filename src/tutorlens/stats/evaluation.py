"""How well do results match the labels? `evaluate`, `crossval` and `reproduce` all score through here."""

from collections.abc import Sequence

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.labels import for_scoring, source_of
from tutorlens.core.records import Record, Result
from tutorlens.core.tasks import CORE, PARTLY, THREE_WAY, TUTOR
from tutorlens.stats import bootstrap, estimates, metrics, trust
from tutorlens.stats.figures import (
    Agreement,
    ClassFigures,
    Headline,
    MacroF1,
    Majority,
    PairedDifference,
    TaskFigures,
    TutorRates,
)
from tutorlens.stats.labelled import LabelledTask, tasks_of
from tutorlens.stats.problems import problem_groups

_ENOUGH_OF_A_LABEL = 10


def _headline(matrices: Array) -> Headline:
    """From a confusion matrix and its resamples."""
    f1, f1_interval = bootstrap.summary(metrics.macro_f1(matrices))
    accuracy, accuracy_interval = bootstrap.summary(metrics.accuracy(matrices))
    return Headline(macro_f1=f1, macro_f1_interval=f1_interval, accuracy=accuracy, accuracy_interval=accuracy_interval)


def _majority(labels: Sequence[str], support: Array) -> Majority:
    commonest = int(support.argmax())
    matrix = np.outer(support, np.eye(len(support))[commonest])
    f1 = float(metrics.macro_f1(matrix))
    return Majority(label=labels[commonest], macro_f1=f1, accuracy=float(metrics.accuracy(matrix)))


def _classes(labels: Sequence[str], matrix: Array) -> dict[str, ClassFigures]:
    columns = zip(labels, *metrics.per_class(matrix), matrix.sum(axis=1), strict=True)
    return {
        label: ClassFigures(precision=float(precision), recall=float(recall), f1=float(f1), support=int(support))
        for label, precision, recall, f1, support in columns
    }


def _tutor_rates(task: LabelledTask, records: Sequence[Record], problems: Array) -> dict[str, TutorRates]:
    tutors = np.array([records[row].tutor or "" for row in task.rows])
    replies = estimates.counted(np.column_stack([task.desired, task.truth == 0]))
    found = {}
    for tutor in sorted(set(tutors.tolist())):
        own = tutors == tutor
        rates = estimates.rate(estimates.sum_by(problems[task.rows[own]], replies[own]))
        predicted, human = rates.values.tolist()
        interval = rates.rate_intervals()[1]
        found[tutor] = TutorRates(replies=int(own.sum()), predicted=predicted, human=human, human_interval=interval)
    return found


def _calibration_and_auc(name: str, task: LabelledTask) -> tuple[float | None, float | None]:
    """Of the desired label; for authors, of the likeliest label and the mean over tutors."""
    if not task.has_probabilities:
        return None, None
    if name != TUTOR:
        desired = task.desired
        return metrics.calibration_error(desired, task.truth == 0), metrics.auc(desired, task.truth == 0)
    is_right = task.probabilities.argmax(axis=1) == task.truth
    each = [metrics.auc(column, task.truth == index) for index, column in enumerate(task.probabilities.T)]
    known = [value for value in each if value is not None]
    return metrics.calibration_error(task.probabilities.max(axis=1), is_right), float(np.mean(known)) if known else None


def _task_figures(name: str, task: LabelledTask, matrices: Array, tutors: dict[str, TutorRates]) -> TaskFigures:
    observed = matrices[0].astype(int)
    calibration_error, auc = _calibration_and_auc(name, task)
    return {
        "replies": len(task.rows),
        "labels": task.labels,
        **_headline(matrices),
        "lenient": _headline(metrics.merge_first_two(matrices)) if tuple(task.labels) == THREE_WAY else None,
        "plain_labels": task.is_plain,
        "majority": _majority(task.labels, observed.sum(axis=1)),
        "classes": _classes(task.labels, observed),
        "confusion": observed.tolist(),
        "calibration_error": calibration_error,
        "auc": auc,
        "tutors": tutors,
        "answer": "too few labels",
        "reason": "",
    }


def _warnings(task: str, figures: TaskFigures, problems: int) -> list[str]:
    warnings = []
    if figures["replies"] < trust.ENOUGH_ROWS or problems < trust.ENOUGH_PROBLEMS:
        warnings.append(
            f"{task}: {figures['replies']} labelled replies on {problems} problems are too few to trust. "
            f"Label at least {trust.ENOUGH_ROWS} on {trust.ENOUGH_PROBLEMS}."
        )
    elif rare := [label for label, own in figures["classes"].items() if 0 < own["support"] < _ENOUGH_OF_A_LABEL]:
        warnings.append(f"{task}: too few examples of {listing(rare)}, so macro-F1 is unsteady.")
    if figures["plain_labels"]:
        warnings.append(
            f"{task}: no label is {PARTLY!r}. A prediction of it counts as Yes in the lenient figures, AUC and rates."
        )
    return warnings


def evaluate(records: Sequence[Record], results: Sequence[Result]) -> Agreement:
    """Figures for each task that has labels, with 95% intervals that treat a maths problem as one draw."""
    scored = for_scoring(records)
    unused = sum(own.labels != record.labels for own, record in zip(scored, records, strict=True))
    records = scored
    problems = estimates.numbered(problem_groups(records))
    size = int(problems.max()) + 1
    found = Agreement(
        replies=len(records), problems=size, tasks={}, core=None, label_source=source_of(records), warnings=[]
    )
    if unused:
        found["warnings"].append(
            f"a model's labels on {unused} replies are not scored against, since there are people's."
        )
    core = []
    for name, labels in tasks_of(results).items():
        task = LabelledTask(name, labels, records, results)
        if not len(task.rows):
            continue
        matrices = bootstrap.with_resamples(task.matrices(problems))
        tutors = {} if name == TUTOR else _tutor_rates(task, records, problems)
        found["tasks"][name] = figures = _task_figures(name, task, matrices, tutors)
        own_problems = len(set(problems[task.rows]))
        figures["answer"], figures["reason"] = trust.answer(figures, own_problems)
        found["warnings"] += _warnings(name, figures, own_problems)
        if name in CORE:
            core.append(metrics.macro_f1(task.fairly(matrices)))
        if name == TUTOR and (strangers := sum(bool(record.tutor) for record in records) - len(task.rows)):
            found["warnings"].append(f"{name}: {strangers} replies by tutors that the model doesn't know are left out.")
    if len(core) == len(CORE):
        mean, interval = bootstrap.summary(np.mean(core, axis=0))
        found["core"] = MacroF1(macro_f1=mean, macro_f1_interval=interval)
    return found


def f1_difference(first: Array, second: Array) -> Array:
    """First minus second, from confusion matrices by problem: as observed, and then on the same resamples."""
    f1 = metrics.macro_f1(bootstrap.with_resamples(np.stack([first, second], axis=1)))
    return np.asarray(f1[:, 0] - f1[:, 1])


def paired_test(
    records: Sequence[Record], first: Sequence[Result], second: Sequence[Result]
) -> dict[str, PairedDifference]:
    """First minus second in macro-F1."""
    records = for_scoring(records)
    problems = estimates.numbered(problem_groups(records))
    their_tasks = tasks_of(second)
    differences = {}
    for name, labels in tasks_of(first).items():
        if set(labels) == set(their_tasks.get(name, ())):
            ours = LabelledTask(name, labels, records, first)
            theirs = LabelledTask(name, labels, records, second)
            if len(ours.rows):
                differences[name] = f1_difference(*(own.fairly(own.matrices(problems)) for own in (ours, theirs)))
    if not differences:
        raise TutorlensError("the two graders share no labelled task, so they can't be compared.")
    if all(name in differences for name in CORE):
        differences["core"] = np.mean([differences[name] for name in CORE], axis=0)
    return {name: _tested(values) for name, values in differences.items()}


def _tested(differences: Array) -> PairedDifference:
    observed, interval = bootstrap.summary(differences)
    draws = differences[1:]
    tail = (min((draws <= 0).sum(), (draws >= 0).sum()) + 1) / (len(draws) + 1)
    return PairedDifference(difference=observed, interval=interval, p_value=min(1.0, 2 * float(tail)))
