"""Fine-tune one classifier for each fold."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from msgspec.structs import replace
from tokenizers import Tokenizer

from tutorlens.core import cache
from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Record, label_of
from tutorlens.core.tasks import Tasks
from tutorlens.features.encoders.tokenising import Tokeniser
from tutorlens.fitting import folds, pretrained
from tutorlens.fitting.augment import augment, filled_size
from tutorlens.fitting.labels import positions
from tutorlens.graders.finetuned.classifier import Classifier
from tutorlens.graders.finetuned.ensemble import Ensemble, Member
from tutorlens.graders.finetuned.loop import Part, Trainer
from tutorlens.graders.finetuned.settings import Settings
from tutorlens.graders.held_out import calibrated
from tutorlens.graders.protocol import Fitted

_SINGLE_MODEL_FOLDS = 5  # one model is validated on a fifth of the data


def for_this_machine(recipe: Settings) -> Settings:
    if recipe.on_cpu and pretrained.choose_device(recipe.device).type == "cpu":
        return recipe.without_a_gpu()
    return replace(recipe, on_cpu={})


def tokeniser_for(folder: Path, recipe: Settings) -> Tokeniser:
    tokenizer = pretrained.load("AutoTokenizer", folder)
    config = pretrained.load("AutoConfig", folder)
    longest = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", recipe.max_length))
    if recipe.max_length > longest:
        raise TutorlensError(f"{recipe.encoder} reads at most {longest} tokens. Use --set max_length={longest}.")
    return Tokeniser(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()), recipe.history, recipe.max_length)


def check(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> None:
    for task in tasks:
        counts = Counter(filter(None, (label_of(record, task) for record in records)))
        for label, count in counts.items():
            if count < recipe.folds:
                raise TutorlensError(
                    f"{task} has {count} of {label!r}, too few for {recipe.folds} folds. "
                    f"Add examples, use --set folds={count}, or leave the task out of `predict`."
                )
    pretrained.choose_device(recipe.device)
    tokeniser_for(pretrained.fetch(recipe.encoder, recipe.revision)[0], recipe)


def parts(records: Sequence[Record], recipe: Settings, tasks: Tasks, fold: int) -> tuple[list[Record], list[Record]]:
    """The training part, augmented after the split, and the untouched validation part."""
    count = recipe.folds if recipe.folds > 1 else _SINGLE_MODEL_FOLDS
    fold_of = folds.assign(records, count, recipe.seed, recipe.validation_split)
    inside, outside = list(folds.splits(records, fold_of))[fold]
    return [row.record for row in augment(inside, recipe, tasks)], [records[index] for index in outside]


def _member(
    records: Sequence[Record], recipe: Settings, tasks: Tasks, fold: int, folder: Path, checkpoint: Path
) -> Member:
    tokeniser = tokeniser_for(folder, recipe)
    inside, outside = parts(records, recipe, tasks, fold)
    epoch_rows = filled_size(inside, recipe, tasks) if recipe.fill_epochs else 0
    training = Part(list(map(tokeniser.encode, inside)), positions(inside, tasks), epoch_rows)
    validation = Part(list(map(tokeniser.encode, outside)), positions(outside, tasks))
    seed = recipe.seed * 1000 + fold
    torch.manual_seed(seed)
    classifier = Classifier(folder, sum(map(len, tasks.values())), recipe.pooling)
    classifier.to(pretrained.choose_device(recipe.device))
    with classifier.only_tokens(training.items + validation.items):
        trainer = Trainer(classifier, training, recipe, tasks, seed)
        curve = trainer.run(validation, checkpoint, f"fold {fold + 1}/{recipe.folds}")
    return Member(classifier.cpu(), curve, outside)


def fit(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> Fitted:
    folder, revision = pretrained.fetch(recipe.encoder, recipe.revision)
    tokeniser = tokeniser_for(folder, recipe)
    device = pretrained.choose_device(recipe.device)
    # A checkpoint of one precision can't go on in another, whatever "auto" stands for.
    precision = pretrained.choose_precision(recipe.precision, device, pretrained.load("AutoConfig", folder))
    version = revision or max(file.stat().st_mtime for file in folder.iterdir())
    run = cache.fingerprint(recipe, version, str(precision), tasks, [(record.key, record.labels) for record in records])
    checkpoints = cache.folder("runs") / run[:24]
    with pretrained.running_on(device):
        members = [
            _member(records, recipe, tasks, fold, folder, checkpoints / f"fold-{fold}.pt")
            for fold in range(recipe.folds)
        ]
    ensemble = Ensemble(members, tokeniser, tasks, {"name": recipe.encoder, "revision": revision}, device)
    if recipe.ensemble == "best":
        ensemble = ensemble.only_best()
    fitted = calibrated(ensemble, ensemble.held_out(), tasks)
    fitted.checkpoints = [checkpoints]
    return fitted
