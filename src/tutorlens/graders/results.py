"""Turn a grader's outcomes into results."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.dialogues import reply_id, reply_ids
from tutorlens.core.records import (
    RESULT_FORMAT,
    Dialogue,
    Grade,
    Prediction,
    Record,
    Result,
    ResultWarning,
)
from tutorlens.core.tasks import PADDING, RELEVANCE, TUTOR, UNKNOWN_TUTOR
from tutorlens.features import warnings
from tutorlens.features.batch import Batch
from tutorlens.features.evidence import evidence
from tutorlens.graders.manifest import Manifest
from tutorlens.graders.protocol import Outcomes
from tutorlens.graders.scoring import scored
from tutorlens.rules import INCIDENTS

DECIMALS = 7
_MOST_FOLLOWED = 8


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


def _follows(records: Sequence[Record]) -> list[list[str]]:
    """A chat's earlier turns share its id already, so only its last reply needs these."""
    ids: dict[Dialogue, list[str]] = {}
    for record in records:
        if record.dialogue not in ids and (record.is_whole_chat or not record.from_every_turn):
            ids[record.dialogue] = reply_ids(record.dialogue.turns)[-_MOST_FOLLOWED:]
    return [ids[own.dialogue] if own.is_whole_chat or not own.from_every_turn else [] for own in records]


def grades(manifest: Manifest, grader: str, batch: Batch, outcomes: Outcomes) -> list[Grade]:
    graded = scored(manifest.rubric, batch, outcomes)
    tasks = list(manifest.rubric.criteria)
    predictions = list(zip(*(_predictions(manifest, task, graded.probabilities[task]) for task in tasks), strict=True))
    spans = evidence(batch.records, [exchange.tutor for exchange in graded.exchanges], graded.analysis)
    own_warnings = _warnings_by_row(graded.warnings, outcomes, len(batch))
    figures = np.column_stack(
        [graded.scores, graded.probabilities[RELEVANCE][:, 0], graded.probabilities[PADDING][:, 0]]
    )
    rounded = figures.round(DECIMALS).tolist()
    applicable = graded.applicable.tolist()
    rated = graded.rated.tolist()
    follows = _follows(batch.records)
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
        grade.student_state = graded.exchanges[row].student.state
        grade.rated = rated[row]
        findings = graded.findings[row]
        grade.findings, grade.unchecked, grade.account = findings.found, findings.unchecked, findings.account
        grade.follows = follows[row]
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
    found = []
    for record, exchange, prediction, own_warnings in zip(
        batch.records, batch.exchanges, predictions, by_row, strict=True
    ):
        result = Result(*_common_fields(grader, record), exchange.has_open_mistake, {TUTOR: prediction})
        result.warnings = own_warnings
        result.meta = record.meta
        found.append(result)
    return found
