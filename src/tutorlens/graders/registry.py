"""The kinds of grader. A new kind is one folder and one line here."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tutorlens.core.errors import TutorlensError, unknown
from tutorlens.graders.protocol import Fitting, Grader

if TYPE_CHECKING:
    from tutorlens.fitting.recipe import Recipe


class Kind(NamedTuple):
    """A package with three modules, each imported only when it is needed: `settings`, `grader` and `fitting`."""

    package: str
    # What a manifest calls it.
    stored_as: str
    # What a recipe's `method` may call it.
    methods: tuple[str, ...]

    def recipe_class(self) -> type["Recipe"]:
        found: type[Recipe] = import_module(f"{self.package}.settings", __package__).Settings
        return found

    def load(self, folder: Path, spec: dict[str, Any]) -> Grader:
        grader: Grader = import_module(f"{self.package}.grader", __package__).load(folder, spec)
        return grader

    def fitting(self) -> Fitting:
        return import_module(f"{self.package}.fitting", __package__)


KINDS = [
    Kind(".two_stage", "stacked", ("two-stage", "stacked")),
    Kind(".tfidf", "tfidf", ("logistic-regression", "random-forest", "extra-trees", "xgboost")),
    Kind(".finetuned", "finetuned", ("finetune",)),
]
DEFAULT_METHOD = "two-stage"


def for_method(method: str) -> Kind:
    for kind in KINDS:
        if method in kind.methods:
            return kind
    raise TutorlensError(unknown("method", method, (method for kind in KINDS for method in kind.methods)))


def stored_as(name: object) -> Kind | None:
    return next((kind for kind in KINDS if kind.stored_as == name), None)
