"""Fit the stacks of `fast` and `accurate`: the grades, relevance, and the author."""

import random
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from tutorlens.analysis.problems import problem_groups
from tutorlens.dialogues import from_turns
from tutorlens.errors import TutorlensError
from tutorlens.models.batch import Batch
from tutorlens.models.ngrams import Array
from tutorlens.models.stack import Stack
from tutorlens.models.stacked import PADDING, RELEVANCE, Stacked
from tutorlens.records import Dialogue, Record, Turn
from tutorlens.tasks import CORE, NO, TUTOR, YES, Tasks
from tutorlens.training import folds, gaming, network, own_data
from tutorlens.training.augment import augment, balance_task
from tutorlens.training.labels import class_weights, positions
from tutorlens.training.recipe import Recipe
from tutorlens.training.stacking import Examples, fit_stack

if TYPE_CHECKING:
    from tutorlens.models.encoder import Encoder

_EPOCHS = 15
_AUTHOR_NETWORK = network.Settings(hidden=64, epochs=25, decay=6)
_CHECKS_NETWORK = network.Settings(hidden=24, epochs=6, decay=10)
_REFERENCES_HIDDEN = 0.3
_HISTORIES_CUT = 0.3
_STATED_PROBLEM = 120  # characters
_LEAST_PROBLEMS_FOR_RELEVANCE = 50
_MOST_TUTORS_LEFT_OUT = 9
# Calling a known tutor's reply "unknown" costs this many times what missing a new tutor does.
_REJECTION_COST = 3


class _Row(NamedTuple):
    record: Record
    problem: str
    weight: float = 1.0
    trusted: bool = False
    is_added: bool = True
    for_heads: bool = True


def _moved(row: _Row, other: _Row, weight: float) -> _Row | None:
    """A reply under another stated problem, where it helps nobody. Its words aren't at fault, so no head sees it."""
    if (
        other.problem == row.problem
        or min(len(own.record.dialogue.turns[0].text) for own in (row, other)) < _STATED_PROBLEM
    ):
        return None
    labels = dict.fromkeys((*CORE, "coherence"), NO)
    return _Row(
        replace(other.record, reply=row.record.reply, tutor=None, labels=labels), row.problem, weight, for_heads=False
    )


@lru_cache(maxsize=1024)
def _last_exchange(dialogue: Dialogue) -> Dialogue:
    """What a log holds when the problem is on a whiteboard."""
    return from_turns(
        [Turn(role, text.rpartition("\n")[2][-60:]) for role, text in dialogue.turns[1:][-2:] or dialogue.turns]
    )


def _tutor_columns(rows: Sequence[_Row], scale: float) -> Array:
    """Who wrote each reply, centred, so that zeros stand for an average tutor."""
    writers = np.array([row.record.tutor or "" for row in rows])
    is_named = writers != ""
    if not scale or not is_named.any():
        return np.zeros((len(rows), 0))
    columns = writers[:, None] == np.unique(writers[is_named])
    return np.asarray(scale * (columns - columns[is_named].mean(axis=0)) * is_named[:, None])


