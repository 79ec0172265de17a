"""Fine-tuned encoders in ONNX Runtime, with their probabilities averaged."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from tutorlens.core.arrays import Array, softmax, task_columns
from tutorlens.core.tasks import Tasks
from tutorlens.features.batch import Batch
from tutorlens.features.encoders.runtime import in_parallel, open_session
from tutorlens.features.encoders.tokenising import Encoded, Tokeniser
from tutorlens.graders.protocol import Execution, Outcomes

TOKENIZER_FILE = "tokenizer.json"


def averaged(logits: Array, items: Sequence[Encoded], tasks: Tasks) -> Outcomes:
    """From logits by member, item and column."""
    probabilities = {
        task: softmax(logits[..., columns].astype(np.float64)).mean(axis=0)
        for task, columns in task_columns(tasks).items()
    }
    return Outcomes(probabilities, {row: item.warnings for row, item in enumerate(items) if item.warnings})


class Finetuned:
    execution = Execution.INLINE

    def __init__(self, folder: Path, spec: dict[str, Any]) -> None:
        self._folder = folder
        self._spec = spec
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokeniser = Tokeniser(tokenizer, spec["history"], spec["max_length"])
        self._sessions = [open_session(str(folder / name)) for name in spec["members"]]
        self._inputs = [node.name for node in self._sessions[0].get_inputs()]

    def _logits(self, item: Encoded) -> Array:
        arrays = {"ids": np.array([item.ids], np.int64), "types": np.array([item.types], np.int64)}
        feed = {name: arrays[name] for name in self._inputs}
        return np.vstack([session.run(None, feed)[0] for session in self._sessions])

    def predict(self, batch: Batch, tasks: Collection[str]) -> Outcomes:
        items = list(map(self._tokeniser.encode, batch.records))
        logits = np.stack(in_parallel(self._logits, items), axis=1)
        return averaged(logits, items, self._spec["tasks"])

    def save(self, folder: Path) -> dict[str, Any]:
        for file in (self._folder / TOKENIZER_FILE, *self._folder.glob("member-*")):
            shutil.copy(file, folder)
        return self._spec


load = Finetuned
