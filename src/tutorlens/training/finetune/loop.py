"""Train one classifier, with early stopping and a checkpoint after every epoch."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from tutorlens.analysis import metrics
from tutorlens.atomic import replacing
from tutorlens.errors import TutorlensError
from tutorlens.models.ngrams import Array
from tutorlens.models.stack import spans
from tutorlens.models.tokenising import Encoded
from tutorlens.tasks import Tasks
from tutorlens.training import pretrained
from tutorlens.training.finetune.classifier import Classifier, shuffled_batches, weighted_loss
from tutorlens.training.labels import class_weights
from tutorlens.training.progress import bar, log
from tutorlens.training.recipe import Recipe


class Part(NamedTuple):
    items: list[Encoded]
    labels: dict[str, Array]


def score(logits: Array, labels: dict[str, Array], tasks: Tasks) -> tuple[float, float]:
    """Macro-F1 and accuracy, averaged over the tasks that have labels."""
    matrices = [
        metrics.confusion(labels[task][known], logits[known, span].argmax(axis=1), len(tasks[task]))
        for task, span in spans(tasks).items()
        if (known := labels[task] >= 0).any()
    ]
    figures = [(float(metrics.macro_f1(matrix)), float(metrics.accuracy(matrix))) for matrix in matrices]
    f1, accuracy = np.mean(figures or [(0.0, 0.0)], axis=0)
    return float(f1), float(accuracy)


class Trainer:
    def __init__(self, model: Classifier, training: Part, recipe: Recipe, tasks: Tasks, seed: int) -> None:
        self._model, self._training, self._recipe, self._tasks, self._seed = model, training, recipe, tasks, seed
        self._device = model.head.weight.device
        self._precision = pretrained.choose_precision(recipe.precision, self._device)
        self._scaler = torch.GradScaler(self._device.type, enabled=self._precision == torch.float16)
        decays = {id(module.weight) for module in model.modules() if isinstance(module, torch.nn.Linear)}
        groups = [
            {
                "params": [p for p in model.parameters() if (id(p) in decays) == flag],
                "weight_decay": recipe.weight_decay * flag,
            }
            for flag in (True, False)
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=True)
        self.steps_an_epoch = math.ceil(len(training.items) / recipe.batch_size)
        self._weights = {}
        for task, labels in tasks.items():
            weights = class_weights(training.labels[task], len(labels)) if recipe.class_weights else [1] * len(labels)
            self._weights[task] = torch.tensor(weights, dtype=torch.float32, device=self._device)

    def _learning_rate(self, step: int) -> float:
        """Linear warm-up, then linear decay."""
        total = self._recipe.epochs * self.steps_an_epoch
        warm = max(1, round(self._recipe.warmup * total))
        return self._recipe.learning_rate * min((step + 1) / warm, (total - step) / max(1, total - warm))

    def epoch(self, number: int, title: str = "") -> float:
        """Returns the training accuracy. Randomness depends on the seed and `number` alone, so a run can resume."""
        rng = np.random.default_rng([self._seed, number])
        torch.manual_seed(int(rng.integers(2**62)))
        items, labels = self._training
        batches = shuffled_batches(np.array([len(item.ids) for item in items]), self._recipe.batch_size, rng)
        seen = np.zeros((len(items), self._model.head.out_features), np.float32)
        self._model.train()
        for step, rows in enumerate(bar(batches, f"{title} epoch {number + 1}"), number * self.steps_an_epoch):
            with pretrained.autocast(self._device, self._precision):
                logits = self._model(*self._model.pad([items[row] for row in rows]))
            losses = [
                weighted_loss(
                    logits[:, span], torch.from_numpy(labels[task][rows]).to(self._device), self._weights[task]
                )
                for task, span in spans(self._tasks).items()
            ]
            self._step(torch.stack(losses).mean(), step)
            seen[rows] = logits.detach().float().cpu().numpy()
        return score(seen, labels, self._tasks)[1]

    def _step(self, loss: torch.Tensor, step: int) -> None:
        if not loss.isfinite():
            raise TutorlensError(
                f"the loss is not finite at step {step + 1}. Lower learning_rate, or use --set precision=fp32."
            )
        for group in self._optimiser.param_groups:
            group["lr"] = self._learning_rate(step)
        torch.autograd.backward(self._scaler.scale(loss))
        self._scaler.unscale_(self._optimiser)
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0, foreach=True)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()

    def run(self, validation: Part, checkpoint: Path, title: str) -> list[dict[str, float]]:
        """Leaves the best epoch's weights in the model, and returns each epoch's figures."""
        state: dict[str, Any] = {"curve": []}
        if checkpoint.exists():
            state = torch.load(checkpoint, self._device, weights_only=True)
            log.info("%s: resuming after epoch %d", title, len(state["curve"]))
            if "model" in state:
                self._model.load_state_dict(state.pop("model"))
                self._optimiser.load_state_dict(state.pop("optimiser"))
                self._scaler.load_state_dict(state.pop("scaler"))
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
            parts = {"model": self._model, "optimiser": self._optimiser, "scaler": self._scaler}
            onward = {} if self._is_done(curve) else {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
            with replacing(checkpoint) as draft, draft.open("wb") as file:
                torch.save(state | onward, file)
        self._model.load_state_dict(state["best"])
        return curve

    def _is_done(self, curve: list[dict[str, float]]) -> bool:
        since_best = len(curve) - 1 - np.argmax([point["macro_f1"] for point in curve]) if curve else 0
        since_warm = len(curve) - self._recipe.warmup * self._recipe.epochs  # patience isn't spent on the warm-up
        return bool(
            len(curve) >= self._recipe.epochs or min(since_best, math.ceil(since_warm)) >= self._recipe.patience
        )
