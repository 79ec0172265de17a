"""Fit the reader's network. `Network.deep` is the same model in NumPy, and `fit` checks that they agree."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tools import fit_linear
from tools.network_examples import Example, Group
from tutorlens.reading.learned.inputs import BITS, LINEAR_COLUMNS, WORD_COLUMNS, Inputs, inputs_of
from tutorlens.reading.learned.network import ACTS, SENTENCE_CUES, TURN_CUES, VERDICTS, Network

Arrays = dict[str, np.ndarray]


class Settings(NamedTuple):
    width: int = 24
    sentence_width: int = 64
    turn_width: int = 64
    least_word_uses: int = 3
    least_uses: int = 14
    epochs: int = 11
    turns_a_batch: int = 128
    vector_rate: float = 0.007
    rate: float = 0.002
    ngram_dropout: float = 0.4
    dropout: float = 0.2
    seed: int = 0


class Batch(NamedTuple):
    examples: Sequence[Example]
    inputs: Inputs
    # By turn. A label that isn't known is -1.
    verdicts: Tensor
    acts: Tensor
    cues: Tensor
    weights: Tensor
    # By sentence.
    sentence_cues: Tensor


def _owners(starts: np.ndarray, size: int) -> Tensor:
    return torch.from_numpy(np.arange(len(starts)).repeat(np.diff(starts, append=size)))


def _highest(values: Tensor, starts: np.ndarray) -> Tensor:
    owners = _owners(starts, len(values))[:, None].expand_as(values)
    return values.new_zeros(len(starts), values.shape[1]).scatter_reduce(0, owners, values, "amax", include_self=False)


class Model(nn.Module):
    def __init__(self, buckets: np.ndarray, signals: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.rows = _rows(buckets)
        self.vectors = nn.EmbeddingBag(len(buckets) + 1, settings.width, mode="sum", sparse=True, padding_idx=0)
        nn.init.normal_(self.vectors.weight[1:], std=0.02)
        self.sentence = nn.Linear(settings.width, settings.sentence_width)
        self.turn = nn.Linear(3 * settings.sentence_width + signals, settings.turn_width)
        self.context = nn.Linear(3 * settings.turn_width, settings.turn_width)
        self.sentence_cues = nn.Linear(settings.sentence_width, len(SENTENCE_CUES))
        self.turn_cues = nn.Linear(2 * settings.turn_width, len(VERDICTS) + len(ACTS) + len(TURN_CUES))

    def _dropped(self, values: Tensor) -> Tensor:
        return functional.dropout(values, self.settings.dropout, self.training)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        rows = torch.from_numpy(self.rows[inputs.buckets])
        kept = 1 - self.settings.ngram_dropout * self.training
        if self.training:
            rows = rows * (torch.rand(rows.shape) < kept)
        pooled = _highest(self.vectors(rows) / kept, inputs.sentence_starts).relu()
        sentences = self.sentence(self._dropped(pooled)).relu()
        starts = inputs.turn_starts
        lasts = np.append(starts[1:], len(sentences)) - 1
        parts = self._dropped(torch.hstack([_highest(sentences, starts), sentences[starts], sentences[lasts]]))
        turns = self.turn(torch.hstack([parts, torch.from_numpy(inputs.signals)])).relu()
        padded = self._dropped(torch.vstack([turns, torch.zeros_like(turns[:1])]))
        hidden = self.context(torch.hstack([turns, *padded[torch.from_numpy(inputs.context.T)]])).relu()
        return self.sentence_cues(sentences), self.turn_cues(torch.hstack([turns, hidden]))


def _batch(examples: Sequence[Example]) -> Batch:
    def choices(name: str, labels: Sequence[str]) -> Tensor:
        return torch.tensor([labels.index(own.labels[name]) if name in own.labels else -1 for own in examples])

    cues = [[float(own.labels.get(name, -1)) for name in (*TURN_CUES, *SENTENCE_CUES[-2:])] for own in examples]
    by_sentence = [
        [float(position in own.sentences[cue]) if cue in own.sentences else -1.0 for cue in SENTENCE_CUES]
        for own in examples
        for position in range(len(own.turn.sentences))
    ]
    weights = torch.tensor([own.weight for own in examples])
    inputs = inputs_of([own.turn for own in examples])
    verdicts, acts = choices("verdict", VERDICTS), choices("act", ACTS)
    return Batch(examples, inputs, verdicts, acts, torch.tensor(cues), weights, torch.tensor(by_sentence))


def batches(groups: Sequence[Group], size: int) -> list[Batch]:
    found = []
    waiting: list[Example] = []
    for group in groups:
        waiting += group
        if len(waiting) >= size or group is groups[-1]:
            found.append(_batch(waiting))
            waiting = []
    return found


def _yes_or_no(logits: Tensor, labels: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, labels.clip(0), reduction="none")
    return (losses * (labels >= 0)).sum(dim=1)


def _loss(model: Model, batch: Batch) -> Tensor:
    by_sentence, by_turn = model(batch.inputs)
    verdicts, acts, cues = by_turn.split([len(VERDICTS), len(ACTS), len(TURN_CUES)], dim=1)
    in_any_sentence = _highest(by_sentence[:, -2:], batch.inputs.turn_starts)
    losses = _yes_or_no(torch.hstack([cues, in_any_sentence]), batch.cues)
    losses += 2 * functional.cross_entropy(verdicts, batch.verdicts, ignore_index=-1, reduction="none")
    losses += functional.cross_entropy(acts, batch.acts, ignore_index=-1, reduction="none")
    sentence_weights = batch.weights[_owners(batch.inputs.turn_starts, len(by_sentence))]
    total = losses @ batch.weights + 0.5 * _yes_or_no(by_sentence, batch.sentence_cues) @ sentence_weights
    return total / len(losses)


def vocabulary(groups: Sequence[Group], settings: Settings) -> tuple[np.ndarray, int]:
    """The buckets in use, and how many of the first are common enough for a vector."""
    every = np.vstack([batch.inputs.buckets for batch in batches(groups, 4096)])
    uses, word_uses, linear_uses = (
        np.bincount(every[:, :columns].ravel(), minlength=1 << BITS) for columns in (None, WORD_COLUMNS, LINEAR_COLUMNS)
    )
    is_common = (uses >= settings.least_uses) | (word_uses >= settings.least_word_uses)
    is_rare = ~is_common & ((linear_uses >= 3) | (word_uses >= 2))
    return np.concatenate([np.flatnonzero(is_common), np.flatnonzero(is_rare)]).astype(np.int32), int(is_common.sum())


def _rows(buckets: np.ndarray) -> np.ndarray:
    rows = np.zeros(1 << BITS, np.int64)
    rows[buckets] = np.arange(1, len(buckets) + 1)
    return rows


def _stored(model: Model) -> Arrays:
    """As a network of one member."""
    arrays = {f"0.{name}": tensor.numpy() for name, tensor in model.state_dict().items()}
    vectors = arrays.pop("0.vectors.weight")
    scale = np.abs(vectors).max() / 127
    return arrays | {"vectors": (vectors / scale).round().astype(np.int8), "vectors.scale": np.float32([scale])}


def joined(members: Sequence[Arrays]) -> Arrays:
    """One network of them all. Their linear models are averaged."""
    layers = {
        f"{at}{name[1:]}": array for at, own in enumerate(members) for name, array in own.items() if name[0] == "0"
    }
    tables = {name: np.hstack([own[name] for own in members]) for name in ("vectors", "vectors.scale")}
    linear = np.mean([own["linear"] * own["linear.scale"] for own in members], axis=0)
    return layers | tables | fit_linear.stored(linear) | {"buckets": members[0]["buckets"]}


def fit(groups: Sequence[Group], buckets: np.ndarray, common: int, settings: Settings) -> Arrays:
    torch.manual_seed(settings.seed)
    torch.set_num_threads(1)
    rng = random.Random(settings.seed)
    training = batches(rng.sample(groups, len(groups)), settings.turns_a_batch)
    model = Model(buckets[:common], training[0].inputs.signals.shape[1], settings)
    dense = [parameter for name, parameter in model.named_parameters() if name != "vectors.weight"]
    optimisers = [
        torch.optim.SparseAdam([model.vectors.weight], settings.vector_rate),
        torch.optim.AdamW(dense, settings.rate, weight_decay=0.05),
    ]
    steps = settings.epochs * len(training)
    schedules = [torch.optim.lr_scheduler.LinearLR(own, 1, 0, steps) for own in optimisers]
    for _ in range(settings.epochs):
        for batch in rng.sample(training, len(training)):
            model.zero_grad()
            _loss(model, batch).backward()
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
    model.eval()
    arrays = _stored(model) | {"buckets": buckets}
    network = Network(arrays)
    inputs = training[0].inputs
    with torch.no_grad():
        for ours, stored in zip(model(inputs), network.deep(inputs, network.rows(inputs)), strict=True):
            assert np.abs(ours.numpy() - stored).mean() < 0.1, "the stored network computes something else"
    return arrays | fit_linear.fit([(batch.examples, batch.inputs) for batch in training], _rows(buckets))
