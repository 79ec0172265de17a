"""Fit a two-stage grader: a classifier each for the grades, the checks and the author."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError
from tutorlens.core.labels import is_model_labelled, source_of
from tutorlens.core.records import Record
from tutorlens.core.tasks import DIMENSIONS, TUTOR, Tasks, graded_tasks
from tutorlens.fitting import chat_data, style_data
from tutorlens.fitting.augment import augment, balance_task
from tutorlens.fitting.labels import positions
from tutorlens.graders.manifest import DataSource
from tutorlens.graders.protocol import Fitted
from tutorlens.graders.two_stage.examples import Example, Learner
from tutorlens.graders.two_stage.fit_author import fit_author, unknown_threshold
from tutorlens.graders.two_stage.fit_checks import fit_checks
from tutorlens.graders.two_stage.fit_grades import fit_grades
from tutorlens.graders.two_stage.fit_roles import fit_roles
from tutorlens.graders.two_stage.grader import TwoStage
from tutorlens.graders.two_stage.settings import Settings
from tutorlens.stats.problems import problem_groups
from tutorlens.stats.signature import data_checksum

_LEAST_PROBLEMS_FOR_CHECKS = 50


def _style_records(recipe: Settings, tasks: Tasks) -> list[Record]:
    is_wanted = recipe.style_data and not DIMENSIONS.keys().isdisjoint(tasks)
    return style_data.for_training() if is_wanted else []


def check(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> None:
    added = _style_records(recipe, tasks)
    problems = problem_groups(records) + [record.dialogue_id for record in added]
    for task, labels in positions([*records, *added], tasks).items():
        if len({problem for problem, label in zip(problems, labels, strict=True) if label >= 0}) < 2:
            raise TutorlensError(f"{task} has labels on fewer than 2 maths problems, too few to learn from. Add more.")


def _learner(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> Learner:
    encoder = None
    if recipe.encoder:
        from tutorlens.graders.two_stage import cached_encoder

        encoder = cached_encoder.load(recipe.encoder, recipe.revision, tuple(recipe.layers), recipe.max_length)
    weighed_task = balance_task(recipe, tasks) if recipe.class_weights else None
    roles = fit_roles(records, encoder) if recipe.learns_from_chats(tasks) else None
    return Learner(recipe, encoder, weighed_task, roles)


def fit(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> Fitted:
    check(records, recipe, tasks)  # leaving a tutor out may have taken labels away
    # One thread: the matrices are small, and the weights then don't depend on the number of cores.
    with threadpool_limits(limits=1, user_api="blas"):
        return _fit(records, recipe, tasks)


def _fit(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> Fitted:
    learner = _learner(records, recipe, tasks)
    problems = problem_groups(records)
    has_human_labels = source_of(records) != "model"
    given = []
    for row in augment(records, recipe, tasks):
        by_model = is_model_labelled(row.record)
        is_trusted = row.kind == "original" and not (by_model and has_human_labels)
        weight = recipe.model_labels if by_model else 1.0
        given.append(Example(row.record, problems[row.source], weight, is_trusted, is_added=False))
    added = _style_records(recipe, tasks)
    examples = given + [Example(record, record.dialogue_id, recipe.style_data) for record in added]
    chats = chat_data.records() if learner.roles else []
    examples += [Example(record, record.dialogue_id, recipe.chat_data) for record in chats]
    grader = TwoStage({}, learner.encoder, learner.roles)
    fitted = Fitted(grader)
    offsets: dict[str, Array] = {}
    if graded := graded_tasks(tasks):
        for name, (classifier, own_offsets) in fit_grades(learner, examples, graded).items():
            grader.classifiers[name] = classifier
            offsets |= own_offsets
        if recipe.relevance and len({example.problem for example in examples}) >= _LEAST_PROBLEMS_FOR_CHECKS:
            grader.classifiers["checks"] = fit_checks(learner, examples)
    if TUTOR in tasks:
        grader.classifiers["author"], author_offsets = fit_author(learner, given, tasks[TUTOR], recipe.folds)
        offsets |= author_offsets
        if recipe.unknown_tutor and len(tasks[TUTOR]) > 2:
            fitted.unknown_below = unknown_threshold(learner, given, tasks[TUTOR])
    fitted.offsets = {task: values.round(6).tolist() for task, values in offsets.items()}
    for name, own in (("tutorlens style data", added), ("tutorlens chats", chats)):
        if own:
            fitted.added_data.append(DataSource(name, len(own), data_checksum(own), style_data.CREDIT))
    return fitted
