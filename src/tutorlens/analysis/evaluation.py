"""How well do results match the labels? `evaluate`, `crossval` and `reproduce` all score through here."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tutorlens.analysis import bootstrap, metrics
from tutorlens.analysis.problems import problem_groups
from tutorlens.errors import TutorlensError, brief, listing, unknown
from tutorlens.models.ngrams import Array
from tutorlens.records import Record, Result
from tutorlens.tasks import CORE, NO, PARTLY, REVEALED, REVEALING, THREE_WAY, TUTOR, UNKNOWN_TUTOR, YES, Tasks

Figures = dict[str, Any]

_ENOUGH_ROWS, _ENOUGH_PROBLEMS, _ENOUGH_OF_A_LABEL = 100, 20, 10


def label_of(record: Record, task: str) -> str | None:
    return record.tutor if task == TUTOR else record.labels.get(task)


def labelled(records: Iterable[Record], tasks: Tasks) -> list[Record]:
    """The records that have a label for any of the tasks. A tutor's name counts if it is one of the task's."""
    found = [r for r in records if r.tutor in tasks.get(TUTOR, ()) or not r.labels.keys().isdisjoint(tasks)]
    if not found:
        raise TutorlensError(
            f"the data has no labels for the model's tasks. Add a column named after one: {listing(tasks)}."
        )
    return found


def tasks_of(results: Iterable[Result]) -> dict[str, tuple[str, ...]]:
    """The tasks and labels of results, which must all have the same."""
    shapes = {tuple((task, tuple(p.probabilities)) for task, p in r.predictions.items()) for r in results}
    if len({frozenset((task, frozenset(labels)) for task, labels in shape) for shape in shapes}) != 1:
        raise TutorlensError("the results don't all have the same tasks and labels. Give one grader's results.")
    return dict(min(shapes))


def join(records: Sequence[Record], saved: Iterable[tuple[str, Result]], name: str) -> tuple[list[Result], int]:
    """Each record's saved result, and how many results belong to no record."""
    waiting: dict[object, deque[int]] = {}
    for index, record in enumerate(records):
        waiting.setdefault(record.key, deque()).append(index)
    found: dict[int, Result] = {}
    spare = 0
    for origin, result in saved:
        if result.key not in waiting:
            spare += 1
        elif waiting[result.key]:
            found[waiting[result.key].popleft()] = result
        else:
            raise TutorlensError(f"{origin}: is a second prediction for the same reply. Remove one.")
    if missing := [record for index, record in enumerate(records) if index not in found]:
        raise TutorlensError(
            f"{name}: has no prediction for {len(missing)} of the labelled replies, first {missing[0].origin} "
            f"(dialogue {brief(missing[0].dialogue_id)}, tutor {brief(missing[0].tutor)}). Grade the same file again."
        )
    return [found[index] for index in range(len(records))], spare


class Scored:
    """One task's labelled rows, as arrays."""

    def __init__(self, task: str, labels: Sequence[str], records: Sequence[Record], results: Sequence[Result]) -> None:
        given = [label_of(record, task) for record in records]
        valid = {*labels, *([REVEALED] if task == REVEALING else [])}
        self.rows = np.array([index for index, label in enumerate(given) if label in valid], np.int64)
        truth = [str(given[row]) for row in self.rows]
        predictions = [results[row].predictions[task] for row in self.rows]
        table = [[prediction.probabilities[label] for label in labels] for prediction in predictions]
        self.probabilities: Array = np.array(table).reshape(-1, len(labels))
        index = {label: position for position, label in enumerate(labels)}
        for row, prediction in zip(self.rows, predictions, strict=True):
            if prediction.label not in (*labels, UNKNOWN_TUTOR):
                raise TutorlensError(
                    f"the result for {records[row].origin}: {unknown('label', prediction.label, labels)}"
                )
        likeliest = self.probabilities.argmax(axis=1)
        self.predicted = np.array(
            [index.get(p.label, best) for p, best in zip(predictions, likeliest, strict=True)], int
        )
        self.labels = list(labels)
        self.truth = np.array([index.get(label, 1) for label in truth], int)
        if task == REVEALING and REVEALED in truth:  # a plain yes doesn't say whether the answer was right
            self.labels, self.truth, self.predicted = (
                [NO, YES],
                np.minimum(self.truth, 1),
                np.minimum(self.predicted, 1),
            )
            self.probabilities = np.column_stack([self.probabilities[:, 0], 1 - self.probabilities[:, 0]])

    @property
    def is_plain(self) -> bool:
        """Whether a three-way task was labelled with yes and no alone."""
        return tuple(self.labels) == THREE_WAY and not (self.truth == 1).any()

    def fairly(self, matrices: Array) -> Array:
        """Against plain labels, only the lenient view is fair."""
        return metrics.merge_first_two(matrices) if self.is_plain else matrices

    def matrices(self, groups: Array) -> Array:
        """A confusion matrix for each group, including groups with no labelled row."""
        size = len(self.labels)
        cells = groups[self.rows] * size * size + self.truth * size + self.predicted
        return np.bincount(cells, minlength=(groups.max() + 1) * size * size).reshape(-1, size, size)


def _headline(matrix: Array, draws: Array) -> Figures:
    return {
        "macro_f1": float(metrics.macro_f1(matrix)),
        "macro_f1_interval": bootstrap.interval(metrics.macro_f1(draws)),
        "accuracy": float(metrics.accuracy(matrix)),
        "accuracy_interval": bootstrap.interval(metrics.accuracy(draws)),
    }


