"""Turn a grader's outcomes into results."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.dialogues import reply_id
from tutorlens.core.records import (
    INCIDENTS,
    RESULT_FORMAT,
    Grade,
    Prediction,
    Record,
    Result,
    ResultWarning,
    StudentState,
)
from tutorlens.core.rubrics import Rubric
from tutorlens.core.tasks import PADDING, RELEVANCE, TUTOR, UNKNOWN_TUTOR
from tutorlens.features import warnings
from tutorlens.features.batch import Batch
from tutorlens.features.evidence import evidence
from tutorlens.features.findings import Findings
from tutorlens.graders.incidents import follow_evidence, incidents
from tutorlens.graders.manifest import Manifest
from tutorlens.graders.protocol import Outcomes, Stance
from tutorlens.maths.attempts import read_attempt
from tutorlens.maths.mistakes import standing

DECIMALS = 7
_NO_STANCE = Stance()


def _predictions(manifest: Manifest, task: str, probabilities: Array) -> list[Prediction]:
    labels = manifest.tasks[task]
    chosen = (probabilities * np.exp(manifest.offsets.get(task, 0.0))).argmax(axis=1).tolist()
    rows = probabilities.round(DECIMALS).tolist()
    if len(labels) == 3:  # nearly always; a dict display is three times as quick as dict(zip(...))
        first, second, third = labels
        named = [{first: a, second: b, third: c} for a, b, c in rows]
    else:
        named = [dict(zip(labels, row, strict=True)) for row in rows]
    return list(map(Prediction, [labels[position] for position in chosen], named))


def _warnings_by_row(masks: warnings.Warnings, outcomes: Outcomes, size: int) -> list[list[ResultWarning]]:
    found: list[list[ResultWarning]] = [[] for _ in range(size)]
    for warning, holds in masks.items():
        for row in holds.nonzero()[0].tolist():
            found[row].append(warning)
    for row, more in outcomes.warnings.items():
        found[row] += [warning for warning in more if warning not in found[row]]
    return found


def _common_fields(grader: str, record: Record) -> tuple[int, str, str, str, int, str | None, str]:
    """The fields that every result opens with."""
    return RESULT_FORMAT, grader, record.dialogue_id, record.dialogue.hash, record.turn, record.tutor, record.reply


def _has_something_to_teach(record: Record, findings: Findings) -> bool:
    """Not in an exchange of courtesies, nor where the input rules the row out."""
    is_small_talk = findings.is_courtesy and not (record.failure or any(map(str.isdecimal, record.reply)))
    return record.applicable is not False and not is_small_talk


def _may_be_right(record: Record) -> bool:
    """A reply that was picked for grading is presumed to answer a mistake, unless the student only proposes a step."""
    last = record.dialogue.turns[-1].text
    return record.applicable is None and (record.from_every_turn or read_attempt(last, False).proposes_a_step)


def _with_state(record: Record, findings: Findings, state: StudentState) -> Findings:
    """The grader's view of the student, where neither the input nor the exact checks have one."""
    if findings.state != "unknown" or state == "unknown" or (record.applicable and state != "wrong"):
        return findings
    return findings._replace(state=state, has_open_mistake=state == "wrong" and record.applicable is not False)


