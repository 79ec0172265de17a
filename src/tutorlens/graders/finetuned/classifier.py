"""An encoder with one linear head for all tasks, its loss, and its batches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from tutorlens.core.arrays import Array
from tutorlens.features.encoders.tokenising import Encoded
from tutorlens.fitting import pretrained
from tutorlens.graders.finetuned.dropout import quicken

_SORTING_POOL = 32  # batches


class Classifier(nn.Module):
    def __init__(self, folder: Path, outputs: int, pooling: str) -> None:
        super().__init__()
        self.encoder = pretrained.load("AutoModel", folder)
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None
        self.pooling = pooling
        self.uses_types = getattr(self.encoder.config, "type_vocab_size", 0) > 1
        self.padding = getattr(self.encoder.config, "pad_token_id", None) or 0
        self.dropout = nn.Dropout(0.1)
        self.head = nn.Linear(self.encoder.config.hidden_size, outputs)
        quicken(self)

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor | None = None) -> Tensor:
        segments = {"token_type_ids": types} if self.uses_types else {}
        states = self.encoder(input_ids=ids, attention_mask=mask, **segments).last_hidden_state
        if self.pooling == "first":
            pooled = states[:, 0]
        else:
            pooled = states.mean(1) if mask is None else (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        logits: Tensor = self.head(self.dropout(pooled))
        return logits

    def pad(self, items: Sequence[Encoded]) -> list[Tensor]:
        arrays = np.zeros((3, len(items), max(len(item.ids) for item in items)), np.int64)
        arrays[0] = self.padding
        for row, item in enumerate(items):
            arrays[:, row, : len(item.ids)] = item.ids, item.types, [1] * len(item.ids)
        device = self.head.weight.device
        return list(torch.from_numpy(arrays).to(device, non_blocking=device.type == "cuda"))

    @torch.inference_mode()
    def logits(self, items: Sequence[Encoded], batch_size: int = 32) -> Array:
        self.eval()
        order = np.argsort([len(item.ids) for item in items], kind="stable")
        outputs = np.zeros((len(items), self.head.out_features), np.float32)
        for start in range(0, len(items), batch_size):
            rows = order[start : start + batch_size]
            outputs[rows] = self(*self.pad([items[row] for row in rows])).float().cpu().numpy()
        return outputs

    @contextmanager
    def only_tokens(self, items: Sequence[Encoded]) -> Iterator[None]:
        """Train just the embedding rows that occur. The others get no gradient, yet would cost the optimiser most."""
        table = self.encoder.get_input_embeddings()
        used = sorted({self.padding, *(token for item in items for token in item.ids)})
        compact = _CompactEmbedding(table, torch.tensor(used, device=table.weight.device))
        self.encoder.set_input_embeddings(compact)
        try:
            yield
        finally:
            table.weight.data[used] = compact.weight.data
            self.encoder.set_input_embeddings(table)


class _CompactEmbedding(nn.Module):
    def __init__(self, table: nn.Embedding, used: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(table.weight.data[used].clone())
        self._row_of = torch.zeros(table.num_embeddings, dtype=torch.long, device=used.device)
        self._row_of[used] = torch.arange(len(used), device=used.device)

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(self._row_of[ids], self.weight)


def weighted_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The batch mean of w_y · −log p(y): equation 3 of Chen et al. 2025. Rows labelled -1 are left out.

    PyTorch's own weighted mean divides by the sum of the weights instead.
    """
    total = nn.functional.cross_entropy(logits.float(), labels, weights, ignore_index=-1, reduction="sum")
    return total / (labels >= 0).sum().clamp(min=1)


def shuffled_batches(lengths: Array, batch_size: int, rng: np.random.Generator, rows: int = 0) -> list[Array]:
    """Random batches of texts of about one length, which saves most of the padding."""
    order = np.resize(rng.permutation(len(lengths)), max(rows, len(lengths)))
    batches = []
    for start in range(0, len(order), batch_size * _SORTING_POOL):
        pool = order[start : start + batch_size * _SORTING_POOL]
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches += np.split(pool, range(batch_size, len(pool), batch_size))
    return [batches[index] for index in rng.permutation(len(batches))]
