"""The keys of a recipe that averages other recipes."""

from typing import Any, ClassVar

import msgspec

from tutorlens.core.rubrics import Rubric
from tutorlens.core.tasks import Tasks
from tutorlens.fitting.recipe import Rate, Recipe
from tutorlens.graders import registry


class Settings(Recipe, kw_only=True):
    recipe_lists: ClassVar[tuple[str, ...]] = ("members",)

    members: list[dict[str, Any]] = []  # noqa: RUF012 (msgspec copies it)
    weights: list[Rate] = []  # noqa: RUF012

    @property
    def recipes(self) -> list[Recipe]:
        """Each with this recipe's seed and own tasks, and with any device or precision that it names."""
        shared = {"seed": self.seed, "tasks": msgspec.to_builtins(self.tasks)}
        shared |= {key: getattr(self, key) for key in ("device", "precision") if getattr(self, key) != "auto"}
        return [
            msgspec.convert(own | shared, registry.for_method(own["method"]).recipe_class()) for own in self.members
        ]

    def pretrained_models(self) -> list[tuple[str, str]]:
        return [model for own in self.recipes for model in own.pretrained_models()]

    def rubric(self, tasks: Tasks) -> Rubric:
        return self.recipes[0].rubric(tasks)

    def fault(self) -> str | None:
        if len(self.members) < 2:
            return 'an average needs two recipes or more, as in members = ["fast", "logistic-regression"].'
        if len(self.weights) not in (0, len(self.members)):
            return f"weights has {len(self.weights)} numbers for {len(self.members)} members. Give one for each."
        if any(registry.for_method(own["method"]).prefix for own in self.members):
            return "a judge can't be averaged. Its own recipe already adds the offline signals."
        if self.balances or self.class_weights or self.noise.copies:
            return "an average neither balances nor augments. Put those keys in its members."
        return None

    def require_installed(self) -> None:
        for recipe in self.recipes:
            recipe.require_installed()

    def libraries(self) -> list[str]:
        return list(dict.fromkeys(name for recipe in self.recipes for name in recipe.libraries()))
