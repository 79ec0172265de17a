"""Stacks for the grades, the author and relevance, over shared features."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tutorlens.models.batch import Batch
from tutorlens.models.ngrams import Array
from tutorlens.models.stack import Stack
from tutorlens.models.weights import load_arrays, save_arrays

if TYPE_CHECKING:
    from tutorlens.models.encoder import Encoder

# Checks that feed the score, and are not the user's tasks: does a reply belong to its dialogue, and is it padded
# with stock phrases?
RELEVANCE, PADDING = "<relevance>", "<padding>"


@dataclass
class Stacked:
    stacks: dict[str, Stack]
    encoder: "Encoder | None" = None

    def predict(self, batch: Batch, tasks: Collection[str]) -> dict[str, Array]:
        batch.encoder = self.encoder
        wanted = [stack for stack in self.stacks.values() if any(task in tasks for task in stack.tasks)]
        return {task: values for stack in wanted for task, values in stack.predict(batch).items()}

    def export(self, folder: Path) -> dict[str, Any]:
        described = {}
        for name, stack in self.stacks.items():
            save_arrays(folder / f"{name}.safetensors", dict(stack.arrays()))
            described[name] = {"tasks": stack.tasks, "views": [h.view for h in stack.heads], "signals": stack.signals}
        return {"kind": "stacked", "stacks": described, "encoder": self.encoder.describe() if self.encoder else None}


def load(folder: Path, spec: dict[str, Any]) -> Stacked:
    stacks = {
        name: Stack.from_arrays(**described, arrays=load_arrays(folder / f"{name}.safetensors"))
        for name, described in spec["stacks"].items()
    }
    if spec["encoder"] is None:
        return Stacked(stacks)
    from tutorlens.models.encoder import Encoder

    return Stacked(stacks, Encoder(**spec["encoder"]))
