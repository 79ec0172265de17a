"""Set results beside the labels of their records."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError, brief, listing, unknown
from tutorlens.core.records import Grade, Record, Result, label_of
from tutorlens.core.tasks import NO, REVEALED, REVEALING, THREE_WAY, TUTOR, UNKNOWN_TUTOR, YES, Tasks
from tutorlens.stats import metrics


def with_labels(records: Iterable[Record], tasks: Tasks) -> list[Record]:
    """The records that have a label for any of the tasks. A tutor's name counts if it is one of the task's."""
    found = [r for r in records if r.tutor in tasks.get(TUTOR, ()) or not r.labels.keys().isdisjoint(tasks)]
    if not found:
        raise TutorlensError(
            f"the data has no labels for the model's tasks. Add a column named after one: {listing(tasks)}."
        )
    return found


def tasks_of(results: Iterable[Result]) -> dict[str, tuple[str, ...]]:
    """The tasks and labels of results, which must all have the same."""
    shapes = set()
    for result in results:
        if isinstance(result, Grade) and result.error:
            raise TutorlensError(f"a reply in {brief(result.dialogue_id)} has no grade ({result.error}). Run it again.")
        shapes.add(tuple((task, tuple(own.probabilities)) for task, own in result.predictions.items()))
    if len({frozenset((task, frozenset(labels)) for task, labels in shape) for shape in shapes}) != 1:
        raise TutorlensError("the results don't all have the same tasks and labels. Give one grader's results.")
    return dict(min(shapes))


def _text_of(key: tuple[str, str, str | None, str]) -> tuple[str, str]:
    return key[1], key[3]


def join(records: Sequence[Record], saved: Iterable[tuple[str, Result]], name: str) -> tuple[list[Result], int]:
    """Each record's result, and how many results belong to no record. Where ids or tutors differ, the text decides."""
    waiting: dict[object, deque[int]] = {}
    for index, record in enumerate(records):
        waiting.setdefault(record.key, deque()).append(index)
    found: dict[int, Result] = {}
    spare: dict[object, deque[Result]] = {}
    for origin, result in saved:
        if result.key not in waiting:
            spare.setdefault(_text_of(result.key), deque()).append(result)
        elif waiting[result.key]:
            found[waiting[result.key].popleft()] = result
        else:
            raise TutorlensError(f"{origin}: is a second prediction for the same reply. Remove one.")
    for index, record in enumerate(records):
        if index not in found and (same_text := spare.get(_text_of(record.key))):
            found[index] = same_text.popleft()
    if missing := [record for index, record in enumerate(records) if index not in found]:
        raise TutorlensError(
            f"{name}: has no prediction for {len(missing)} of the replies, first {missing[0].origin} "
            f"(dialogue {brief(missing[0].dialogue_id)}, tutor {brief(missing[0].tutor)}). Predict for the same file."
        )
    return [found[index] for index in range(len(records))], sum(map(len, spare.values()))


class LabelledTask:
    """One task's labelled rows and their predictions, as arrays."""

    def __init__(self, task: str, labels: Sequence[str], records: Sequence[Record], results: Sequence[Result]) -> None:
        index = {label: position for position, label in enumerate(labels)}
        valid = index | {REVEALED: 1} if task == REVEALING else index
        given = {row: label for row, record in enumerate(records) if (label := label_of(record, task)) in valid}
        self.labels = list(labels)
        self.rows = np.array(list(given), np.int64)
        self.truth = np.array([valid[label] for label in given.values()], np.int64)
        table = []
        predicted = []
        for row in given:
            prediction = results[row].predictions[task]
            if prediction.label not in (*labels, UNKNOWN_TUTOR):
                fault = unknown("label", prediction.label, labels)
                raise TutorlensError(f"the result for {records[row].origin}: {fault}")
            table.append([prediction.probabilities[label] for label in labels])
            predicted.append(index.get(prediction.label, int(np.argmax(table[-1]))))
        self.probabilities: Array = np.array(table).reshape(-1, len(labels))
        self.predicted = np.array(predicted, np.int64)
        if task == REVEALING and REVEALED in given.values():
            self._merge_revealing()

    def _merge_revealing(self) -> None:
        """A plain yes doesn't say whether the answer was right."""
        self.labels = [NO, YES]
        self.truth = np.minimum(self.truth, 1)
        self.predicted = np.minimum(self.predicted, 1)
        self.probabilities = np.column_stack([self.probabilities[:, 0], 1 - self.probabilities[:, 0]])

    @property
    def is_plain(self) -> bool:
        """Whether a three-way task was labelled with yes and no alone."""
        return tuple(self.labels) == THREE_WAY and not (self.truth == 1).any()

    @property
    def desired(self) -> Array:
        """The probability of the desired label. Against plain labels it takes in "To some extent", as F1 does."""
        return np.asarray(self.probabilities[:, : 2 if self.is_plain else 1].sum(axis=1))

    @property
    def has_probabilities(self) -> bool:
        return not np.isin(self.probabilities, (0, 1)).all()

    def fairly(self, matrices: Array) -> Array:
        """Against plain labels, only the lenient view is fair."""
        return metrics.merge_first_two(matrices) if self.is_plain else matrices

    def matrices(self, groups: Array) -> Array:
        """A confusion matrix for each group, including groups with no labelled row."""
        size = len(self.labels)
        cells = groups[self.rows] * size * size + self.truth * size + self.predicted
        return np.bincount(cells, minlength=(groups.max() + 1) * size * size).reshape(-1, size, size)