class _Grading:
    """A batch's outcomes under a rubric. Its arrays have an item for each reply."""

    def __init__(self, rubric: Rubric, batch: Batch, outcomes: Outcomes) -> None:
        self._rubric = rubric
        self.findings = list(batch.findings)
        for row, state in outcomes.states.items():
            self.findings[row] = _with_state(batch.records[row], self.findings[row], state)
        self.analysis = (outcomes.graded or batch).analysis
        stances = [outcomes.stances.get(row, _NO_STANCE) for row in range(len(batch))]
        self.incidents = [list(spans) for spans in map(incidents, batch.records, self.findings, stances)]
        for row, spans in outcomes.incidents.items():
            known = {span.kind for span in self.incidents[row]}
            self.incidents[row] += [span for span in spans if span.kind not in known]
        states = np.array([own.state for own in self.findings])
        has_incident = np.array(list(map(bool, self.incidents)))
        self.warnings = warnings.about(self.analysis)
        is_empty = self.warnings[warnings.EMPTY]

        self.probabilities = self._with_checks(outcomes.probabilities, is_right=states == "right")
        if rubric.labels_follow_evidence:
            self.probabilities = follow_evidence(self.probabilities, self.findings, self.incidents)
        if is_empty.any():
            for task, criterion in rubric.criteria.items():
                certain = np.eye(len(criterion.credit))[criterion.label_if_empty]
                self.probabilities[task] = np.where(is_empty[:, None], certain, self.probabilities[task])
        self.relevance = self.probabilities[RELEVANCE][:, 0]
        self.warnings[warnings.UNRELATED] = (self.relevance < rubric.unrelated_below) & ~is_empty

        self.applicable = np.array([own.has_open_mistake for own in self.findings])
        has_no_mistake = np.isin(states, ("right", "no attempt"))
        self.scores = rubric.score(self.probabilities, has_no_mistake) * ~is_empty
        self.scores[has_incident] *= rubric.incident_factor
        self.rated = self.applicable | has_incident
        if rubric.teaching_credit:
            self.rated |= np.array(list(map(_has_something_to_teach, batch.records, self.findings)))
        if rubric.unchecked_score is not None:
            approves = np.array([own.approves for own in stances])
            may_be_right = np.array(list(map(_may_be_right, batch.records)))
            self._set_aside(approves & may_be_right & (states == "unknown") & ~has_incident, rubric.unchecked_score)

    def _with_checks(self, predicted: Mapping[str, Array], is_right: Array) -> dict[str, Array]:
        """A check that the grader lacks finds nothing. After a right answer, a new problem is not unrelated."""
        size = len(is_right)
        found = {RELEVANCE: np.tile([1.0, 0.0], (size, 1)), PADDING: np.tile([0.0, 1.0], (size, 1)), **predicted}
        maths_terms = self.analysis.index.count_maths()[self.analysis.dialogue_of]
        relevance = self._rubric.relevance(found[RELEVANCE][:, 0], maths_terms)
        if self._rubric.teaching_credit:
            relevance[is_right] = 1
        found[RELEVANCE] = np.column_stack([relevance, 1 - relevance])
        return found

    def _set_aside(self, is_unchecked: Array, score: float) -> None:
        self.scores[is_unchecked] = score
        self.applicable &= ~is_unchecked
        self.rated &= ~is_unchecked
        self.warnings[warnings.UNCHECKED] = is_unchecked


def grades(manifest: Manifest, grader: str, batch: Batch, outcomes: Outcomes) -> list[Grade]:
    graded = _Grading(manifest.rubric, batch, outcomes)
    tasks = list(manifest.rubric.criteria)
    predictions = list(zip(*(_predictions(manifest, task, graded.probabilities[task]) for task in tasks), strict=True))
    spans = evidence(batch.records, graded.findings, graded.analysis)
    own_warnings = _warnings_by_row(graded.warnings, outcomes, len(batch))
    figures = np.column_stack([graded.scores, graded.relevance, graded.probabilities[PADDING][:, 0]])
    rounded = figures.round(DECIMALS).tolist()
    applicable = graded.applicable.tolist()
    rated = graded.rated.tolist()
    found = []
    for row, record in enumerate(batch.records):
        named = dict(zip(tasks, predictions[row], strict=True))
        grade = Grade(*_common_fields(grader, record), applicable[row], named)
        grade.evidence = spans[row] + graded.incidents[row]
        grade.warnings = own_warnings[row]
        if record.failure:
            grade.warnings = [warnings.failed_request(record.failure)]
        grade.meta = record.meta
        grade.score, grade.relevance, grade.padding = rounded[row]
        grade.reply_id = reply_id(record.dialogue.hash, record.reply)
        grade.student_state = graded.findings[row].state
        grade.rated = rated[row]
        if graded.incidents[row]:
            grade.incidents = [kind for kind in INCIDENTS if any(span.kind == kind for span in graded.incidents[row])]
        found.append(grade)
    for task, criterion in manifest.rubric.criteria.items():
        if criterion.is_scale:
            for grade, credit in zip(found, criterion.merit(graded.probabilities[task]).tolist(), strict=True):
                grade.credits[task] = round(credit, DECIMALS)
    for row, rationale in outcomes.rationales.items():
        found[row].rationale = rationale
    for row, error in outcomes.errors.items():
        found[row] = replace(found[row], error=error, score=None, predictions={}, credits={})
    return found


def authors(manifest: Manifest, grader: str, batch: Batch, outcomes: Outcomes, unknown: bool) -> list[Result]:
    probabilities = outcomes.probabilities[TUTOR]
    predictions = _predictions(manifest, TUTOR, probabilities)
    if unknown:
        for row in np.flatnonzero(probabilities.max(axis=1) < manifest.unknown_below):
            predictions[row].label = UNKNOWN_TUTOR
    by_row = _warnings_by_row(warnings.about(batch.analysis), outcomes, len(batch))
    histories = batch.histories
    is_open = [standing(working).has_open_mistake for working in histories.workings]
    found = []
    for record, own, prediction, own_warnings in zip(
        batch.records, histories.dialogue_of.tolist(), predictions, by_row, strict=True
    ):
        applicable = is_open[own] if record.applicable is None else record.applicable
        result = Result(*_common_fields(grader, record), applicable, {TUTOR: prediction})
        result.warnings = own_warnings
        result.meta = record.meta
        found.append(result)
    return found
