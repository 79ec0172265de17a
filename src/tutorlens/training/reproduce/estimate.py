"""A rough time for fine-tuning on this CPU."""

import time
from collections.abc import Iterable

import torch

from tutorlens.core.progress import log
from tutorlens.fitting import pretrained
from tutorlens.graders.finetuned.fitting import tokeniser_for
from tutorlens.graders.finetuned.settings import Settings as Finetuning
from tutorlens.training.reproduce.runner import Run

_SHARE_OF_PEAK = 0.6


def _operations_a_second(precision: torch.dtype) -> float:
    matrix = torch.ones(1024, 1024, dtype=precision)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - start)
    return 2 * 1024**3 / min(times) * _SHARE_OF_PEAK


def announce(runs: Iterable[Run]) -> None:
    soonest = latest = 0.0
    for run in runs:
        recipe = run.recipe
        if isinstance(recipe, Finetuning) and (device := pretrained.choose_device(recipe.device)).type == "cpu":
            folder = pretrained.fetch(recipe.encoder, recipe.revision)[0]
            config, tokeniser = pretrained.load("AutoConfig", folder), tokeniser_for(folder, recipe)
            tokens = 0.8 * sum(len(tokeniser.encode(record).ids) for record in run.training)
            is_filled = (recipe.oversample or recipe.contextual.models or recipe.fill_epochs) and not recipe.class_rows
            growth = (1 + recipe.noise.copies) * (2.3 if is_filled else 1)
            # A layer has about 12·H² weights, and training costs 6 operations a weight and token.
            operations = 72 * config.num_hidden_layers * config.hidden_size**2 * tokens * growth * recipe.folds
            hours = operations / _operations_a_second(pretrained.choose_precision(recipe.precision, device)) / 3600
            soonest += hours * recipe.fewest_epochs
            latest += hours * recipe.epochs
    if latest:
        span = " to ".join(dict.fromkeys(f"{hours:.1f}" for hours in (soonest, latest)))
        log.warning(
            "there is no GPU: estimated time %s hours. A stopped run resumes, and --preset cpu is far quicker.", span
        )
