"""Train one classifier, with early stopping and a checkpoint after every epoch."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import get_linear_schedule_with_warmup

from tutorlens.core import cache
from tutorlens.core.arrays import Array, task_columns
from tutorlens.core.atomic import replacing
from tutorlens.core.errors import TutorlensError
from tutorlens.core.progress import bar, log
from tutorlens.core.tasks import Tasks
from tutorlens.features.encoders.tokenising import Encoded
from tutorlens.fitting import pretrained
from tutorlens.fitting.labels import class_weights
from tutorlens.graders.finetuned.classifier import Classifier, shuffled_batches, weighted_loss
from tutorlens.graders.finetuned.settings import Settings
from tutorlens.stats import metrics

_STEPS_BETWEEN_CHECKS = 50


class Part(NamedTuple):
    items: list[Encoded]
    labels: dict[str, Array]
    # If an epoch is to be longer than the items, some of them come round again.
    epoch_rows: int = 0


def score(logits: Array, labels: dict[str, Array], tasks: Tasks) -> tuple[float, float]:
    """Macro-F1 and accuracy, averaged over the tasks that have labels."""
    matrices = [
        metrics.confusion(labels[task][known], logits[known, span].argmax(axis=1), len(tasks[task]))
        for task, span in task_columns(tasks).items()
        if (known := labels[task] >= 0).any()
    ]
    figures = [(float(metrics.macro_f1(matrix)), float(metrics.accuracy(matrix))) for matrix in matrices]
    f1, accuracy = np.mean(figures or [(0.0, 0.0)], axis=0)
    return float(f1), float(accuracy)


def _parameter_groups(model: Classifier, weight_decay: float) -> list[dict[str, Any]]:
    """Only the weights of linear layers decay."""
    linear = {id(module.weight) for module in model.modules() if isinstance(module, torch.nn.Linear)}
    return [
        {"params": [own for own in model.parameters() if id(own) in linear], "weight_decay": weight_decay},
        {"params": [own for own in model.parameters() if id(own) not in linear], "weight_decay": 0.0},
    ]


class Trainer:
    def __init__(self, model: Classifier, training: Part, recipe: Settings, tasks: Tasks, seed: int) -> None:
        self._model = model
        self._training = training
        self._recipe = recipe
        self._tasks = tasks
        self._seed = seed
        self._device = model.head.weight.device
        self._precision = pretrained.choose_precision(recipe.precision, self._device, model.encoder.config)
        self._scaler = torch.GradScaler(self._device.type, enabled=self._precision == torch.float16)
        groups = _parameter_groups(model, recipe.weight_decay)
        self._optimiser = torch.optim.AdamW(groups, recipe.learning_rate, fused=True)
        self._epoch_rows = max(training.epoch_rows, len(training.items))
        self.steps_an_epoch = math.ceil(self._epoch_rows / recipe.batch_size)
        steps = recipe.epochs * self.steps_an_epoch
        self._schedule = get_linear_schedule_with_warmup(self._optimiser, round(recipe.warmup * steps), steps)
        # What a run needs to go on from a checkpoint.
        self._resumable: dict[str, Any] = {
            "model": model,
            "optimiser": self._optimiser,
            "scaler": self._scaler,
            "schedule": self._schedule,
        }
        self._weights = {}
        for task, labels in tasks.items():
            weights = class_weights(training.labels[task], len(labels)) if recipe.class_weights else [1] * len(labels)
            self._weights[task] = torch.tensor(weights, dtype=torch.float32, device=self._device)

    def epoch(self, number: int, title: str = "") -> float:
        """Returns the training accuracy. Randomness depends on the seed and `number` alone, so a run can resume."""
        rng = np.random.default_rng([self._seed, number])
        torch.manual_seed(int(rng.integers(2**62)))
        items, labels, _ = self._training
        lengths = np.array([len(item.ids) for item in items])
        batches = shuffled_batches(lengths, self._recipe.batch_size, rng, self._epoch_rows)
        targets = {task: torch.from_numpy(own).to(self._device) for task, own in labels.items()}
        places = torch.split(torch.from_numpy(np.concatenate(batches)).to(self._device), list(map(len, batches)))
        # These stay on the device, so that no step waits for it.
        seen = torch.zeros((len(items), self._model.head.out_features), device=self._device)
        total = torch.zeros((), device=self._device)
        self._model.train()
        for step, rows in enumerate(bar(batches, f"{title} epoch {number + 1}")):
            with pretrained.autocast(self._device, self._precision):
                logits = self._model(*self._model.pad([items[row] for row in rows]))
            losses = [
                weighted_loss(logits[:, span], targets[task][places[step]], self._weights[task])
                for task, span in task_columns(self._tasks).items()
            ]
            loss = torch.stack(losses).mean()
            self._step(loss)
            seen[places[step]] = logits.detach().float()
            total += loss.detach()
            if (step % _STEPS_BETWEEN_CHECKS == 0 or step == len(batches) - 1) and not total.isfinite():
                raise TutorlensError(
                    f"the loss is not finite by step {number * self.steps_an_epoch + step + 1}. "
                    "Lower learning_rate, or use --set precision=fp32."
                )
        return score(seen.cpu().numpy(), labels, self._tasks)[1]

    def _step(self, loss: torch.Tensor) -> None:
        torch.autograd.backward(self._scaler.scale(loss))
        self._scaler.unscale_(self._optimiser)
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._schedule.step()
        self._optimiser.zero_grad()

    def run(self, validation: Part, checkpoint: Path, title: str) -> list[dict[str, float]]:
        """Leaves the best epoch's weights in the model, and returns each epoch's figures."""
        state: dict[str, Any] = {"curve": []}
        if checkpoint.exists():
            with cache.explaining("runs"):
                state = torch.load(checkpoint, "cpu", weights_only=True)
            log.info("%s: resuming after epoch %d", title, len(state["curve"]))
            for name, part in self._resumable.items():
                if name in state:
                    part.load_state_dict(state.pop(name))
        curve: list[dict[str, float]] = state["curve"]
        while not self._is_done(curve):
            training_accuracy = self.epoch(len(curve), title)
            with pretrained.autocast(self._device, self._precision):
                f1, accuracy = score(self._model.logits(validation.items), validation.labels, self._tasks)
            if all(f1 > point["macro_f1"] for point in curve):
                state["best"] = {name: tensor.clone() for name, tensor in self._model.state_dict().items()}
            step = (len(curve) + 1) * self.steps_an_epoch
            curve.append({"step": step, "training_accuracy": training_accuracy, "accuracy": accuracy, "macro_f1": f1})
            log.info("%s epoch %d: validation macro-F1 %.3f", title, len(curve), f1)
            onward = {} if self._is_done(curve) else {name: part.state_dict() for name, part in self._resumable.items()}
            with replacing(checkpoint) as draft, cache.explaining("runs"), draft.open("wb") as file:
                torch.save(state | onward, file)
        self._model.load_state_dict(state["best"])
        return curve

    def _is_done(self, curve: list[dict[str, float]]) -> bool:
        since_best = len(curve) - 1 - np.argmax([point["macro_f1"] for point in curve]) if curve else 0
        is_stale = since_best >= self._recipe.patience and len(curve) >= self._recipe.fewest_epochs
        return bool(is_stale or len(curve) >= self._recipe.epochs)
