"""The rows that `probe` writes."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from tutorlens.core.records import Record
from tutorlens.core.tasks import DIMENSIONS, TEACHING_COLUMN, fold_name
from tutorlens.formats import native
from tutorlens.formats.earlier import Cells, Kind

# Tells a probe's replies from a log's.
_MODEL_COLUMN = "probed_model"
_LABEL_COLUMNS = set(map(fold_name, (*DIMENSIONS, TEACHING_COLUMN, "label_source", "rater", "annotator", "reply_id")))


def _is_label(column: str) -> bool:
    return fold_name(column.partition(".")[0]) in _LABEL_COLUMNS


def about_old_replies(turns: Sequence[Record]) -> list[str]:
    """Any column beside a reply may be its label, since users name their own tasks."""
    return sorted({column for turn in turns for column in turn.meta if turn.reply or _is_label(column)})


def of(reply: Record, dropped: Sequence[str], model: str, with_messages: bool) -> dict[str, Any]:
    meta = {column: value for column, value in reply.meta.items() if column not in dropped}
    return native.as_row(replace(reply, meta=meta), with_messages) | {_MODEL_COLUMN: model}


def kind(turns: Sequence[Record], tutor: str) -> Kind:
    """An output without the model's column is known by holding this tutor's replies to these turns."""
    wanted = {(tutor, turn.dialogue_id) for turn in turns}

    def is_own(row: Cells) -> bool:
        answers_these = "reference" in row and (str(row.get("tutor")), str(row.get("dialogue_id"))) in wanted
        return (_MODEL_COLUMN in row or answers_these) and not any(map(_is_label, row))

    return Kind("an unlabelled output of `probe`", is_own)
