"""A reward function for TRL's trainers."""

from collections.abc import Sequence
from typing import Any

from tutorlens.formats.reader import read
from tutorlens.integrations.loading import PathName, resolve

_PASSED_ON = ("history", "reference", "problem", "student_state")


class Reward:
    """Each completion's `score`. The data set's `history`, `reference` and `problem` columns are used if present.

    It holds only the model's name, so that it pickles.
    """

    def __init__(self, model: PathName = "fast", *, rubric: PathName | None = None) -> None:
        self.__name__ = "tutorlens"
        self.model = model
        self.rubric = rubric
        resolve(model, rubric)  # a mistyped folder fails now, not in the first training step

    def __call__(self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float | None]:
        """TRL leaves out a reward of None, which only a grader that failed gives."""
        rows = [{"history": prompt, "reply": reply} for prompt, reply in zip(prompts, completions, strict=True)]
        for name in _PASSED_ON:
            for row, value in zip(rows, columns.get(name) or (), strict=False):
                row[name] = row.get(name) if value is None else value
        return [result.score for result in resolve(self.model, self.rubric).iter_grade(read(rows))]
