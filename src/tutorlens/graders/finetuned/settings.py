"""The keys of a fine-tuning recipe."""

import math
from typing import Any, Literal, Self

import msgspec

from tutorlens.core.errors import require_extra
from tutorlens.fitting.recipe import Amount, Positive, Rate, Recipe, Share, TokenLimit


class Settings(Recipe, kw_only=True):
    encoder: str = ""
    revision: str = ""
    max_length: TokenLimit = 128
    history: bool = False
    folds: Positive = 5
    epochs: Positive = 10
    fill_epochs: bool = False
    patience: Positive = 3
    batch_size: Positive = 16
    learning_rate: Rate = 2e-5
    warmup: Share = 0.1
    weight_decay: Amount = 0.01
    pooling: Literal["mean", "first"] = "mean"
    validation_split: Literal["problem", "reply"] = "problem"
    ensemble: Literal["average", "best"] = "average"
    on_cpu: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)

    @property
    def fewest_epochs(self) -> int:
        """Patience isn't spent on the warm-up."""
        return min(self.epochs, self.patience + max(math.floor(round(self.warmup * self.epochs, 9)), 1))

    def without_a_gpu(self) -> Self:
        # A revision belongs to its encoder.
        unpinned = {"revision": ""} if "encoder" in self.on_cpu else {}
        return msgspec.convert(msgspec.to_builtins(self) | unpinned | self.on_cpu | {"on_cpu": {}}, type(self))

    def pretrained_models(self) -> list[tuple[str, str]]:
        return [(self.encoder, self.revision), *super().pretrained_models()]

    def fault(self) -> str | None:
        try:
            self.without_a_gpu()
        except msgspec.ValidationError as error:
            return f"on_cpu: {error}."
        return None if self.encoder else "fine-tuning needs an encoder. Add --set encoder=NAME_OR_FOLDER."

    def require_installed(self) -> None:
        require_extra("finetune", "torch", "transformers", "onnxscript", "sentencepiece")

    def libraries(self) -> list[str]:
        return [*super().libraries(), "onnxruntime", "tokenizers", "torch", "transformers", "onnxscript"]