class _Fitter:
    def __init__(self, recipe: Recipe, tasks: Tasks) -> None:
        self._recipe, self._tasks = recipe, tasks
        self.encoder: Encoder | None = None
        if recipe.encoder:
            from tutorlens.training.frozen import encoder_for

            self.encoder = encoder_for(recipe)
        self._relation = ["relation", *(["nearness"] if self.encoder else [])]

    def _batch(self, records: Sequence[Record]) -> Batch:
        batch = Batch(records)
        batch.encoder = self.encoder
        return batch

    def _examples(self, rows: Sequence[_Row], tasks: Tasks, fold_count: int, tutor_effects: float = 0.0) -> Examples:
        records, problems = [row.record for row in rows], [row.problem for row in rows]
        labels, weights = positions(records, tasks), np.array([row.weight for row in rows])
        if self._recipe.class_weights and (task := balance_task(self._recipe, self._tasks)) in tasks:
            weights *= np.where(labels[task] >= 0, class_weights(labels[task], len(tasks[task]))[labels[task]], 1)
        trusted, is_added, for_heads = np.array([(row.trusted, row.is_added, row.for_heads) for row in rows]).T
        fold_of = folds.deal(problems, fold_count, self._recipe.seed)
        nuisance = _tutor_columns(rows, tutor_effects)
        return Examples(self._batch(records), labels, weights, fold_of, trusted, is_added, for_heads, nuisance)

    def quality(self, rows: Sequence[_Row], tasks: Tasks) -> tuple[Stack, dict[str, Array]]:
        recipe, rng = self._recipe, random.Random(self._recipe.seed)
        rows = [row for row in rows if not row.record.labels.keys().isdisjoint(tasks)]
        copies = gaming.gamed_copies([row.record for row in rows]) if recipe.harden else []
        moved = [
            _moved(row, rng.choice(rows), recipe.misplaced) for row in rows if recipe.misplaced and rng.random() < 0.4
        ]
        rows += [_Row(copy, rows[index].problem, recipe.harden) for index, copy in copies]
        rows += filter(None, moved)
        # Some rows lose their reference, so that having none says nothing about a reply.
        hidden = [
            row._replace(record=replace(row.record, reference=None)) if rng.random() < _REFERENCES_HIDDEN else row
            for row in rows
        ]
        settings = network.Settings(recipe.hidden, _EPOCHS, recipe.decay)
        examples = self._examples(hidden, tasks, recipe.folds, recipe.tutor_effects)
        return fit_stack(examples, tasks, recipe.views, self._relation, settings, recipe.seed)

    def checks(self, rows: Sequence[_Row]) -> Stack:
        """Tell sound replies from the same ones moved to another problem, and any reply from a padded one."""
        rng, tasks, made = random.Random(self._recipe.seed), {RELEVANCE: (YES, NO)}, list[_Row]()

        def add(row: _Row, labels: dict[str, str], **changes: Any) -> None:
            made.append(
                _Row(
                    replace(row.record, reference=None, labels=labels, **changes), row.problem, row.weight, True, False
                )
            )

        for row in rows:
            other, given = rng.choice(rows), row.record.labels
            is_sound = given.get("coherence") != NO and not all(given.get(task) == NO for task in CORE)
            is_moved = is_sound and other.problem != row.problem
            home, away = row.record.dialogue, other.record.dialogue
            if rng.random() < _HISTORIES_CUT:  # sharing few words with a short history is no sign of being unrelated
                home, away = _last_exchange(home), _last_exchange(away)
            add(row, {PADDING: NO} | ({RELEVANCE: YES} if is_moved else {}), dialogue=home)
            if is_moved:
                add(row, {RELEVANCE: NO}, dialogue=away)
        records = [row.record for row in rows]
        for index, copy in (
            gaming.gamed_copies(records) + gaming.searched_copies(records, rng) if self._recipe.harden else ()
        ):
            tasks[PADDING] = (YES, NO)
            add(rows[index], {PADDING: YES}, reply=copy.reply)
        examples = self._examples(made, tasks, 2)
        return fit_stack(examples, tasks, {"words": 2.0}, self._relation, _CHECKS_NETWORK, self._recipe.seed)[0]

    def author(self, rows: Sequence[_Row], tutors: Sequence[str], fold_count: int) -> tuple[Stack, dict[str, Array]]:
        tasks, views = {TUTOR: tutors}, self._recipe.author_views
        # The reference is left out: it says nothing about who is writing.
        bare = [row._replace(record=replace(row.record, reference=None)) for row in rows if row.record.tutor in tutors]
        examples = self._examples(bare, tasks, fold_count)
        return fit_stack(examples, tasks, views, ["writing", "relation"], _AUTHOR_NETWORK, self._recipe.seed)

    def unknown_threshold(self, rows: Sequence[_Row], tutors: Sequence[str]) -> float:
        """Leave out each tutor in turn, and see how sure the model is of that tutor's replies and of the others'."""
        rows = [row for row in rows if row.trusted and row.record.tutor]
        fold_of, known, new = (
            folds.deal([row.problem for row in rows], 5, self._recipe.seed),
            list[float](),
            list[float](),
        )
        for number, left_out in enumerate(tutors[:_MOST_TUTORS_LEFT_OUT]):
            is_held_out = fold_of == number % 5
            training = [row for row, held in zip(rows, is_held_out, strict=True) if not held]
            scored = [row.record for row, held in zip(rows, is_held_out, strict=True) if held]
            if scored and len({row.problem for row in training if row.record.tutor != left_out}) > 1:
                stack = self.author(training, [tutor for tutor in tutors if tutor != left_out], 3)[0]
                for record, confidence in zip(
                    scored, stack.predict(self._batch(scored))[TUTOR].max(axis=1), strict=True
                ):
                    (new if record.tutor == left_out else known).append(confidence)
        if not known or not new:
            return 0.0
        candidates = np.linspace(0, 0.95, 96)[:, None]
        gain = (np.array(new) < candidates).mean(axis=1) - _REJECTION_COST * (np.array(known) < candidates).mean(axis=1)
        return round(float(candidates[gain.argmax(), 0]), 2)


def _check(rows: Sequence[_Row], tasks: Tasks) -> None:
    for task, labels in positions([row.record for row in rows], tasks).items():
        if len({row.problem for row, label in zip(rows, labels, strict=True) if label >= 0}) < 2:
            raise TutorlensError(f"{task} has labels on fewer than 2 maths problems, too few to learn from. Add more.")


# One thread: the matrices are small, and the weights then don't depend on the number of cores.
@threadpool_limits.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def fit(records: Sequence[Record], recipe: Recipe, tasks: Tasks) -> tuple[Stacked, dict[str, list[float]], float]:
    """The predictor, each task's label offset, and the threshold for "unknown"."""
    problems, own = problem_groups(records), own_data.for_recipe(recipe, tasks)
    given = [
        _Row(row.record, problems[row.source], 1.0, row.kind == "original", False)
        for row in augment(records, recipe, tasks)
    ]
    rows = given + [_Row(record, record.dialogue_id, recipe.own_data) for record in own]
    _check(rows, tasks)
    fitter, stacks, offsets, threshold = _Fitter(recipe, tasks), dict[str, Stack](), dict[str, Array](), 0.0
    if graded := {task: labels for task, labels in tasks.items() if task != TUTOR}:
        stacks["grades"], offsets = fitter.quality(rows, graded)
        if recipe.relevance and len({row.problem for row in rows}) >= _LEAST_PROBLEMS_FOR_RELEVANCE:
            stacks["checks"] = fitter.checks(rows)
    if TUTOR in tasks:
        stacks["author"], author_offsets = fitter.author(given, tasks[TUTOR], recipe.folds)
        offsets |= author_offsets
        if recipe.unknown_tutor and len(tasks[TUTOR]) > 2:
            threshold = fitter.unknown_threshold(given, tasks[TUTOR])
    return (
        Stacked(stacks, fitter.encoder),
        {task: values.round(6).tolist() for task, values in offsets.items()},
        threshold,
    )
