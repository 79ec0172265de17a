"""Fit the checks: tell sound replies from the same ones under another problem, and any reply from a padded one."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from tutorlens.core.dialogues import from_turns
from tutorlens.core.records import Dialogue, Turn
from tutorlens.core.tasks import CORE, NO, PADDING, RELEVANCE, TEACHING, YES
from tutorlens.graders.two_stage import gaming, network
from tutorlens.graders.two_stage.classifier import Classifier
from tutorlens.graders.two_stage.examples import Design, Example, Learner
from tutorlens.graders.two_stage.focus import Focus

_SHAPE = network.Shape(hidden=24, epochs=6, decay=10)
_VIEWS = {"words": 2.0}
_HISTORIES_CUT = 0.3
_CUT_TURN_CHARS = 60


@lru_cache(maxsize=1024)
def _last_exchange(dialogue: Dialogue) -> Dialogue:
    """What a log holds when the problem is on a whiteboard."""
    turns = dialogue.turns[1:][-2:] or dialogue.turns
    return from_turns(Turn(role, text.rpartition("\n")[2][-_CUT_TURN_CHARS:]) for role, text, _ in turns)


def _copy(example: Example, labels: dict[str, str], **changes: Any) -> Example:
    record = example.changed(reference=None, labels=labels, **changes).record
    return Example(record, example.problem, example.weight, trusted=True, is_added=False)


def _at_home_and_away(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    for example in examples:
        other = rng.choice(examples)
        given = example.record.labels
        is_sound = given.get("coherence") != NO and not all(given.get(task) == NO for task in CORE)
        home = example.record.dialogue
        away = other.record.dialogue
        if rng.random() < _HISTORIES_CUT:  # sharing few words with a short history is no sign of being unrelated
            home = _last_exchange(home)
            away = _last_exchange(away)
        if is_sound and TEACHING not in given and other.problem != example.problem:
            yield _copy(example, {PADDING: NO, RELEVANCE: YES}, dialogue=home)
            yield _copy(example, {RELEVANCE: NO}, dialogue=away)
        else:
            yield _copy(example, {PADDING: NO}, dialogue=home)


def _padded(learner: Learner, examples: Sequence[Example]) -> Iterator[Example]:
    """Where the roles of sentences are known, stock phrases beside real help are set aside, and are no padding."""
    has_substance = [False] * len(examples)
    if learner.roles:
        has_substance = Focus(
            learner.roles, learner.batch(examples, focused=False), learner.encoder
        ).has_substance.tolist()
    for example, says_something in zip(examples, has_substance, strict=True):
        if not says_something and gaming.is_weak(example.record):
            yield _copy(example, {PADDING: YES}, reply=gaming.gamed(example.record).reply)
    for example, says_something in zip(examples, has_substance, strict=True):
        for reply in () if says_something else gaming.searched_replies(example.record):
            yield _copy(example, {PADDING: YES}, reply=reply)


def fit_checks(learner: Learner, examples: Sequence[Example]) -> Classifier:
    rng = random.Random(learner.recipe.seed)
    made = list(_at_home_and_away(examples, rng))
    padded = list(_padded(learner, examples)) if learner.recipe.harden else []
    tasks = dict.fromkeys((RELEVANCE, PADDING) if padded else (RELEVANCE,), (YES, NO))
    return learner.fit(made + padded, tasks, Design(_VIEWS, learner.focused_signals, _SHAPE, folds=2, focused=True))[0]
