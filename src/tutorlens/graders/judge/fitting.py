"""Calibrate a judge: fit its ratings, beside the offline signals, to the labels."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from tutorlens.core.arrays import Array, softmax, task_columns
from tutorlens.core.errors import NoAnswerError, TutorlensError
from tutorlens.core.labels import for_scoring
from tutorlens.core.progress import log
from tutorlens.core.records import Record
from tutorlens.core.tasks import Tasks
from tutorlens.features.batch import Batch
from tutorlens.fitting.calibration import tune_offset
from tutorlens.fitting.labels import positions
from tutorlens.graders.judge import stacking
from tutorlens.graders.judge.grader import Judge, asked
from tutorlens.graders.judge.prompt import Prompt
from tutorlens.graders.judge.settings import Settings
from tutorlens.graders.protocol import Fitted

_BIAS_PENALTY = 0.5


def _judge(recipe: Settings) -> Judge:
    return Judge(recipe.judge.model.strip(), Prompt.for_tasks(asked(recipe.tasks)))


def check(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> None:
    """A judge has no demands of its own on the data."""


def prepare(records: Sequence[Record], recipe: Settings, max_calls: int | None) -> Sequence[Record]:
    """Ask for every answer once. Fitting and cross-validation then read the cache."""
    judge = _judge(recipe)
    judge.calls.limit(max_calls, None)
    with judge.announced(records):
        found = judge.ask(records)
    failures = [(record, own) for record, own in zip(records, found, strict=True) if isinstance(own, NoAnswerError)]
    if not failures:
        return records
    first = f"first {failures[0][0].origin}: {failures[0][1]}"
    if 2 * len(failures) > len(records):
        raise TutorlensError(f"the judge answered for under half of the replies; {first}.")
    log.warning(
        "%d of the replies have no answer, and are left out of the model and its figures; %s.", len(failures), first
    )
    return [record for record, own in zip(records, found, strict=True) if not isinstance(own, NoAnswerError)]


def _logistic(inputs: Array, labels: Array, start: Array, penalties: Array) -> Array:
    """Weights that are pulled towards `start`, each row as hard as its penalty says."""
    truth = np.eye(start.shape[1])[labels]

    def loss(flat: Array) -> tuple[float, Array]:
        away = flat.reshape(start.shape)
        probabilities = softmax(inputs @ (start + away))
        pull = penalties[:, None] * away
        value = -np.log(probabilities[truth > 0] + 1e-12).sum() + (pull * away).sum() / 2
        return value, (inputs.T @ (probabilities - truth) + pull).ravel()

    best = minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B").x
    return np.asarray(start + best.reshape(start.shape))


def fit(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> Fitted:
    """With few labels it stays near the judge's own ratings."""
    judge = _judge(recipe)
    judge.calls.limit(0, None)
    ratings = judge.ratings(judge.ask(records))
    inputs = stacking.inputs(ratings, Batch(records))
    rating_columns = task_columns(judge.prompt.labels)
    is_signal = np.arange(inputs.shape[1]) >= sum(map(len, judge.prompt.labels.values()))
    centre = inputs.mean(axis=0) * is_signal
    spread = np.where(is_signal, inputs.std(axis=0), 1)
    spread[spread < 1e-6] = np.inf  # an input that never varied says nothing
    design = np.column_stack([(inputs - centre) / spread, np.ones(len(inputs))])
    penalties = np.r_[np.where(is_signal, recipe.judge.signals_penalty, recipe.judge.ratings_penalty), _BIAS_PENALTY]

    judge.stacker = stacking.Stacker({})
    fitted = Fitted(judge)
    for task, labels in positions(for_scoring(records), tasks).items():
        known = labels >= 0
        start = np.zeros((design.shape[1], len(tasks[task])))
        start[rating_columns[task]] = np.eye(len(tasks[task]))
        weights = _logistic(design[known], labels[known], start, penalties)
        if known.any():
            fitted.offsets[task] = tune_offset(softmax(design[known] @ weights), labels[known]).round(6).tolist()
        slopes = weights[:-1] / spread[:, None]
        judge.stacker.weights[task] = np.vstack([slopes, weights[-1] - centre @ slopes])
    return fitted
