"""A reward function for TRL's trainers."""

from collections.abc import Sequence
from typing import Any

from tutorlens.core import limits
from tutorlens.core.errors import RowError
from tutorlens.core.parts import content_text
from tutorlens.core.values import plain
from tutorlens.core.visible import composed, without_reasoning
from tutorlens.formats.reader import read
from tutorlens.integrations.loading import PathName, resolve

_PASSED_ON = ("history", "reference", "problem", "student_state")


def _text_of(completion: Any) -> str:
    """Whatever a policy writes is plain text. What can't be graded is an empty reply, which earns nothing."""
    if isinstance(completion, list):
        completion = [own for own in completion if not (isinstance(own, dict) and own.get("role") in ("tool", "user"))]
    try:
        text = without_reasoning(content_text(completion))
    except RowError:
        return ""
    return composed(text.encode(errors="replace").decode()) if len(text) <= limits.REPLY_CHARS else ""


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
        rows = [{"history": prompt, "reply": ""} for prompt in prompts]
        for name in _PASSED_ON:
            for row, value in zip(rows, plain(columns.get(name)) or (), strict=False):
                row[name] = row.get(name) if value is None else value
        records = list(read(rows))
        for record, completion in zip(records, plain(completions), strict=True):
            record.reply = _text_of(completion)
        return [result.score for result in resolve(self.model, self.rubric).iter_grade(records)]
