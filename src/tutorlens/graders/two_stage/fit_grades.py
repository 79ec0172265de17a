"""Fit the classifier of the graded tasks."""

import random
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.tasks import CORE, NO, Tasks
from tutorlens.graders.two_stage import gaming, network
from tutorlens.graders.two_stage.classifier import Classifier
from tutorlens.graders.two_stage.examples import Design, Example, Learner

_EPOCHS = 15
_MOVED_SHARE = 0.4
_REFERENCES_HIDDEN = 0.3
_STATED_PROBLEM_CHARS = 120


def _states_problem(example: Example) -> bool:
    return len(example.record.dialogue.turns[0].text) >= _STATED_PROBLEM_CHARS


def _moved(examples: Sequence[Example], weight: float, rng: random.Random) -> Iterator[Example]:
    """Replies under another stated problem, where they help nobody. Their words aren't at fault: no head sees them."""
    labels = dict.fromkeys((*CORE, "coherence"), NO)
    for example in examples:
        if rng.random() < _MOVED_SHARE:
            other = rng.choice(examples)
            if other.problem != example.problem and _states_problem(example) and _states_problem(other):
                record = replace(other.record, reply=example.record.reply, tutor=None, labels=labels)
                yield Example(record, example.problem, weight, for_heads=False)


def fit_grades(learner: Learner, examples: Sequence[Example], tasks: Tasks) -> tuple[Classifier, dict[str, Array]]:
    recipe = learner.recipe
    rng = random.Random(recipe.seed)
    labelled = [example for example in examples if not example.record.labels.keys().isdisjoint(tasks)]
    made = list(labelled)
    if recipe.harden:
        for example in labelled:
            if gaming.is_weak(example.record):
                made.append(Example(gaming.gamed(example.record), example.problem, recipe.harden))
    if recipe.misplaced:
        made += _moved(labelled, recipe.misplaced, rng)
    # Some lose their reference, so that having none says nothing about a reply.
    made = [example.changed(reference=None) if rng.random() < _REFERENCES_HIDDEN else example for example in made]
    shape = network.Shape(recipe.hidden, _EPOCHS, recipe.decay)
    design = Design(recipe.views, learner.relation_signals, shape, recipe.folds, recipe.tutor_effects)
    return learner.fit(made, tasks, design)
