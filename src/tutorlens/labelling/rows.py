"""The rows of a label file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from tutorlens.core.records import Dialogue, Grade, Record
from tutorlens.core.tasks import needs_a_mistake
from tutorlens.formats import native
from tutorlens.labelling.drawing import id_of

Row = dict[str, Any]
_MOST_TURNS_REPEATED = 40
# A spreadsheet makes a date of 5/6, and a time of 3:4.
_LIKE_A_DATE = re.compile(r"[\d ]+(?:[/:-][\d ]+)+")


def _unlabelled(record: Record, with_messages: bool) -> Row:
    return {"reply_id": id_of(record)} | native.as_row(replace(record, labels={}, meta={}), with_messages)


def for_page(record: Record, rater: str | None, file_id: str | None) -> Row:
    return _unlabelled(record, with_messages=True) | {"label_source": "human", "rater": rater, "file_id": file_id}


def for_sheet(record: Record, columns: Iterable[str], rater: str | None) -> Row:
    """Nothing in it names the tutor, as an id might."""
    reference = f"Answer: {record.reference}" if _LIKE_A_DATE.fullmatch(record.reference or "") else record.reference
    reply = f"'{record.reply}" if _LIKE_A_DATE.fullmatch(record.reply) else record.reply
    shown = {"history": record.dialogue.text, "reference": reference, "reply": reply}
    return shown | dict.fromkeys(columns) | {"rater": rater, "reply_id": id_of(record)}


def from_grades(records: Sequence[Record], grades: Sequence[Grade], with_messages: bool) -> Iterator[Row]:
    """Far into a lesson, a row holds only the turns since the row above, so that the file grows as the lesson does."""
    above = None
    for record, grade in zip(records, grades, strict=True):
        if above and record.turn > _MOST_TURNS_REPEATED and record.dialogue.continues(above.dialogue):
            added = Dialogue(record.dialogue.turns[len(above.dialogue.turns) :], record.dialogue.hash)
            yield _from_grade(replace(record, dialogue=added), grade, with_messages) | {native.CONTINUES: id_of(above)}
        else:
            yield _from_grade(record, grade, with_messages)
        above = record


def _from_grade(record: Record, grade: Grade, with_messages: bool) -> Row:
    row = _unlabelled(record, with_messages) | {"label_source": "model", "rater": grade.grader, "score": grade.score}
    for task, prediction in grade.predictions.items():
        if grade.applicable or not needs_a_mistake(task):
            row[task] = prediction.label
            row |= {f"{task}.{label}": share for label, share in prediction.probabilities.items()}
    return row | {"rationale": grade.rationale, "error": grade.error}
