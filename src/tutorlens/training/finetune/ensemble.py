"""Fine-tune one classifier for each fold, predict with them in PyTorch, and export them."""

import logging
import shutil
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from tutorlens.analysis.evaluation import label_of
from tutorlens.errors import TutorlensError
from tutorlens.models.batch import Batch
from tutorlens.models.finetuned import TOKENIZER_FILE, encode_batch, mean_probabilities
from tutorlens.models.ngrams import Array
from tutorlens.models.tokenising import Tokeniser
from tutorlens.records import Record
from tutorlens.tasks import Tasks
from tutorlens.training import cache, folds, pretrained
from tutorlens.training.augment import augment
from tutorlens.training.finetune.classifier import Classifier
from tutorlens.training.finetune.loop import Part, Trainer
from tutorlens.training.labels import positions
from tutorlens.training.recipe import Recipe

_SINGLE_MODEL_FOLDS = 5  # one model is validated on a fifth of the data


@dataclass
class Member:
    classifier: Classifier
    curve: list[dict[str, float]]
    validation: list[Record]

    @property
    def best(self) -> dict[str, float]:
        return max(self.curve, key=lambda point: point["macro_f1"])


@dataclass
class Ensemble:
    members: list[Member]
    tokeniser: Tokeniser
    tasks: Tasks
    encoder: dict[str, str | None]
    device: torch.device
    checkpoints: Path = field(repr=False)

    def only_first(self) -> "Ensemble":
        return replace(self, members=self.members[:1])

    def only_best(self) -> "Ensemble":
        return replace(self, members=[max(self.members, key=lambda member: member.best["macro_f1"])])

    def held_out(self) -> list[tuple["Ensemble", list[Record]]]:
        """Each member, with the records that it was not trained on."""
        return [(replace(self, members=[member]), member.validation) for member in self.members]

    def predict(self, batch: Batch, tasks: Collection[str]) -> dict[str, Array]:
        items = encode_batch(batch, self.tokeniser)
        logits = [member.classifier.to(self.device).logits(items) for member in self.members]
        return mean_probabilities(np.stack(logits), self.tasks)

    def export(self, folder: Path) -> dict[str, Any]:
        (folder / TOKENIZER_FILE).write_text(self.tokeniser.tokenizer.to_str(), encoding="utf-8")
        names = [f"member-{number}.onnx" for number in range(len(self.members))]
        for member, name in zip(self.members, names, strict=True):
            _export_onnx(member.classifier, folder / name)
        reading = {"history": self.tokeniser.history, "max_length": self.tokeniser.max_length}
        return {"kind": "finetuned", "members": names, "tasks": self.tasks, "encoder": self.encoder, **reading}

    def discard_checkpoints(self) -> None:
        shutil.rmtree(self.checkpoints, ignore_errors=True)


def _export_onnx(classifier: Classifier, path: Path) -> None:
    example = torch.full((1, 7), classifier.padding + 1), torch.zeros((1, 7), dtype=torch.long)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            classifier.cpu().eval(),
            example,
            input_names=["ids", "types"],
            dynamic_shapes=({1: "length"}, {1: "length"}),
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this installation
    program.save(path)


def tokeniser_for(folder: Path, recipe: Recipe) -> Tokeniser:
    tokenizer, config = pretrained.load("AutoTokenizer", folder), pretrained.load("AutoConfig", folder)
    longest = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", recipe.max_length))
    if recipe.max_length > longest:
        raise TutorlensError(f"{recipe.encoder} reads at most {longest} tokens. Use --set max_length={longest}.")
    return Tokeniser(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()), recipe.history, recipe.max_length)


def check(records: Sequence[Record], recipe: Recipe, tasks: Tasks) -> None:
    """Report what would stop a run, before it starts."""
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


def parts(records: Sequence[Record], recipe: Recipe, tasks: Tasks, fold: int) -> tuple[list[Record], list[Record]]:
    """The training part, augmented after the split, and the untouched validation part."""
    count = recipe.folds if recipe.folds > 1 else _SINGLE_MODEL_FOLDS
    fold_of = folds.assign(records, count, recipe.seed, recipe.validation_split)
    inside, outside = list(folds.splits(records, fold_of))[fold]
    return [row.record for row in augment(inside, recipe, tasks)], [records[index] for index in outside]


def fit(records: Sequence[Record], recipe: Recipe, tasks: Tasks) -> Ensemble:
    folder, revision = pretrained.fetch(recipe.encoder, recipe.revision)
    tokeniser, device = tokeniser_for(folder, recipe), pretrained.choose_device(recipe.device)
    version = revision or max(file.stat().st_mtime for file in folder.iterdir())
    run = cache.fingerprint(recipe, version, tasks, [(record.key, record.labels) for record in records])
    checkpoints, members = cache.folder("runs") / run[:24], []
    for fold in range(recipe.folds):
        split = parts(records, recipe, tasks, fold)
        training, validation = (Part(list(map(tokeniser.encode, part)), positions(part, tasks)) for part in split)
        seed = recipe.seed * 1000 + fold
        torch.manual_seed(seed)
        classifier = Classifier(folder, sum(map(len, tasks.values())), recipe.pooling).to(device)
        with classifier.only_tokens(training.items + validation.items):
            trainer = Trainer(classifier, training, recipe, tasks, seed)
            curve = trainer.run(validation, checkpoints / f"fold-{fold}.pt", f"fold {fold + 1}/{recipe.folds}")
        members.append(Member(classifier.cpu(), curve, split[1]))
    ensemble = Ensemble(members, tokeniser, tasks, {"name": recipe.encoder, "revision": revision}, device, checkpoints)
    return ensemble.only_best() if recipe.ensemble == "best" else ensemble
