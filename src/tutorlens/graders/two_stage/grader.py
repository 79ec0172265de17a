"""Two-stage classifiers for the grades, the checks and the author, over shared features."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tutorlens.core.arrays import Array
from tutorlens.core.weights import load_arrays, save_arrays
from tutorlens.features.batch import Batch
from tutorlens.graders.protocol import Execution, Outcomes
from tutorlens.graders.two_stage.classifier import Classifier

if TYPE_CHECKING:
    from tutorlens.features.encoders.frozen import FrozenEncoder

_CLASSIFIERS_KEY = "stacks"  # in a manifest


@dataclass
class TwoStage:
    classifiers: dict[str, Classifier]
    encoder: "FrozenEncoder | None" = None

    @property
    def execution(self) -> Execution:
        return Execution.INLINE if self.encoder else Execution.PROCESSES

    def predict(self, batch: Batch, tasks: Collection[str]) -> Outcomes:
        probabilities: dict[str, Array] = {}
        for classifier in self.classifiers.values():
            if any(task in tasks for task in classifier.tasks):
                probabilities |= classifier.predict(batch, self.encoder)
        return Outcomes(probabilities)

    def save(self, folder: Path) -> dict[str, Any]:
        described = {}
        for name, classifier in self.classifiers.items():
            save_arrays(folder / f"{name}.safetensors", classifier.arrays())
            views = [head.view for head in classifier.heads]
            described[name] = {"tasks": classifier.tasks, "views": views, "signals": classifier.signals}
        encoder = msgspec.to_builtins(self.encoder.spec) if self.encoder else None
        return {_CLASSIFIERS_KEY: described, "encoder": encoder}


def load(folder: Path, spec: dict[str, Any]) -> TwoStage:
    classifiers = {
        name: Classifier.from_arrays(**described, arrays=load_arrays(folder / f"{name}.safetensors"))
        for name, described in spec[_CLASSIFIERS_KEY].items()
    }
    if spec["encoder"] is None:
        return TwoStage(classifiers)
    from tutorlens.features.encoders.frozen import EncoderSpec, FrozenEncoder

    return TwoStage(classifiers, FrozenEncoder(EncoderSpec(**spec["encoder"])))
