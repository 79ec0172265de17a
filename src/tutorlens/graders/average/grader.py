"""Average the members' calibrated probabilities. All else that a grader finds comes from the first."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tutorlens.core.errors import TutorlensError
from tutorlens.features.batch import Batch
from tutorlens.graders import registry
from tutorlens.graders.protocol import Execution, Grader, Outcomes


class Member(NamedTuple):
    kind: str
    grader: Grader
    weight: float
    calibration: dict[str, list[float]]


def _folder_of(folder: Path, number: int) -> Path:
    return folder / f"member-{number}"


@dataclass
class Average:
    members: list[Member]

    @property
    def execution(self) -> Execution:
        are_quick = all(member.grader.execution is Execution.PROCESSES for member in self.members)
        return Execution.PROCESSES if are_quick else Execution.INLINE

    def predict(self, batch: Batch, tasks: Collection[str]) -> Outcomes:
        each = [member.grader.predict(batch, tasks).calibrated(member.calibration) for member in self.members]
        probabilities = {}
        for task in each[0].probabilities:
            knowing = [at for at, own in enumerate(each) if task in own.probabilities]
            weights = [self.members[at].weight for at in knowing]
            probabilities[task] = np.average([each[at].probabilities[task] for at in knowing], 0, weights)
        errors = {row: error for own in each for row, error in own.errors.items()}
        return replace(each[0], probabilities=probabilities, errors=errors)

    def save(self, folder: Path) -> dict[str, Any]:
        described = []
        for number, member in enumerate(self.members):
            (own := _folder_of(folder, number)).mkdir()
            described.append(member._asdict() | {"grader": member.grader.save(own)})
        return {"members": described}


def load(folder: Path, spec: dict[str, Any]) -> Average:
    members = []
    for number, own in enumerate(spec["members"]):
        kind = registry.stored_as(own["kind"])
        if kind is None:
            raise TutorlensError(f"{folder}: this tutorlens doesn't know a member's kind of grader. Upgrade tutorlens.")
        members.append(Member(**own | {"grader": kind.load(_folder_of(folder, number), own["grader"])}))
    return Average(members)
