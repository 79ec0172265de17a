"""Fit the classifier that names a reply's author, and the threshold below which it says "unknown"."""

from collections.abc import Sequence

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.tasks import TUTOR
from tutorlens.features.batch import Batch
from tutorlens.fitting import folds
from tutorlens.graders.two_stage import network
from tutorlens.graders.two_stage.classifier import Classifier
from tutorlens.graders.two_stage.examples import Design, Example, Learner

_HIDDEN = 64
_EPOCHS = 25
_MOST_TUTORS_LEFT_OUT = 9
_THRESHOLD_FOLDS = 5
_QUICK_FOLDS = 3
# Calling a known tutor's reply "unknown" costs this many times what missing a new tutor does.
_REJECTION_COST = 3


def fit_author(
    learner: Learner, examples: Sequence[Example], tutors: Sequence[str], fold_count: int
) -> tuple[Classifier, dict[str, Array]]:
    # The reference is left out: it says nothing about who is writing.
    bare = [example.changed(reference=None) for example in examples if example.record.tutor in tutors]
    shape = network.Shape(_HIDDEN, _EPOCHS, learner.recipe.author_decay)
    design = Design(learner.recipe.author_views, ["writing", "relation"], shape, fold_count)
    return learner.fit(bare, {TUTOR: tutors}, design)


def unknown_threshold(learner: Learner, examples: Sequence[Example], tutors: Sequence[str]) -> float:
    """Leave out each tutor in turn, and see how sure the model is of that tutor's replies and of the others'."""
    named = [example for example in examples if example.trusted and example.record.tutor]
    fold_of = folds.deal([example.problem for example in named], _THRESHOLD_FOLDS, learner.recipe.seed)
    known: list[float] = []
    new: list[float] = []
    for number, left_out in enumerate(tutors[:_MOST_TUTORS_LEFT_OUT]):
        is_held_out = fold_of == number % _THRESHOLD_FOLDS
        training = [named[row] for row in np.flatnonzero(~is_held_out)]
        scored = [named[row].record for row in np.flatnonzero(is_held_out)]
        problems = {example.problem for example in training if example.record.tutor != left_out}
        if scored and len(problems) > 1:
            others = [tutor for tutor in tutors if tutor != left_out]
            classifier = fit_author(learner, training, others, _QUICK_FOLDS)[0]
            confidences = classifier.predict(Batch(scored), learner.encoder)[TUTOR].max(axis=1)
            is_new = np.array([record.tutor == left_out for record in scored])
            new += confidences[is_new].tolist()
            known += confidences[~is_new].tolist()
    if not known or not new:
        return 0.0
    candidates = np.linspace(0, 0.95, 96)
    caught = (np.array(new) < candidates[:, None]).mean(axis=1)
    rejected = (np.array(known) < candidates[:, None]).mean(axis=1)
    return round(float(candidates[(caught - _REJECTION_COST * rejected).argmax()]), 2)
