"""Fit the classifiers of the graded tasks."""

import random
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.tasks import CORE, DIMENSIONS, NO, TEACHING, THREE_WAY, TONE, Tasks
from tutorlens.graders.two_stage import gaming, network
from tutorlens.graders.two_stage.classifier import Classifier
from tutorlens.graders.two_stage.examples import Design, Example, Learner
from tutorlens.graders.two_stage.roles import WARMTH_SIGNALS
from tutorlens.graders.two_stage.settings import Settings

_EPOCHS = 15
_TONE_SHAPE = network.Shape(hidden=12, epochs=6, decay=40)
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


def _with_copies(recipe: Settings, labelled: Sequence[Example]) -> list[Example]:
    rng = random.Random(recipe.seed)
    made = list(labelled)
    if recipe.harden:
        for example in labelled:
            if gaming.is_weak(example.record):
                made.append(Example(gaming.gamed(example.record), example.problem, recipe.harden))
    if recipe.misplaced:
        made += _moved(labelled, recipe.misplaced, rng)
    # Some lose their reference, so that having none says nothing about a reply.
    return [example.changed(reference=None) if rng.random() < _REFERENCES_HIDDEN else example for example in made]


def fit_grades(
    learner: Learner, examples: Sequence[Example], tasks: Tasks
) -> dict[str, tuple[Classifier, dict[str, Array]]]:
    """By name, each with its tasks' label offsets.

    Where warmth is set aside, tone and the user's own tasks get classifiers of their own, since they may turn on it.
    """
    recipe = learner.recipe
    made = _with_copies(recipe, [example for example in examples if not example.record.labels.keys().isdisjoint(tasks)])
    shape = network.Shape(recipe.hidden, _EPOCHS, recipe.decay)
    whole = Design(recipe.views, learner.relation_signals, shape, recipe.folds, recipe.tutor_effects)
    if not learner.roles:
        return {"grades": learner.fit(made, tasks, whole)}
    focused = whole._replace(signals=learner.focused_signals, focused=True)
    batch = learner.batch(made, focused=True)
    teaching = {task: labels for task, labels in tasks.items() if task in DIMENSIONS and task != TONE}
    fitted = {"grades": learner.fit(made, teaching | {TEACHING: THREE_WAY}, focused, batch)}
    if TONE in tasks:
        with_warmth = focused._replace(signals=[*focused.signals, WARMTH_SIGNALS], shape=_TONE_SHAPE)
        fitted["tone"] = learner.fit(made, {TONE: tasks[TONE]}, with_warmth, batch)
    if own := {task: labels for task, labels in tasks.items() if task not in DIMENSIONS}:
        labelled = [example for example in made if not example.record.labels.keys().isdisjoint(own)]
        fitted["own"] = learner.fit(labelled, own, whole)
    return fitted
