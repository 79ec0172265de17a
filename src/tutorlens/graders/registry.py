"""The kinds of grader. A new kind is one folder and one line here."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tutorlens.core.errors import TutorlensError, unknown
from tutorlens.core.questions import Task
from tutorlens.graders.manifest import Manifest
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
    # If set, a model's name that starts with this needs no folder.
    prefix: str = ""

    def recipe_class(self) -> type["Recipe"]:
        found: type[Recipe] = import_module(f"{self.package}.settings", __package__).Settings
        return found

    def load(self, folder: Path, spec: dict[str, Any]) -> Grader:
        grader: Grader = import_module(f"{self.package}.grader", __package__).load(folder, spec)
        return grader

    def named(self, name: str, own_tasks: Mapping[str, Task]) -> tuple[Manifest, Grader]:
        module = import_module(f"{self.package}.grader", __package__)
        found: tuple[Manifest, Grader] = module.named(name.removeprefix(self.prefix), own_tasks)
        return found

    def fitting(self) -> Fitting:
        return import_module(f"{self.package}.fitting", __package__)


KINDS = [
    Kind(".two_stage", "stacked", ("two-stage", "stacked")),
    Kind(".tfidf", "tfidf", ("logistic-regression", "random-forest", "extra-trees", "xgboost")),
    Kind(".finetuned", "finetuned", ("finetune",)),
    Kind(".average", "average", ("average",)),
    Kind(".judge", "judge", ("judge",), prefix="judge:"),
]
DEFAULT_METHOD = "two-stage"


def for_method(method: str) -> Kind:
    for kind in KINDS:
        if method in kind.methods:
            return kind
    raise TutorlensError(unknown("method", method, (method for kind in KINDS for method in kind.methods)))


def for_name(model: object) -> Kind | None:
    return next(
        (kind for kind in KINDS if kind.prefix and isinstance(model, str) and model.startswith(kind.prefix)), None
    )


def stored_as(name: object) -> Kind | None:
    return next((kind for kind in KINDS if kind.stored_as == name), None)


def for_this_machine(recipe: "Recipe") -> "Recipe":
    """With the choices made that depend on the device."""
    choose = getattr(for_method(recipe.method).fitting(), "for_this_machine", None)
    chosen: Recipe = choose(recipe) if choose else recipe
    return chosen
