"""A model: from records to results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from tutorlens import dialogues, limits
from tutorlens.errors import TutorlensError, brief
from tutorlens.maths.evidence import evidence
from tutorlens.maths.mistakes import has_open_mistake
from tutorlens.models import assignment, cautions
from tutorlens.models.batch import Batch, Predictor
from tutorlens.models.manifest import Manifest
from tutorlens.models.ngrams import Array
from tutorlens.models.score import score
from tutorlens.models.stack import PROBABILITY_FLOOR, softmax
from tutorlens.models.stacked import PADDING, RELEVANCE
from tutorlens.records import RESULT_FORMAT, Caution, Grade, Prediction, Record, Result
from tutorlens.tasks import REVEALING, TONE, TUTOR, UNKNOWN_TUTOR

_BATCH_REPLIES = 512
_BATCH_CHARS = 1_000_000
_DECIMALS = 7
_UNRELATED_BELOW = 0.15
_TERMS_OF_A_PROBLEM = 3  # as in 7 x 8 = 54
# An empty reply takes each task's last label, except that it neither reveals nor offends.
_EMPTY_LABEL = {REVEALING: 0, TONE: 1}


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        if not isinstance(record, Record):
            raise TutorlensError(f"{brief(record)} is not a record. Pass files or dicts through tutorlens.read().")
        size += len(record.reply)
        if not batch or record.dialogue is not batch[-1].dialogue:
            size += sum([len(text) for _, text in record.dialogue.turns])
        batch.append(record)
        if len(batch) == _BATCH_REPLIES or size > _BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Model:
    """Grades replies and names their authors. Get one from `tutorlens.load`."""

    def __init__(self, manifest: Manifest, predictor: Predictor) -> None:
        self.manifest, self.predictor = manifest, predictor
        #: The model's name and checksum.
        self.grader = manifest.grader
        #: The tasks that `grade` predicts, each with its labels, the desired one first.
        self.tasks = {task: tuple(labels) for task, labels in manifest.tasks.items() if task != TUTOR}
        #: The authors that `identify` chooses from.
        self.tutors = tuple(manifest.tasks.get(TUTOR, ()))

    @property
    def has_encoder(self) -> bool:
        return self.manifest.predictor.get("encoder") is not None

    def __repr__(self) -> str:
        return f"<tutorlens.Model {self.grader}>"

    def grade(self, records: Iterable[Record]) -> list[Grade]:
        """One result for each record, in order."""
        return list(self.iter_grade(records))

    def iter_grade(self, records: Iterable[Record]) -> Iterator[Grade]:
        """As `grade`, in flat memory."""
        if not self.tasks:
            raise TutorlensError(f"the model {self.manifest.name} only identifies tutors. Use `identify`.")
        return (result for batch in batches(records) for result in self._grade(Batch(batch)))

    def grade_one(
        self,
        history: str | Sequence[dict[str, Any]],
        reply: str,
        *,
        reference: str | None = None,
        problem: str | None = None,
    ) -> Grade:
        """`history` is "Tutor: ...\\nStudent: ..." or a list of chat messages."""
        dialogue = dialogues.from_history(list(history) if isinstance(history, tuple) else history, problem)
        text = dialogues.check_length(dialogues.content_text(reply), "reply", limits.REPLY_CHARS)
        solution = dialogues.as_reference(None if reference is None else str(reference))
        return self.grade([Record(dialogue.hash, dialogue, dialogues.without_reasoning(text), None, solution)])[0]

    def identify(self, records: Iterable[Record], *, distinct: bool = False, unknown: bool = True) -> list[Result]:
        """Who wrote each reply?

        With `distinct`, the replies to one turn get different tutors. Otherwise, unless `unknown` is off, a reply
        unlike any known tutor's is labelled "unknown".
        """
        if not distinct:
            return list(self.iter_identify(records, unknown=unknown))
        rows = list(records)
        results = list(self.iter_identify(rows, unknown=False))
        groups: dict[object, list[int]] = {}
        for index, record in enumerate(rows):
            groups.setdefault(record.group, []).append(index)
        for group in groups.values():
            if len(group) > len(self.tutors):
                raise TutorlensError(
                    f"{rows[group[0]].origin}: dialogue {brief(rows[group[0]].dialogue_id)} has {len(group)} replies, "
                    f"but the model knows {len(self.tutors)} tutors. Leave out --distinct, or split the dialogue."
                )
            # Sorted, so that ties don't depend on the order of the rows.
            self._assign([results[index] for index in sorted(group, key=lambda index: rows[index].reply)])
        return results

    def iter_identify(self, records: Iterable[Record], *, unknown: bool = True) -> Iterator[Result]:
        """As `identify` without `distinct`, in flat memory."""
        if not self.tutors:
            raise TutorlensError(f"the model {self.manifest.name} was not trained to identify tutors. Use `grade`.")
        return (result for batch in batches(records) for result in self._identify(Batch(batch), unknown))

    def _probabilities(self, batch: Batch, tasks: Sequence[str]) -> dict[str, Array]:
        found = self.predictor.predict(batch, tasks)
        for task in self.manifest.calibration.keys() & tasks:
            scale, *bias = self.manifest.calibration[task]
            found[task] = softmax(scale * np.log(found[task] + PROBABILITY_FLOOR) + bias)
        return found

    def _grade(self, batch: Batch) -> list[Grade]:
        probabilities = self._probabilities(batch, (*self.tasks, RELEVANCE, PADDING))
        relevance = probabilities[RELEVANCE][:, 0] if RELEVANCE in probabilities else np.ones(len(batch.records))
        # A history that hardly states its problem, as when that is on a whiteboard, can't show a reply to be unrelated.
        stated = np.minimum(batch.reading.steps.maths_terms / _TERMS_OF_A_PROBLEM, 1)[batch.reading.dialogue_of]
        relevance = 1 - stated * (1 - relevance)
        padding = probabilities[PADDING][:, 0] if PADDING in probabilities else np.zeros(len(batch.records))
        doubts = cautions.about(batch.reading)
        empty = doubts[cautions.EMPTY]
        doubts[cautions.UNRELATED] = (relevance < _UNRELATED_BELOW) & ~empty
        for task, labels in self.tasks.items() if empty.any() else ():
            probabilities[task][empty] = np.eye(len(labels))[_EMPTY_LABEL.get(task, -1)]
        scores = score(probabilities, self.tasks, relevance, padding) * ~empty
        by_task = [self._predictions(task, probabilities[task]) for task in self.tasks]
        predictions = map(dict, map(zip, repeat(tuple(self.tasks)), zip(*by_task, strict=True)))
        fields = self._fields(batch, predictions, evidence(batch.reading), doubts)
        return list(map(Grade, *fields, *np.round([scores, relevance, padding], _DECIMALS).tolist()))

    def _identify(self, batch: Batch, unknown: bool) -> list[Result]:
        probabilities = self._probabilities(batch, (TUTOR,))[TUTOR]
        predictions = self._predictions(TUTOR, probabilities)
        for index in np.flatnonzero(unknown & (probabilities.max(axis=1) < self.manifest.unknown_below)):
            predictions[index].label = UNKNOWN_TUTOR
        named, none = ({TUTOR: prediction} for prediction in predictions), (list[object]() for _ in predictions)
        return list(map(Result, *self._fields(batch, named, none, cautions.about(batch.reading))))

    def _fields(
        self, batch: Batch, predictions: Iterable[object], spans: Iterable[object], doubts: Mapping[Caution, Array]
    ) -> list[Iterable[Any]]:
        """A column for each field of a result, in order."""
        records, reading = batch.records, batch.reading
        warnings: list[list[Caution]] = [[] for _ in records]
        for caution, holds in doubts.items():
            for row in holds.nonzero()[0].tolist():
                warnings[row].append(caution)
        for row, more in batch.cautions.items():
            warnings[row] += [caution for caution in more if caution not in warnings[row]]
        is_open = np.array(list(map(has_open_mistake, reading.workings)))[reading.dialogue_of].tolist()
        return [
            repeat(RESULT_FORMAT),
            repeat(self.grader),
            [record.dialogue_id for record in records],
            [record.dialogue.hash for record in records],
            [len(record.dialogue.turns) + 1 for record in records],
            [record.tutor for record in records],
            [record.reply for record in records],
            [found if r.applicable is None else r.applicable for r, found in zip(records, is_open, strict=True)],
            predictions,
            spans,
            warnings,
            [record.meta for record in records],
        ]

    def _predictions(self, task: str, probabilities: Array) -> list[Prediction]:
        labels = self.manifest.tasks[task]
        chosen = (probabilities * np.exp(self.manifest.offsets.get(task, 0.0))).argmax(axis=1).tolist()
        rows = probabilities.round(_DECIMALS).tolist()
        if len(labels) == 3:  # nearly always; a dict display is three times as quick as dict(zip(...))
            first, second, third = labels
            named = [{first: a, second: b, third: c} for a, b, c in rows]
        else:
            named = [dict(zip(labels, row, strict=True)) for row in rows]
        return list(map(Prediction, map(labels.__getitem__, chosen), named))

    def _assign(self, group: list[Result]) -> None:
        alone = np.array([list(result.predictions[TUTOR].probabilities.values()) for result in group])
        chosen, constrained = assignment.assign(alone, self.manifest.tutor_odds)
        for result, best, row in zip(group, chosen, constrained.round(_DECIMALS).tolist(), strict=True):
            result.predictions[TUTOR] = Prediction(self.tutors[best], dict(zip(self.tutors, row, strict=True)))
