"""Turn a grader's outcomes into results."""

from collections.abc import Iterator

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.records import RESULT_FORMAT, Grade, Prediction, Result, ResultWarning
from tutorlens.core.tasks import PADDING, RELEVANCE, TUTOR, UNKNOWN_TUTOR
from tutorlens.features import warnings
from tutorlens.features.batch import Batch
from tutorlens.features.evidence import evidence
from tutorlens.graders.manifest import Manifest
from tutorlens.graders.protocol import Outcomes
from tutorlens.maths.mistakes import has_open_mistake

DECIMALS = 7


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


def _common_fields(grader: str, batch: Batch) -> Iterator[tuple[int, str, str, str, int, str | None, str, bool]]:
    """The fields that every result opens with."""
    analysis = batch.analysis
    is_open = [has_open_mistake(working) for working in analysis.workings]
    for record, own in zip(batch.records, analysis.dialogue_of.tolist(), strict=True):
        dialogue = record.dialogue
        applicable = is_open[own] if record.applicable is None else record.applicable
        turn = len(dialogue.turns) + 1
        yield RESULT_FORMAT, grader, record.dialogue_id, dialogue.hash, turn, record.tutor, record.reply, applicable


def _settled(manifest: Manifest, batch: Batch, outcomes: Outcomes, is_empty: Array) -> dict[str, Array]:
    """The probabilities after the rubric's rules for an empty reply and for relevance."""
    rubric = manifest.rubric
    size = len(batch)
    found = {RELEVANCE: np.tile([1.0, 0.0], (size, 1)), PADDING: np.tile([0.0, 1.0], (size, 1))}
    found |= outcomes.probabilities
    maths_terms = batch.analysis.index.count_maths()[batch.analysis.dialogue_of]
    relevance = rubric.relevance(found[RELEVANCE][:, 0], maths_terms)
    found[RELEVANCE] = np.column_stack([relevance, 1 - relevance])
    if is_empty.any():
        for task, criterion in rubric.criteria.items():
            certain = np.eye(len(criterion.credit))[criterion.label_if_empty]
            found[task] = np.where(is_empty[:, None], certain, found[task])
    return found


def grades(manifest: Manifest, grader: str, batch: Batch, outcomes: Outcomes) -> list[Grade]:
    masks = warnings.about(batch.analysis)
    is_empty = masks[warnings.EMPTY]
    probabilities = _settled(manifest, batch, outcomes, is_empty)
    relevance = probabilities[RELEVANCE][:, 0]
    masks[warnings.UNRELATED] = (relevance < manifest.rubric.unrelated_below) & ~is_empty
    scores = manifest.rubric.score(probabilities) * ~is_empty
    tasks = list(manifest.rubric.criteria)
    by_task = [_predictions(manifest, task, probabilities[task]) for task in tasks]
    rows = zip(
        _common_fields(grader, batch),
        zip(*by_task, strict=True),
        evidence(batch.analysis),
        _warnings_by_row(masks, outcomes, len(batch)),
        batch.records,
        np.column_stack([scores, relevance, probabilities[PADDING][:, 0]]).round(DECIMALS).tolist(),
        strict=True,
    )
    found = []
    for common, predictions, spans, own_warnings, record, (score, relevant, padded) in rows:
        named = dict(zip(tasks, predictions, strict=True))
        found.append(
            Grade(*common, named, spans, own_warnings, record.meta, score=score, relevance=relevant, padding=padded)
        )
    for row, error in outcomes.errors.items():
        found[row].error = error
        found[row].score = None
        found[row].predictions = {}
    return found


def authors(manifest: Manifest, grader: str, batch: Batch, outcomes: Outcomes, unknown: bool) -> list[Result]:
    probabilities = outcomes.probabilities[TUTOR]
    predictions = _predictions(manifest, TUTOR, probabilities)
    if unknown:
        for row in np.flatnonzero(probabilities.max(axis=1) < manifest.unknown_below):
            predictions[row].label = UNKNOWN_TUTOR
    by_row = _warnings_by_row(warnings.about(batch.analysis), outcomes, len(batch))
    rows = zip(_common_fields(grader, batch), predictions, by_row, batch.records, strict=True)
    return [
        Result(*common, {TUTOR: prediction}, [], own_warnings, record.meta)
        for common, prediction, own_warnings, record in rows
    ]
