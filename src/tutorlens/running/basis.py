"""Gather what a table's figures rest on: its grader, and any labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from tutorlens.core.errors import TutorlensError
from tutorlens.core.progress import log
from tutorlens.core.questions import Task
from tutorlens.core.records import Record
from tutorlens.core.rubrics import Rubric, mistake_rubric
from tutorlens.core.tasks import TEACHING_COLUMN, THREE_WAY, Tasks, graded_tasks
from tutorlens.formats import saved
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.reader import Reader
from tutorlens.graders.folder import manifest_behind
from tutorlens.graders.manifest import Manifest
from tutorlens.stats.basis import Basis
from tutorlens.stats.sample import LabelledSample
from tutorlens.stats.table import GradeTable, tasks_in

_MOST_FAULTS = 10


def reader_of(grader: str) -> Basis:
    """For audits with this id."""
    if grader.startswith("judge:"):
        return Basis(f"the judge {grader.removeprefix('judge:').rpartition('@')[0]}", {}, is_judge=True)
    return Basis("the bundled reader", {})


def tasks_behind(results: Sequence[str], loaded: Manifest) -> tuple[Tasks, Rubric | None]:
    """Those of the saved results in these files, or else the loaded model's. Unknown scales have no rubric."""
    grade = next((grade for grade in saved.grades(results) if grade.predictions), None)
    manifest = manifest_behind(grade.grader, loaded) if grade else loaded
    if manifest:
        return graded_tasks(manifest.tasks), manifest.rubric
    assert grade
    return tasks_in(grade), None if grade.credits else mistake_rubric(tasks_in(grade))


def _labelled(file: str, options: ReadOptions) -> Iterator[Record]:
    """It names all its bad rows at once, so that a sheet is mended in one go."""
    reader = Reader(replace(options, skip_bad_rows=True), is_quiet=not options.skip_bad_rows)
    yield from reader.read([file])
    faults = [line.removeprefix("skipped ") for line in reader.log.warnings if line.startswith("skipped ")]
    if faults and not options.skip_bad_rows:
        raise TutorlensError(" ".join(faults[:_MOST_FAULTS]))
    for line in () if options.skip_bad_rows else reader.log.warnings:
        log.warning("%s", line)


def read_sample(
    files: Sequence[str],
    inputs: Sequence[str],
    options: ReadOptions,
    tasks: Tasks,
    rubric: Rubric | None,
    questions: Path | None = None,
) -> LabelledSample | None:
    if not files:
        return None
    if rubric is None:
        raise TutorlensError(
            "labels on a scale need its credits. Give the --model, and any --rubric, that graded these."
        )
    from tutorlens.fitting.own_tasks import read_rubric

    columns = {**tasks, TEACHING_COLUMN: THREE_WAY}
    records = {file: _labelled(file, options.for_labels(columns, is_the_input=file in inputs)) for file in files}
    return LabelledSample(records, rubric, tasks, read_rubric(questions) if questions else ())


def questions_of(manifest: Manifest) -> dict[str, Task]:
    """The user's own tasks, as the recipe or the rubric words them."""
    return msgspec.convert(manifest.recipe.get("tasks") or {}, dict[str, Task])


def basis_of(table: GradeTable, loaded: Manifest) -> Basis:
    """Saved results may come from another model than the loaded one."""
    manifest = manifest_behind(table.grader, loaded)
    if loaded.name != "fast" and not loaded.gave(table.grader):
        log.warning(
            "these are saved results of %s, so %s was not used. Give it the replies.", table.grader, loaded.name
        )
    if table.sample and table.grader in table.sample.summary()["raters"]:
        raise TutorlensError(
            f"{table.grader} made these labels, so they can't correct its own error. Use another source."
        )
    errors = manifest.difference_error if manifest else {}
    questions = questions_of(manifest) if manifest else {}
    name = table.grader.rpartition("@")[0] or table.grader
    if table.is_by_judge:
        judge = manifest.predictor.get("model", name) if manifest else name.removeprefix("judge:")
        return Basis(f"the {'uncalibrated ' * name.startswith('judge:')}judge {judge}", errors, True, questions)
    is_bundled = manifest_behind(table.grader, None) is not None
    return Basis(f"the {'bundled ' * is_bundled}model {name}", errors, False, questions)