def _task_figures(task: str, scored: Scored, records: Sequence[Record], matrix: Array, draws: Array) -> Figures:
    support = matrix.sum(axis=1)
    majority = np.outer(support, np.eye(len(support))[support.argmax()])
    is_three_way = tuple(scored.labels) == THREE_WAY
    figures: Figures = {"replies": len(scored.rows), "labels": scored.labels, **_headline(matrix, draws)}
    figures["lenient"] = _headline(*map(metrics.merge_first_two, (matrix, draws))) if is_three_way else None
    figures["plain_labels"] = scored.is_plain
    figures["majority"] = {"label": scored.labels[support.argmax()], "macro_f1": float(metrics.macro_f1(majority))}
    figures["majority"]["accuracy"] = float(metrics.accuracy(majority))
    figures["classes"] = {
        label: {"precision": float(precision), "recall": float(recall), "f1": float(f1), "support": int(count)}
        for label, precision, recall, f1, count in zip(scored.labels, *metrics.per_class(matrix), support, strict=True)
    }
    figures["confusion"] = matrix.tolist()
    if task == TUTOR:
        top = scored.probabilities.argmax(axis=1)
        error = metrics.calibration_error(scored.probabilities.max(axis=1), top == scored.truth)
        each = [metrics.auc(column, scored.truth == index) for index, column in enumerate(scored.probabilities.T)]
        known = [value for value in each if value is not None]
        return figures | {"calibration_error": error, "auc": float(np.mean(known)) if known else None, "tutors": {}}
    desired, is_desired = scored.probabilities[:, 0], scored.truth == 0
    tutors = np.array([records[row].tutor or "" for row in scored.rows])
    rates: dict[str, Figures] = {}
    for tutor in sorted(set(tutors.tolist())):
        own = tutors == tutor
        rates[tutor] = {"replies": int(own.sum()), "predicted": float(desired[own].mean())}
        rates[tutor] |= {"human": float(is_desired[own].mean()), "human_interval": metrics.wilson(is_desired[own])}
    error = metrics.calibration_error(desired, is_desired)
    return figures | {"calibration_error": error, "auc": metrics.auc(desired, is_desired), "tutors": rates}


def _doubts(task: str, figures: Figures, problems: int) -> list[str]:
    doubts = []
    if figures["replies"] < _ENOUGH_ROWS or problems < _ENOUGH_PROBLEMS:
        doubts.append(
            f"{task}: {figures['replies']} labelled replies on {problems} problems are too few to trust. "
            f"Label at least {_ENOUGH_ROWS} on {_ENOUGH_PROBLEMS}."
        )
    elif rare := [label for label, own in figures["classes"].items() if 0 < own["support"] < _ENOUGH_OF_A_LABEL]:
        doubts.append(f"{task}: too few examples of {listing(rare)}, so macro-F1 is unsteady.")
    if figures["plain_labels"]:
        doubts.append(f"{task}: no label is {PARTLY!r}. For plain yes/no labels, read the lenient figures and the AUC.")
    return doubts


def evaluate(records: Sequence[Record], results: Sequence[Result]) -> Figures:
    """Figures for each task that has labels, with 95% intervals from resampling problems."""
    groups = bootstrap.number(problem_groups(records))
    offered = tasks_of(results)
    report: Figures = {
        "replies": len(records),
        "problems": int(groups.max()) + 1,
        "tasks": {},
        "core": None,
        "warnings": [],
    }
    core = []
    for task, labels in offered.items():
        scored = Scored(task, labels, records, results)
        if len(scored.rows):
            matrices = scored.matrices(groups)
            draws = bootstrap.resample(matrices)
            report["tasks"][task] = figures = _task_figures(task, scored, records, matrices.sum(axis=0), draws)
            report["warnings"] += _doubts(task, figures, len(set(groups[scored.rows])))
            if task in CORE:
                core.append(metrics.macro_f1(scored.fairly(np.concatenate([matrices.sum(axis=0)[None], draws]))))
            if task == TUTOR and (strangers := sum(bool(r.tutor) for r in records) - len(scored.rows)):
                report["warnings"].append(
                    f"{task}: {strangers} replies by tutors that the model doesn't know are left out."
                )
    if len(core) == len(CORE):
        mean = np.mean(core, axis=0)
        report["core"] = {"macro_f1": float(mean[0]), "macro_f1_interval": bootstrap.interval(mean[1:])}
    return report


def paired_test(records: Sequence[Record], first: Sequence[Result], second: Sequence[Result]) -> Figures:
    """First minus second in macro-F1, on the same resamples of problems."""
    groups = bootstrap.number(problem_groups(records))
    ours, theirs = tasks_of(first), tasks_of(second)
    differences = {}
    for task in (task for task in ours if set(ours[task]) == set(theirs.get(task, ()))):
        both = [Scored(task, ours[task], records, results) for results in (first, second)]
        pair = np.stack([scored.fairly(scored.matrices(groups)) for scored in both], axis=1)
        if pair.any():
            f1 = metrics.macro_f1(np.concatenate([pair.sum(axis=0, keepdims=True), bootstrap.resample(pair)]))
            differences[task] = f1[:, 0] - f1[:, 1]
    if not differences:
        raise TutorlensError("the two graders share no labelled task, so they can't be compared.")
    if all(task in differences for task in CORE):
        differences["core"] = np.mean([differences[task] for task in CORE], axis=0)
    return {name: _difference(values[0], values[1:]) for name, values in differences.items()}


def _difference(observed: float, draws: Array) -> Figures:
    tail = (min((draws <= 0).sum(), (draws >= 0).sum()) + 1) / (len(draws) + 1)
    return {"difference": float(observed), "interval": bootstrap.interval(draws), "p_value": min(1.0, 2 * float(tail))}
