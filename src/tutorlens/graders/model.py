"""A model: a grader and its manifest, from records to results."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tutorlens.core import dialogues, histories, limits, parts
from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.records import Grade, Prediction, Record, Result
from tutorlens.core.tasks import TUTOR, graded_tasks
from tutorlens.core.values import plain
from tutorlens.core.visible import composed, without_reasoning
from tutorlens.features.batch import Batch
from tutorlens.graders import assignment, results
from tutorlens.graders.batching import batches
from tutorlens.graders.manifest import Manifest
from tutorlens.graders.protocol import Execution, Grader, Outcomes, Remote


class Model:
    """Grades replies and names their authors. Get one from `tutorlens.load`."""

    def __init__(self, manifest: Manifest, predictor: Grader) -> None:
        self.manifest = manifest
        self.predictor = predictor
        #: The id of its results: its name, and a hash of all that decides them.
        self.grader = manifest.grader
        #: The tasks that `grade` predicts, each with its labels, the desired one first.
        self.tasks = graded_tasks(manifest.tasks)
        #: The authors that `identify` chooses from.
        self.tutors = tuple(manifest.tasks.get(TUTOR, ()))

    @property
    def has_encoder(self) -> bool:
        """Whether it runs a pretrained encoder."""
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
        return (result for batch in self.batches(records) for result in self._grade(Batch(batch)))

    def batches(self, records: Iterable[Record]) -> Iterator[list[Record]]:
        """A judge is kept busy with the next batch while one is scored."""
        judge = self.predictor
        if judge.execution is Execution.REQUESTS and isinstance(judge, Remote):
            return judge.calls.ahead(batches(records), lambda batch: map(judge.request, batch))
        return batches(records)

    def grade_one(
        self,
        history: str | Sequence[dict[str, Any]],
        reply: str,
        *,
        reference: str | None = None,
        problem: str | None = None,
    ) -> Grade:
        """`history` is "Tutor: ...\\nStudent: ..." or a list of chat messages."""
        opening, solution = (None if value is None else str(value) for value in plain([problem, reference]))
        dialogue = histories.from_history(plain(history), opening)
        text = dialogues.check_length(parts.content_text(plain(reply)), "reply", limits.REPLY_CHARS)
        record = Record(dialogue.hash, dialogue, composed(without_reasoning(text)))
        record.reference = dialogues.as_reference(solution)
        return self.grade([record])[0]

    def identify(self, records: Iterable[Record], *, distinct: bool = False, unknown: bool = True) -> list[Result]:
        """Who wrote each reply?

        With `distinct`, the replies to one turn get different tutors. Otherwise, unless `unknown` is off, a reply
        unlike any known tutor's is labelled "unknown".
        """
        if not distinct:
            return list(self.iter_identify(records, unknown=unknown))
        rows = list(records)
        found = list(self.iter_identify(rows, unknown=False))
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
            self._assign([found[index] for index in sorted(group, key=lambda index: rows[index].reply)])
        return found

    def iter_identify(self, records: Iterable[Record], *, unknown: bool = True) -> Iterator[Result]:
        """As `identify` without `distinct`, in flat memory."""
        if not self.tutors:
            raise TutorlensError(f"the model {self.manifest.name} was not trained to identify tutors. Use `grade`.")
        return (result for batch in batches(records) for result in self._identify(Batch(batch), unknown))

    def _outcomes(self, batch: Batch, tasks: Sequence[str]) -> Outcomes:
        return self.predictor.predict(batch, tasks).calibrated(self.manifest.calibration)

    def _grade(self, batch: Batch) -> list[Grade]:
        outcomes = self._outcomes(batch, [*self.tasks, *self.manifest.rubric.penalties])
        return results.grades(self.manifest, self.grader, batch, outcomes)

    def _identify(self, batch: Batch, unknown: bool) -> list[Result]:
        outcomes = self._outcomes(batch, [TUTOR])
        if outcomes.errors:
            row, error = min(outcomes.errors.items())
            raise TutorlensError(f"{batch.records[row].origin}: no author could be named: {error}")
        return results.authors(self.manifest, self.grader, batch, outcomes, unknown)

    def _assign(self, group: list[Result]) -> None:
        alone = np.array([list(result.predictions[TUTOR].probabilities.values()) for result in group])
        chosen, constrained = assignment.assign(alone, self.manifest.tutor_odds)
        for result, best, row in zip(group, chosen, constrained.round(results.DECIMALS).tolist(), strict=True):
            result.predictions[TUTOR] = Prediction(self.tutors[best], dict(zip(self.tutors, row, strict=True)))
