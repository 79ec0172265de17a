"""Two-stage classifiers for the grades, the checks and the author, over shared features."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tutorlens.core import blas
from tutorlens.core.arrays import Array
from tutorlens.core.tasks import PADDING, SOUNDNESS, TEACHING
from tutorlens.core.weights import load_arrays, save_arrays
from tutorlens.features.batch import Batch
from tutorlens.graders.protocol import Execution, Outcomes
from tutorlens.graders.two_stage.classifier import Classifier
from tutorlens.graders.two_stage.focus import Focus
from tutorlens.graders.two_stage.roles import RoleModel

if TYPE_CHECKING:
    from tutorlens.features.encoders.frozen import FrozenEncoder

_CLASSIFIERS_KEY = "stacks"  # in a manifest
_ROLES_FILE = "roles.safetensors"


@dataclass
class TwoStage:
    classifiers: dict[str, Classifier]
    encoder: "FrozenEncoder | None" = None
    roles: RoleModel | None = None

    @property
    def execution(self) -> Execution:
        return Execution.INLINE if self.encoder else Execution.PROCESSES

    @blas.one_thread()
    def predict(self, batch: Batch, tasks: Collection[str]) -> Outcomes:
        wanted = [own for own in self.classifiers.values() if any(task in tasks for task in own.tasks)]
        focus = None
        if self.roles and any(classifier.focused for classifier in wanted):
            focus = Focus(self.roles, batch, self.encoder)
        focused = focus.batch() if focus else batch
        probabilities: dict[str, Array] = {}
        for classifier in wanted:
            probabilities |= classifier.predict(focused if classifier.focused else batch, self.encoder)
        if focus is None:
            return Outcomes(probabilities)
        probabilities[SOUNDNESS] = focus.soundness()
        for check, adjusted in ((TEACHING, focus.teaching), (PADDING, focus.padding)):
            if check in probabilities:
                probabilities[check] = adjusted(probabilities[check])
        return Outcomes(probabilities, graded=focused)

    def save(self, folder: Path) -> dict[str, Any]:
        described = {}
        for name, classifier in self.classifiers.items():
            save_arrays(folder / f"{name}.safetensors", classifier.arrays())
            views = [head.view for head in classifier.heads]
            described[name] = {
                "tasks": classifier.tasks,
                "views": views,
                "signals": classifier.signals,
                "focused": classifier.focused,
            }
        if self.roles:
            save_arrays(folder / _ROLES_FILE, self.roles.arrays())
        encoder = msgspec.to_builtins(self.encoder.spec) if self.encoder else None
        return {_CLASSIFIERS_KEY: described, "encoder": encoder, "roles": self.roles is not None}


def load(folder: Path, spec: dict[str, Any]) -> TwoStage:
    classifiers = {
        name: Classifier.from_arrays(**described, arrays=load_arrays(folder / f"{name}.safetensors"))
        for name, described in spec[_CLASSIFIERS_KEY].items()
    }
    roles = RoleModel.from_arrays(load_arrays(folder / _ROLES_FILE)) if spec.get("roles") else None
    if spec["encoder"] is None:
        return TwoStage(classifiers, None, roles)
    from tutorlens.features.encoders.frozen import EncoderSpec, FrozenEncoder

    return TwoStage(classifiers, FrozenEncoder(EncoderSpec(**spec["encoder"])), roles)
