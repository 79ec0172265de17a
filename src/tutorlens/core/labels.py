"""Whose labels a record has. A row may say so in the columns `label_source`, `rater` and `TASK.LABEL`."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from tutorlens.core.errors import TutorlensError, brief, unknown
from tutorlens.core.records import Record
from tutorlens.core.tasks import fold_name

Source = Literal["human", "model", "human and model"]

_WHOSE = {"human": "people's labels", "model": "a model's labels", "human and model": "people's and a model's labels"}


def cell(record: Record, column: str) -> str:
    """One of the row's other columns as text, however its name is capitalised."""
    value = next((value for name, value in record.meta.items() if fold_name(name) == fold_name(column)), None)
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value).strip()


def rater_of(record: Record) -> str:
    return cell(record, "rater") or cell(record, "annotator")


def is_model_labelled(record: Record) -> bool:
    source = cell(record, "label_source").casefold()
    if source not in ("", "human", "model"):
        raise TutorlensError(f"{record.origin}: {unknown('label_source', source, ('human', 'model'))}")
    return source == "model"


def source_of(records: Iterable[Record]) -> Source:
    """Of their grades or, if none has any, of their tutors' names."""
    rows = list(records)
    labelled = [record for record in rows if record.labels] or [record for record in rows if record.tutor]
    sources = set(map(is_model_labelled, labelled))
    if len(sources) == 2:
        return "human and model"
    return "model" if True in sources else "human"


def whose(source: str) -> str:
    return _WHOSE[source]


def for_scoring(records: Sequence[Record]) -> list[Record]:
    """The same records, without a model's labels for any task that people have labelled."""
    by_model = list(map(is_model_labelled, records))
    by_people = {task for record, own in zip(records, by_model, strict=True) if not own for task in record.labels}
    kept = []
    for record, own in zip(records, by_model, strict=True):
        labels = {task: label for task, label in record.labels.items() if task not in by_people}
        kept.append(replace(record, labels=labels) if own else record)
    return kept


def number_in(record: Record, column: str) -> float | None:
    """A cell that holds a probability or a score."""
    text = cell(record, column)
    try:
        value = float(text.replace(",", ".")) if text else None
    except ValueError:
        value = math.nan
    if value is not None and not 0 <= value <= 1:
        raise TutorlensError(f"{record.origin}: {column} is {brief(text)}. It must be a number from 0 to 1.")
    return value


def probabilities(record: Record, task: str, labels: Sequence[str]) -> list[float] | None:
    """From the `TASK.LABEL` columns, if it has them. One may be left out, or all but the first."""
    given = [number_in(record, f"{task}.{label}") for label in labels] if record.meta else [None]
    known = [value for value in given if value is not None]
    if not known:
        return None
    if len(known) == 1 and given[0] is not None:
        given[1:-1] = [0.0] * (len(given) - 2)
    rest = max(1 - sum(known), 0) if given.count(None) == 1 else 0
    shares = [rest if value is None else value for value in given]
    if abs(sum(shares) - 1) > 0.02:
        raise TutorlensError(f"{record.origin}: the probabilities of {task} don't sum to 1. Give one for each label.")
    return [share / sum(shares) for share in shares]
