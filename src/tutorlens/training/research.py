"""`train`, `evaluate` and `crossval` for Python. Each returns what its command prints with `--json`.

The code that fits is imported on first use, since most programs only grade.
"""

import os
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Record, Result
from tutorlens.core.tasks import DIMENSIONS, Tasks
from tutorlens.formats import earlier, outputs
from tutorlens.formats.frames import rows_of
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.reader import read_with
from tutorlens.formats.results import ENCODER
from tutorlens.graders.folder import load
from tutorlens.graders.model import Model

if TYPE_CHECKING:
    from tutorlens.fitting.recipe import Recipe

PathName = str | os.PathLike[str]
# A path or a data set's name; a list of those; a data frame; dicts; or records.
Data = PathName | Iterable[Any]
Columns = Mapping[str, str | list[str]] | None


def _path(given: object, argument: str) -> str:
    if not isinstance(given, str | os.PathLike):
        raise TutorlensError(f"`{argument}` takes a name or a path, and not a {type(given).__name__}.")
    return str(os.fspath(given))


def _options(columns: Columns, tasks: Tasks) -> ReadOptions:
    return ReadOptions(columns=columns or {}, tasks={**DIMENSIONS, **tasks})


def _read(data: Data, options: ReadOptions) -> dict[str, list[Record]]:
    """By the name of their source."""
    items = iter([data] if isinstance(data, str | os.PathLike) else rows_of(data))
    head = list(islice(items, 1))
    if not head:
        raise TutorlensError("the data has no rows. Give at least one reply.")
    every = chain(head, items)
    if isinstance(head[0], str | os.PathLike):
        return {os.fspath(path): list(read_with(options, [path])) for path in every}
    return {"rows": list(every if isinstance(head[0], Record) else read_with(options, [every]))}


def _all(data: Data, options: ReadOptions) -> list[Record]:
    return [record for part in _read(data, options).values() for record in part]


def _recipe(name: PathName, settings: Mapping[str, Any] | None) -> "Recipe":
    from tutorlens.training import recipes

    return recipes.ready(_path(name, "recipe"), settings or {})


def _as_json(figures: object, unanswered: int) -> dict[str, Any]:
    if unanswered:
        raise TutorlensError(f"{unanswered:,} of the replies have no grade. Call it again to ask for those alone.")
    return msgspec.json.decode(ENCODER.encode(figures), type=dict[str, Any])


def train(
    data: Data,
    recipe: PathName,
    output: PathName,
    *,
    settings: Mapping[str, Any] | None = None,
    measure: bool = False,
    columns: Columns = None,
    max_calls: int | None = None,
) -> dict[str, Any]:
    """Fit a model, and write its folder. `settings` are the keys of `--set`."""
    from tutorlens.training import train as training

    chosen = _recipe(recipe, settings)
    command = f"tutorlens.train(DATA, {os.fspath(recipe)!r}, FOLDER, settings={dict(settings or {})!r})"
    records = _read(data, _options(columns, chosen.label_sets))
    manifest, unanswered = training.train(records, chosen, Path(output), command, measure, max_calls)
    return _as_json(training.summary(manifest, Path(output)), unanswered)


def crossval(
    data: Data,
    recipe: PathName,
    *,
    settings: Mapping[str, Any] | None = None,
    unseen_tutor: bool = False,
    against: PathName | None = None,
    columns: Columns = None,
    max_calls: int | None = None,
) -> dict[str, Any]:
    """What would a recipe score on new problems?"""
    from tutorlens.training.crossval import cross_validate, scorable

    chosen = _recipe(recipe, settings)
    rival = _recipe(against, {"seed": chosen.seed}) if against else None
    given = _all(data, _options(columns, chosen.label_sets))
    records, unanswered = scorable(given, chosen, unseen_tutor, rival, max_calls)
    return _as_json(cross_validate(records, chosen, unseen_tutor, rival)[0], unanswered)


def evaluate(
    data: Data,
    model: Model | PathName | None = None,
    *,
    predictions: PathName | None = None,
    against: PathName | None = None,
    distinct: bool = False,
    columns: Columns = None,
) -> dict[str, Any]:
    """How well does a model, by default `fast`, or a file of predictions match the labels?"""
    from tutorlens.running import evaluating

    if predictions and (model or distinct):
        raise TutorlensError("`predictions` are scored as they were saved. Leave out `model` and `distinct`.")
    grader: Model | str
    if predictions:
        grader = _path(predictions, "predictions")
    else:
        grader = model if isinstance(model, Model) else load(model or "fast")
    options = _options(columns, grader.tasks if isinstance(grader, Model) else evaluating.tasks_predicted(grader, None))
    rival = _path(against, "against") if against else None
    scored = evaluating.evaluate(_all(data, options), grader, options, rival, distinct)
    return _as_json(scored.figures, 0 if predictions else len(scored.unscored))


def write_submission(records: Data, results: Iterable[Result], output: PathName) -> None:
    """A BEA 2025 submission, from the records and their results in any order. It replaces only an earlier one."""
    from tutorlens.stats import labelled

    target = _path(output, "output")
    if not outputs.is_submission(target):
        raise TutorlensError(f"{target}: a submission is a .zip file. End its name so.")
    given = _all(records, _options(None, {}))
    numbered = [(f"result {number}", result) for number, result in enumerate(results, 1)]
    in_order, spare = labelled.join(given, numbered, "`results`")
    if spare:
        raise TutorlensError(f"{spare:,} of the results match no record. Give the records that were graded.")
    outputs.check_output(target, [], earlier.AUTHORS, force=False)
    with outputs.saving(zip(given, in_order, strict=True), target, lambda *_: None):
        pass
