"""Fit the classifiers of the graded tasks."""

import random
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.records import Record
from tutorlens.core.tasks import CORE, DIMENSIONS, NO, TEACHING, THREE_WAY, TONE, YES, Tasks
from tutorlens.graders.two_stage import gaming, network
from tutorlens.graders.two_stage.classifier import Classifier
from tutorlens.graders.two_stage.examples import Design, Example, Learner
from tutorlens.graders.two_stage.focus import WARMTH_SIGNALS
from tutorlens.graders.two_stage.settings import Settings
from tutorlens.maths.sentences import sentences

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


def _resized(examples: Sequence[Example], weight: float) -> Iterator[Example]:
    """Good replies that say more, with sentences of another good reply and talk that fits any turn, or less."""
    good = [example for example in examples if _is_good(example.record)]
    same_turn: dict[object, list[Example]] = {}
    for example in good:
        same_turn.setdefault(example.record.dialogue, []).append(example)
    talk = gaming.borrowed_sentences(generic=True)
    for example in good:
        rng = gaming.own_random(example.record, "resize")
        added = rng.sample(talk, rng.randint(1, 2))
        other = rng.choice(same_turn[example.record.dialogue]) if example.is_added else example
        if other is not example:
            added += [sentence.text for sentence in sentences(other.record.reply)[1:]]
        parts = [sentence.text for sentence in sentences(example.record.reply)]
        for sentence in added:
            parts.insert(rng.randint(0, len(parts)), sentence)
        labels = {
            task: label for task, label in example.record.labels.items() if task in (*CORE, TEACHING, "coherence")
        }
        yield Example(replace(example.record, reply=" ".join(parts), labels=labels), example.problem, weight)
        if example.is_added and (brief := _briefly(example.record.reply)):
            yield Example(replace(example.record, reply=brief, labels=labels), example.problem, weight)


def _briefly(reply: str) -> str:
    """The last question, and the sentence that leads up to it."""
    parts = [sentence.text for sentence in sentences(reply)]
    asks = [position for position, text in enumerate(parts) if "?" in text]
    return " ".join(parts[asks[-1] - 1 : asks[-1] + 1]) if asks and asks[-1] > 1 else ""


def _is_good(record: Record) -> bool:
    return record.labels.get(TEACHING) == YES or all(record.labels.get(task) == YES for task in CORE)


def _with_copies(recipe: Settings, labelled: Sequence[Example]) -> list[Example]:
    rng = random.Random(recipe.seed)
    made = list(labelled)
    if recipe.harden:
        for example in labelled:
            if gaming.is_weak(example.record):
                made.append(Example(gaming.gamed(example.record), example.problem, recipe.harden))
    if recipe.resize:
        made += _resized(labelled, recipe.resize)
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
