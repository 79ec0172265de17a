"""Fine-tuned classifiers while they are still in PyTorch, and their export to ONNX."""

import logging
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tutorlens.core.records import Record
from tutorlens.core.tasks import Tasks
from tutorlens.features.batch import Batch
from tutorlens.features.encoders.tokenising import Tokeniser
from tutorlens.fitting import pretrained
from tutorlens.graders.finetuned.classifier import Classifier
from tutorlens.graders.finetuned.grader import TOKENIZER_FILE, averaged
from tutorlens.graders.protocol import Execution, Outcomes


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

    execution = Execution.INLINE

    def only_first(self) -> "Ensemble":
        return replace(self, members=self.members[:1])

    def only_best(self) -> "Ensemble":
        return replace(self, members=[max(self.members, key=lambda member: member.best["macro_f1"])])

    def held_out(self) -> list[tuple["Ensemble", list[Record]]]:
        """Each member, with the records that it was not trained on."""
        return [(replace(self, members=[member]), member.validation) for member in self.members]

    def predict(self, batch: Batch, tasks: Collection[str]) -> Outcomes:
        items = list(map(self.tokeniser.encode, batch.records))
        logits = []
        with pretrained.running_on(self.device):
            for member in self.members:
                logits.append(member.classifier.to(self.device).logits(items))
                member.classifier.cpu()  # the device need hold only one at a time
        return averaged(np.stack(logits), items, self.tasks)

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / TOKENIZER_FILE).write_text(self.tokeniser.tokenizer.to_str(), encoding="utf-8")
        names = [f"member-{number}.onnx" for number in range(len(self.members))]
        for member, name in zip(self.members, names, strict=True):
            _export_onnx(member.classifier, folder / name)
        reading = {"history": self.tokeniser.history, "max_length": self.tokeniser.max_length}
        return {"members": names, "tasks": self.tasks, "encoder": self.encoder, **reading}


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
