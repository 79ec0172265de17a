"""Group results by their tutor, or by one of the input's columns."""

from collections.abc import Iterable, Sequence

from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.lessons import Audit
from tutorlens.core.records import Record, Result
from tutorlens.core.tasks import fold_name
from tutorlens.formats.columns import ALIASES, follow, is_blank

UNNAMED = "(none)"
# A result has these as keys, under whatever name the file gave them.
_OWN_COLUMNS = {alias: name for name in ("tutor", "dialogue_id", "turn") for alias in sum(ALIASES[name], (name,))}


def group_of(result: Record | Result | Audit, by: str | None) -> str:
    """The result's tutor, or its value in the column `by`."""
    value = follow(result.meta, by) if by else result.tutor
    if by and value is None and (own := _OWN_COLUMNS.get(fold_name(by))):
        value = getattr(result, own, None)
    return UNNAMED if is_blank(value) else str(value)


def check_grouping(groups: Iterable[str], by: str | None, example: Record | Result | Audit) -> None:
    if by not in (None, "tutor") and set(groups) == {UNNAMED}:
        columns = listing(["tutor", "dialogue_id", "turn", *example.meta])
        raise TutorlensError(f"--by {by}: no row has that column. Choose from: {columns}.")


class Grouping:
    """By several columns at once, or by the tutor if there are none."""

    def __init__(self, columns: Sequence[str] = ()) -> None:
        self.columns = list(dict.fromkeys(columns)) or ["tutor"]
        self._by: list[str | None] = list(dict.fromkeys(columns)) or [None]
        # By group: its value in each column.
        self.values: dict[str, list[str]] = {}

    @property
    def title(self) -> str:
        return " / ".join(self.columns)

    def name(self, result: Result | Audit) -> str:
        values = [group_of(result, by) for by in self._by]
        name = " / ".join(values)
        self.values[name] = values
        return name

    def check(self, example: Result | Audit) -> None:
        for position, by in enumerate(self._by):
            check_grouping((values[position] for values in self.values.values()), by, example)
