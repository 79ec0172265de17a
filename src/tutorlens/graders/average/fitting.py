"""Fit each member on the same rows."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tutorlens.core.records import Record
from tutorlens.core.tasks import Tasks
from tutorlens.graders import registry
from tutorlens.graders.average.grader import Average, Member
from tutorlens.graders.average.settings import Settings
from tutorlens.graders.protocol import Fitted


def for_this_machine(recipe: Settings) -> Settings:
    members = [msgspec.to_builtins(registry.for_this_machine(own)) for own in recipe.recipes]
    return msgspec.structs.replace(recipe, members=members)


def check(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> None:
    for own in recipe.recipes:
        registry.for_method(own.method).fitting().check(records, own, tasks)


def fit(records: Sequence[Record], recipe: Settings, tasks: Tasks) -> Fitted:
    """No member's threshold for "unknown" would hold for the mean, so none is fitted."""
    weights = recipe.weights or [1.0] * len(recipe.members)
    members = []
    each = []
    for own, weight in zip(recipe.recipes, weights, strict=True):
        kind = registry.for_method(own.method)
        each.append(kind.fitting().fit(records, own.without_unknown_tutor(), tasks))
        members.append(Member(kind.stored_as, each[-1].grader, weight, each[-1].calibration))
    fitted = Fitted(Average(members))
    for task, labels in tasks.items():
        offsets = [own.offsets.get(task, [0.0] * len(labels)) for own in each]
        fitted.offsets[task] = np.average(offsets, 0, weights).tolist()
    fitted.added_data = list({source.name: source for own in each for source in own.added_data}.values())
    fitted.checkpoints = [folder for own in each for folder in own.checkpoints]
    return fitted
