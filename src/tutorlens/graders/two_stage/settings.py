"""The keys of a two-stage recipe."""

from typing import Annotated, ClassVar, Self

from msgspec import Meta, field
from msgspec.structs import replace

from tutorlens.core.errors import unknown
from tutorlens.core.rubrics import Rubric, every_turn_rubric
from tutorlens.core.tasks import DIMENSIONS, Tasks
from tutorlens.features.batch import ENCODER_VIEW, LANGUAGE_VIEW
from tutorlens.features.ngrams import VIEWS
from tutorlens.fitting.recipe import Amount, Count, Positive, Rate, Recipe, TokenLimit


class Settings(Recipe, kw_only=True):
    former_keys: ClassVar[dict[str, str]] = {"own_data": "style_data"}

    folds: Positive = 5
    views: dict[str, Rate] = field(default_factory=lambda: {"words": 2.0})
    author_views: dict[str, Rate] = field(default_factory=lambda: {"characters": 0.5, "phrases": 0.7, "shapes": 0.7})
    hidden: Count = 32
    decay: Amount = 40.0
    author_decay: Amount = 6.0
    style_data: Amount = 0.0
    chat_data: Amount = 0.0
    model_labels: Amount = 1.0
    harden: Amount = 0.0
    resize: Amount = 0.0
    misplaced: Amount = 0.0
    tutor_effects: Amount = 0.0
    relevance: bool = True
    unknown_tutor: bool = True

    encoder: str = ""
    revision: str = ""
    layers: Annotated[list[Positive], Meta(min_length=1, max_length=2)] = field(default_factory=lambda: [4, 6])
    max_length: TokenLimit = 128

    def learns_from_chats(self, tasks: Tasks) -> bool:
        """They go with the style data, and both have labels for the built-in dimensions alone."""
        return bool(self.chat_data and self.style_data and not DIMENSIONS.keys().isdisjoint(tasks))

    def rubric(self, tasks: Tasks) -> Rubric:
        return every_turn_rubric(tasks) if self.learns_from_chats(tasks) else super().rubric(tasks)

    def without_unknown_tutor(self) -> Self:
        return replace(self, unknown_tutor=False)

    def fault(self) -> str | None:
        offered = [*VIEWS, LANGUAGE_VIEW, ENCODER_VIEW]
        for key, views in (("views", self.views), ("author_views", self.author_views)):
            for view in views:
                if view not in offered:
                    return f"{key}: {unknown('view', view, offered)}"
            if ENCODER_VIEW in views and not self.encoder:
                return f"`{key}` holds the view `encoder`, but the key `encoder` is empty. Give `{key}` without it."
        if self.folds < 2:
            return "a two-stage model needs folds of 2 or more."
        return None

    def pretrained_models(self) -> list[tuple[str, str]]:
        return [(self.encoder, self.revision)] * bool(self.encoder) + super().pretrained_models()

    def libraries(self) -> list[str]:
        encoding = ["onnxruntime", "tokenizers"] if self.encoder else []
        return [*super().libraries(), *encoding]
