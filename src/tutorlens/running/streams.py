"""Pair records with a model's results."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import tee

import msgspec

from tutorlens.core.records import Grade, Record, Result
from tutorlens.graders.batching import batches
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Remote
from tutorlens.running import workers

_GRADES = msgspec.json.Decoder(Grade)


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
    if workers.uses_processes(model, processes):
        for batch, chunk in workers.chunks(model, records, processes):
            yield from zip(batch, _GRADES.decode_lines(chunk.lines), strict=True)
    else:
        for batch in batches(records):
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
