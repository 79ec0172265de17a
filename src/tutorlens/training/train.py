"""Fit a model and write its folder."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tutorlens.core.errors import brief, listing
from tutorlens.core.labels import is_model_labelled
from tutorlens.core.progress import log
from tutorlens.core.records import Record
from tutorlens.core.tasks import TUTOR, Tasks
from tutorlens.fitting.labels import tasks_for
from tutorlens.fitting.recipe import Recipe
from tutorlens.formats import datasets
from tutorlens.formats.earlier import fuller_is_kept
from tutorlens.graders import folder
from tutorlens.graders.manifest import DataSource, Manifest
from tutorlens.stats import own_questions, unseen
from tutorlens.stats.figures import Rival
from tutorlens.stats.signature import data_checksum
from tutorlens.training import card, fit
from tutorlens.training.crossval import checked_folds, cross_validate


def _source(name: str, records: Sequence[Record]) -> DataSource:
    is_mrbench = name in datasets.DATASETS or "mrbench" in Path(name).name.lower()
    credit = datasets.MRBENCH_CREDIT if is_mrbench else ""
    if by_model := sum(map(is_model_labelled, records)):
        credit = f"{by_model:,} of them are model-labelled."
    return DataSource(name, len(records), data_checksum(records), credit)


def _bundled_figures(name: str, records: Sequence[Record], manifest: Manifest) -> Rival | None:
    """On the same replies, unless it was trained on their problems. Then its own out-of-fold figures stand in."""
    model = folder.load(name)
    if not set(manifest.problems).isdisjoint(model.manifest.problems):
        figures = model.manifest.figures
        return Rival(name=name, same_replies=False, unseen_tutor=figures["unseen_tutor"]) if figures else None
    criteria = {task: own for task, own in model.manifest.rubric.criteria.items() if task in manifest.tasks}
    if not criteria:
        return None
    grades = model.grade(records)
    found = unseen.figures(records, grades, replace(model.manifest.rubric, criteria=criteria), [(records, grades)])
    return Rival(name=name, same_replies=True, unseen_tutor=found)


def _replies_behind(target: Path) -> int:
    """How many the model in this folder, if any, was fitted on."""
    has_model = (target / folder.MANIFEST).exists()
    return sum(source.replies for source in folder.read_manifest(target).data) if has_model else 0


def _warn_of_ignored_labels(records: Sequence[Record], tasks: Tasks) -> None:
    """Any other column with a few short answers may hold labels."""
    if unused := sorted({task for record in records for task in record.labels} - tasks.keys()):
        log.warning("the labels of %s are not learned.", listing(unused))
    answers: dict[str, set[str]] = {}
    for record in records:
        for name, answer in own_questions.answers_in(record).items():
            answers.setdefault(name, set()).add(answer)
    for name, own in answers.items():
        if len(own) > 1 and own_questions.is_a_question(own):
            log.warning("the column %s is ignored. To learn it, add it to a recipe's [tasks.NAME].", brief(name))


def _warn_of_twin_tutors(tutors: Iterable[str]) -> None:
    spellings: dict[str, list[str]] = {}
    for tutor in sorted(tutors):
        spellings.setdefault(tutor.casefold(), []).append(tutor)
    for own in spellings.values():
        if len(own) > 1:
            log.warning("%s are taken as different tutors. If they are one, spell them alike.", listing(own))


def summary(manifest: Manifest, target: Path) -> dict[str, Any]:
    """What `train --json` prints."""
    return {
        "grader": manifest.grader,
        "folder": str(target),
        "tasks": manifest.tasks,
        "revisions": manifest.revisions,
        "measured": manifest.measured or None,
    }


def train(
    data: Mapping[str, Sequence[Record]],
    recipe: Recipe,
    target: Path,
    command: str,
    measure: bool = False,
    max_calls: int | None = None,
) -> tuple[Manifest, int]:
    """`data` holds each input's records. With `measure`, cross-validate too, and keep the figures in the model.

    Also returns the number of replies that were left out because a judge gave no answer.
    """
    folder.check_target(target)
    records = recipe.chosen([record for part in data.values() for record in part])
    tasks = tasks_for(records, recipe)
    _warn_of_ignored_labels(records, tasks)
    fit.check(records, recipe, tasks)
    measure = measure or bool(recipe.measured_against)
    tutors = {record.tutor for record in records}
    _warn_of_twin_tutors(filter(None, tutors))
    can_leave_out = len(tutors) > 1 and None not in tutors and bool(tasks.keys() - {TUTOR})
    if measure:
        checked_folds(records, recipe, can_leave_out)
    wanted = len(records)
    records = fit.prepared(records, recipe, max_calls)
    unanswered = wanted - len(records)
    if unanswered and _replies_behind(target) > len(records):
        raise fuller_is_kept(target, unanswered)
    measured = cross_validate(records, recipe, can_leave_out)[0] if measure else None
    log.info("fitting %s on %d replies", ", ".join(tasks), len(records))
    used = set(map(id, records))
    sources = [_source(name, [record for record in part if id(record) in used]) for name, part in data.items()]
    with fit.fitted(records, recipe, tasks) as model:
        manifest = model.manifest
        manifest.command = command
        manifest.data = [*sources, *manifest.data]
        if measured and can_leave_out and recipe.measured_against:
            measured["rival"] = _bundled_figures(recipe.measured_against, records, manifest)
        manifest.measured = dict(measured or {})
        return folder.save(model, target, card.render), unanswered
