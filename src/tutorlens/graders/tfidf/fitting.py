"""Fit the TF-IDF baselines."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Record
from tutorlens.core.tasks import Tasks
from tutorlens.features.batch import Batch
from tutorlens.features.vocabulary import Vocabulary
from tutorlens.fitting import folds
from tutorlens.fitting.augment import augment
from tutorlens.fitting.labels import class_weights, positions
from tutorlens.graders.held_out import calibrated
from tutorlens.graders.protocol import Fitted
from tutorlens.graders.tfidf.conversion import as_arrays
from tutorlens.graders.tfidf.grader import Tfidf, features
from tutorlens.graders.tfidf.settings import Settings
from tutorlens.stats.problems import problem_groups

_LEAST_PROBLEMS_TO_CALIBRATE = 10


def check(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> None:
    """A baseline fits in seconds, so its faults can wait until then."""


def fit(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> Fitted:
    grader = _fit(records, recipe, tasks)
    if len(set(problem_groups(records))) < _LEAST_PROBLEMS_TO_CALIBRATE:
        return Fitted(grader)
    inside, outside = folds.hold_out_a_fifth(records, recipe.seed)
    return calibrated(grader, [(_fit(inside, recipe, tasks), outside)], tasks)


def _fit(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> Tfidf:
    batch = Batch([row.record for row in augment(records, recipe, tasks)])
    views = [*recipe.features, "history"] if recipe.history else recipe.features
    vocabularies = [Vocabulary.fit(view, batch.counts(view)) for view in dict.fromkeys(views)]
    width = sum(len(vocabulary.buckets) for vocabulary in vocabularies)
    if not width:
        raise TutorlensError("no word occurs in two replies, so there is nothing to learn from. Add data.")
    matrix = features(batch, vocabularies).as_scipy(width)
    labelled = positions(batch.records, tasks)
    return Tfidf(vocabularies, {task: _fit_task(matrix, labelled[task], len(tasks[task]), recipe) for task in tasks})


def _fit_task(matrix: Any, labels: Array, size: int, recipe: Settings) -> dict[str, Array]:
    known = labels >= 0
    present, compact = np.unique(labels[known], return_inverse=True)
    if len(present) < 2:
        counts = np.bincount(labels[known], minlength=size)
        return {"weights": np.zeros((matrix.shape[1], size), np.float32), "bias": np.log(counts + 0.5)}
    weights = class_weights(labels, size)[labels[known]] if recipe.class_weights else None
    estimator = make_estimator(recipe).fit(matrix[known], compact, sample_weight=weights)
    return as_arrays(estimator, np.eye(size)[present])


def make_estimator(recipe: Settings) -> Any:
    if recipe.method == "xgboost":
        from xgboost import XGBClassifier

        return XGBClassifier(n_estimators=recipe.trees, random_state=recipe.seed, base_score=0.5)
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

    if recipe.method == "logistic-regression":
        return LogisticRegression(C=recipe.inverse_penalty, max_iter=1000)
    forest = RandomForestClassifier if recipe.method == "random-forest" else ExtraTreesClassifier
    return forest(recipe.trees, random_state=recipe.seed, n_jobs=-1)
