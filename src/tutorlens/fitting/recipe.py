"""The keys that every recipe has. Each kind of grader adds its own in a subclass. docs/recipes.md explains them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from msgspec import Meta, Struct, field

from tutorlens.core.errors import require_extra
from tutorlens.core.questions import Task
from tutorlens.core.records import Record
from tutorlens.core.rubrics import Rubric, mistake_rubric
from tutorlens.core.tasks import DIMENSIONS, Tasks

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(gt=0)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Rate = Annotated[float, Meta(gt=0, le=1e9)]
Share = Annotated[float, Meta(ge=0, le=1)]
TokenLimit = Annotated[int, Meta(ge=8)]


def name_and_revision(model: str) -> tuple[str, str]:
    """A model on the Hub may be written NAME@REVISION."""
    name, _, revision = model.rpartition("@")
    return (name, revision) if name and not Path(model).is_dir() else (model, "")


class Noise(Struct, forbid_unknown_fields=True):
    copies: Count = 0
    ratio: Share = 0.1
    unit: Literal["word", "character"] = "word"
    operations: Annotated[list[Literal["insert", "delete", "replace", "swap"]], Meta(min_length=1)] = field(
        default_factory=lambda: ["insert", "delete", "replace", "swap"]
    )


class Contextual(Struct, forbid_unknown_fields=True):
    models: list[str] = []
    ratio: Share = 0.15
    top_k: Positive = 5
    most_copies: Count = 0
    protect: list[str] = []


class Recipe(Struct, forbid_unknown_fields=True, kw_only=True):
    # Earlier names of keys, which stored recipes still use.
    former_keys: ClassVar[dict[str, str]] = {}
    # A bundled model. If there is one, `train` always measures, and the card shows that model's figures too.
    measured_against: ClassVar[str] = ""
    names_authors: ClassVar[bool] = True
    # Keys that list other recipes, by name or as tables. Loading puts each one's full table in its place.
    recipe_lists: ClassVar[tuple[str, ...]] = ()

    name: Annotated[str, Meta(pattern=r"^[^@\n]{1,80}$")] = "custom"
    description: str = ""
    method: str = ""
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    predict: list[str] = []
    tasks: dict[str, Task] = {}

    class_weights: bool = False
    oversample: bool = False
    class_rows: Count = 0
    balance_task: str = ""
    noise: Noise = field(default_factory=Noise)
    contextual: Contextual = field(default_factory=Contextual)

    # Wherever PyTorch runs, which contextual augmentation does under any method.
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"

    @property
    def balances(self) -> bool:
        return bool(self.oversample or self.class_rows or self.contextual.models)

    @property
    def label_sets(self) -> dict[str, tuple[str, ...]]:
        """The tasks whose columns are read as labels."""
        return DIMENSIONS | {name: task.names for name, task in self.tasks.items()}

    def rubric(self, tasks: Tasks) -> Rubric:
        """How a model that is fitted on these tasks makes its score."""
        return mistake_rubric(tasks)

    def chosen(self, records: Sequence[Record]) -> Sequence[Record]:
        """Those of the user's records that it is fitted and scored on."""
        return records

    def pretrained_models(self) -> list[tuple[str, str]]:
        """Each one's name, and the revision that is pinned, if any."""
        return list(map(name_and_revision, self.contextual.models))

    def without_unknown_tutor(self) -> Self:
        """The same, less any work that only sets the threshold for "unknown"."""
        return self

    def fault(self) -> str | None:
        """Why the kind's own keys can't work together, and the fix."""
        return None

    def require_installed(self) -> None:
        if self.contextual.models:
            require_extra("finetune", "torch", "transformers", "sentencepiece")

    def libraries(self) -> list[str]:
        """The distributions whose versions the model records."""
        return ["tutorlens", "numpy", "scipy"]
