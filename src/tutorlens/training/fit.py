"""The one trainer: a recipe and records in, a model out."""

from collections.abc import Sequence
from importlib import metadata

import msgspec
import numpy as np

from tutorlens.analysis.problems import problem_groups, problem_of
from tutorlens.errors import require_extra
from tutorlens.models.assignment import learn_odds
from tutorlens.models.batch import Batch, Predictor
from tutorlens.models.manifest import Manifest
from tutorlens.models.model import Model
from tutorlens.models.stack import PROBABILITY_FLOOR
from tutorlens.records import Record
from tutorlens.tasks import TUTOR, Tasks
from tutorlens.training import baselines, cache, folds, stacked
from tutorlens.training.augment import balance_task
from tutorlens.training.calibration import calibrate
from tutorlens.training.labels import positions
from tutorlens.training.recipe import Recipe

_LEAST_PROBLEMS_TO_CALIBRATE = 10


def _libraries(recipe: Recipe) -> list[str]:
    by_method = {"stacked": [], "finetune": ["torch", "transformers", "tokenizers", "onnxscript"]}
    if recipe.method == "xgboost":  # installed as xgboost or as xgboost-cpu
        by_method["xgboost"] = metadata.packages_distributions()["xgboost"]
    encoding = ["onnxruntime", "tokenizers"] if recipe.encoder else []
    return ["tutorlens", "numpy", "scipy", *encoding, *by_method.get(recipe.method, ["scikit-learn"])]


def check_installed(recipe: Recipe) -> None:
    if recipe.method == "finetune" or recipe.contextual.models:
        require_extra("finetune", "torch", "transformers", "onnxscript", "sentencepiece")
    if recipe.method == "xgboost":
        require_extra("finetune", "xgboost")
    if recipe.method not in ("stacked", "finetune"):
        require_extra("train", "sklearn")


def check(records: Sequence[Record], recipe: Recipe, tasks: Tasks) -> None:
    """Report what would stop a run, before it starts."""
    check_installed(recipe)
    balance_task(recipe, tasks)
    if recipe.method == "finetune":
        from tutorlens.training.finetune import ensemble

        ensemble.check(records, recipe, tasks)
    for name in recipe.contextual.models:
        from tutorlens.training import pretrained

        pretrained.fetch(name)


def fit(records: Sequence[Record], recipe: Recipe, tasks: Tasks) -> Model:
    # In a fixed order, so that the model depends on the data and not on how a file is sorted.
    records = sorted(records, key=lambda record: repr((record.key[1:], sorted(record.labels.items()))))
    manifest = Manifest(
        name=recipe.name,
        checksum=cache.fingerprint(recipe, tasks, [(record.key, record.labels) for record in records]),
        tasks={task: list(labels) for task, labels in tasks.items()},
        recipe=msgspec.to_builtins(recipe),
        libraries={name: metadata.version(name) for name in _libraries(recipe)},
        problems=sorted({problem_of(record.dialogue) for record in records}),
    )
    for task, labels in positions(records, tasks).items():
        manifest.label_counts[task] = np.bincount(labels[labels >= 0], minlength=len(tasks[task])).tolist()
    if TUTOR in tasks:
        groups: dict[object, list[str]] = {}
        for record in records:
            if record.tutor:
                groups.setdefault(record.group, []).append(record.tutor)
        manifest.tutor_odds = learn_odds(groups.values(), tasks[TUTOR])
    predictor: Predictor
    if recipe.method == "stacked":
        predictor, manifest.offsets, manifest.unknown_below = stacked.fit(records, recipe, tasks)
    elif recipe.method == "finetune":
        from tutorlens.training.finetune import ensemble

        predictor = ensemble.fit(records, recipe, tasks)
        _calibrate(manifest, predictor.held_out())
    else:
        predictor = baselines.fit(records, recipe, tasks)
        if len(set(problem_groups(records))) >= _LEAST_PROBLEMS_TO_CALIBRATE:
            inside, outside = next(folds.splits(records, folds.assign(records, 5, recipe.seed)))
            _calibrate(manifest, [(baselines.fit(inside, recipe, tasks), [records[index] for index in outside])])
    return Model(manifest, predictor)


def _calibrate(manifest: Manifest, held_out: Sequence[tuple[Predictor, Sequence[Record]]]) -> None:
    """The offset undoes the calibration's bias, so labels stay the plain argmax that the papers use."""
    found = [predictor.predict(Batch(records), manifest.tasks) for predictor, records in held_out]
    for task, labels in positions([record for _, records in held_out for record in records], manifest.tasks).items():
        if (known := labels >= 0).any():
            logs = np.log(np.vstack([own[task] for own in found])[known] + PROBABILITY_FLOOR)
            scale, bias = calibrate(logs, labels[known])
            manifest.calibration[task], manifest.offsets[task] = [scale, *bias.tolist()], (-bias).tolist()


def discard_checkpoints(model: Model) -> None:
    """Call this once a model's outcome is safely stored."""
    if discard := getattr(model.predictor, "discard_checkpoints", None):
        discard()
