"""The keys of a TF-IDF baseline's recipe."""

from importlib import metadata
from typing import Annotated

from msgspec import Meta, field

from tutorlens.core.errors import require_extra, unknown
from tutorlens.features.ngrams import VIEWS
from tutorlens.fitting.recipe import Positive, Rate, Recipe


class Settings(Recipe, kw_only=True):
    features: Annotated[list[str], Meta(min_length=1)] = field(default_factory=lambda: ["unigrams"])
    history: bool = False
    trees: Positive = 100
    inverse_penalty: Rate = 1.0

    def fault(self) -> str | None:
        return next((unknown("baseline view", view, VIEWS) for view in self.features if view not in VIEWS), None)

    def require_installed(self) -> None:
        super().require_installed()
        if self.method == "xgboost":
            require_extra("finetune", "xgboost")
        require_extra("train", "sklearn")

    def libraries(self) -> list[str]:
        if self.method == "xgboost":  # installed as xgboost or as xgboost-cpu
            return [*super().libraries(), *metadata.packages_distributions()["xgboost"]]
        return [*super().libraries(), "scikit-learn"]
