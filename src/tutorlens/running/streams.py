"""Stream a model's results and audits, on several processes if the input is long."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import tee
from typing import NamedTuple

import msgspec

from tutorlens.auditing.auditor import Auditor, lesson_batches
from tutorlens.core.lessons import Audit, Lesson
from tutorlens.core.records import Grade, Record, Result
from tutorlens.formats.results import ENCODER
from tutorlens.graders.batching import batches
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Execution, Remote
from tutorlens.rules import INCIDENTS
from tutorlens.running import workers

_GRADES = msgspec.json.Decoder(Grade)
_AUDITS = msgspec.json.Decoder(Audit)
_MOST_TURNS_TO_SEND = 200  # sending longer histories to a process takes longer than grading them


class Chunk(NamedTuple):
    """A batch's results as JSON Lines, which is the cheapest way to pass them between processes."""

    lines: bytes
    warnings: Counter[str]
    unscored: int
    incidents: int


def _grade(model: Model, batch: list[Record]) -> Chunk:
    grades = model.grade(batch)
    warnings = Counter(warning.code for grade in grades for warning in grade.warnings)
    unscored = sum(grade.score is None for grade in grades)
    incidents = sum(len({own.turn for own in grade.findings if own.rule in INCIDENTS}) for grade in grades)
    return Chunk(ENCODER.encode_lines(grades), warnings, unscored, incidents)


def _is_long(batch: list[Record]) -> bool:
    return len(batch[-1].dialogue.turns) > _MOST_TURNS_TO_SEND


def chunks(model: Model, records: Iterable[Record], processes: int) -> Iterator[tuple[list[Record], Chunk]]:
    count = processes if model.predictor.execution is Execution.PROCESSES else 1
    return workers.mapped(partial(_grade, model), batches(records), count, _is_long)


def _audit(auditor: Auditor, batch: list[Lesson]) -> bytes:
    return ENCODER.encode_lines(auditor.audit_batch(batch))


def audited(auditor: Auditor, lessons: Iterable[Lesson], processes: int) -> Iterator[Audit]:
    """A judge's lessons are read whole first, so that a bad row costs nothing and the price can be told."""
    if auditor.judge:
        whole = list(lessons)
        with auditor.judge.announced(whole):
            yield from auditor.audit(whole)
        return
    for _, lines in workers.mapped(partial(_audit, auditor), lesson_batches(lessons), processes):
        yield from _AUDITS.decode_lines(lines)


@contextmanager
def announced(model: Model, *streams: Iterable[Record]) -> Iterator[Sequence[Iterable[Record]]]:
    """The same streams. A judge's are read whole first, so that a bad row costs nothing and the price can be told."""
    if not (streams and isinstance(model.predictor, Remote)):
        yield streams
        return
    whole = list(map(list, streams))
    with model.predictor.announced([record for records in whole for record in records]):
        yield whole


def graded(model: Model, records: Iterable[Record], processes: int = 1) -> Iterator[tuple[Record, Grade]]:
    if processes > 1 and model.predictor.execution is Execution.PROCESSES:
        for batch, chunk in chunks(model, records, processes):
            yield from zip(batch, _GRADES.decode_lines(chunk.lines), strict=True)
    else:
        for batch in model.batches(records):
            yield from zip(batch, model.grade(batch), strict=True)


def identified(
    model: Model, records: Iterable[Record], distinct: bool, unknown: bool
) -> Iterator[tuple[Record, Result]]:
    ours, theirs = tee(records)
    results = model.identify(theirs, distinct=True) if distinct else model.iter_identify(theirs, unknown=unknown)
    return zip(ours, results, strict=True)


def predict_all(model: Model, records: Sequence[Record], distinct: bool = False, authors: bool = True) -> list[Result]:
    """Every task of the model in one result a reply, for scoring."""
    if not model.tasks:
        return model.identify(records, distinct=distinct, unknown=False)
    grades: list[Result] = list(model.grade(records))
    if model.tutors and authors:
        for grade, author in zip(grades, model.identify(records, distinct=distinct, unknown=False), strict=True):
            grade.predictions |= author.predictions
    return grades
