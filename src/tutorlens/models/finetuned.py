"""Fine-tuned encoders in ONNX Runtime, with their probabilities averaged."""

import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from tutorlens.models.batch import Batch
from tutorlens.models.ngrams import Array
from tutorlens.models.runtime import in_parallel, open_session
from tutorlens.models.stack import softmax, spans
from tutorlens.models.tokenising import Encoded, Tokeniser
from tutorlens.tasks import Tasks

TOKENIZER_FILE = "tokenizer.json"


def encode_batch(batch: Batch, tokeniser: Tokeniser) -> list[Encoded]:
    encoded = list(map(tokeniser.encode, batch.records))
    batch.cautions |= {index: item.cautions for index, item in enumerate(encoded) if item.cautions}
    return encoded


def mean_probabilities(logits: Array, tasks: Tasks) -> dict[str, Array]:
    """From logits by member, row and column."""
    return {task: softmax(logits[..., span].astype(np.float64)).mean(axis=0) for task, span in spans(tasks).items()}


class Finetuned:
    def __init__(self, folder: Path, spec: dict[str, Any]) -> None:
        self._folder, self._spec = folder, spec
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokeniser = Tokeniser(tokenizer, spec["history"], spec["max_length"])
        self._sessions = [open_session(str(folder / name)) for name in spec["members"]]
        self._inputs = [node.name for node in self._sessions[0].get_inputs()]

    def _logits(self, item: Encoded) -> Array:
        arrays = {"ids": np.array([item.ids], np.int64), "types": np.array([item.types], np.int64)}
        feed = {name: arrays[name] for name in self._inputs}
        return np.vstack([session.run(None, feed)[0] for session in self._sessions])

    def predict(self, batch: Batch, tasks: Collection[str]) -> dict[str, Array]:
        logits = in_parallel(self._logits, encode_batch(batch, self._tokeniser))
        return mean_probabilities(np.stack(logits, axis=1), self._spec["tasks"])

    def export(self, folder: Path) -> dict[str, Any]:
        for file in (self._folder / TOKENIZER_FILE, *self._folder.glob("member-*")):
            shutil.copy(file, folder)
        return self._spec


load = Finetuned
