"""Grade a long stream on several processes. The results are the same, and in the same order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import NamedTuple

from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Record
from tutorlens.formats.results import ENCODER
from tutorlens.graders.batching import batches
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Execution

_MOST_BY_DEFAULT = 4  # one process reads for them all, and can't feed more
_BATCHES_WORTH_IT = 4
_MOST_TURNS_TO_SEND = 200  # sending longer histories to a process takes longer than grading them

_model: Model


class Chunk(NamedTuple):
    """A batch's results as JSON Lines, which is the cheapest way to pass them between processes."""

    lines: bytes
    warnings: Counter[str]
    unscored: int
    incidents: int


def default_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_BY_DEFAULT)


def _start(model: Model) -> None:
    from threadpoolctl import threadpool_limits

    global _model
    _model = model
    threadpool_limits(1)
    for name in {"SIGINT", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], signal.SIG_IGN)  # the parent handles what a terminal sends
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _grade(model: Model, batch: list[Record]) -> Chunk:
    grades = model.grade(batch)
    warnings = Counter(warning.code for grade in grades for warning in grade.warnings)
    unscored = sum(grade.score is None for grade in grades)
    return Chunk(ENCODER.encode_lines(grades), warnings, unscored, sum(bool(grade.incidents) for grade in grades))


def _grade_in_worker(batch: list[Record]) -> Chunk:
    return _grade(_model, batch)


def _submit(pool: ProcessPoolExecutor, model: Model, batch: list[Record]) -> Future[Chunk]:
    if len(batch[-1].dialogue.turns) <= _MOST_TURNS_TO_SEND:
        return pool.submit(_grade_in_worker, batch)
    done: Future[Chunk] = Future()
    done.set_result(_grade(model, batch))
    return done


def _in_processes(model: Model, stream: Iterable[list[Record]], count: int) -> Iterator[tuple[list[Record], Chunk]]:
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pending: deque[tuple[list[Record], Future[Chunk]]] = deque()
    pool = ProcessPoolExecutor(count, context, _start, (model,))
    try:
        for batch in stream:
            pending.append((batch, _submit(pool, model, batch)))
            if len(pending) > 2 * count:
                done, future = pending.popleft()
                yield done, future.result()
        for done, future in pending:
            yield done, future.result()
    except BrokenProcessPool:
        raise TutorlensError("a worker was killed, most likely for lack of memory. Try --processes 1.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def uses_processes(model: Model, count: int) -> bool:
    return count > 1 and model.predictor.execution is Execution.PROCESSES


def chunks(model: Model, records: Iterable[Record], count: int) -> Iterator[tuple[list[Record], Chunk]]:
    """Each batch with its results. A short input starts no process."""
    stream = batches(records)
    head = list(islice(stream, _BATCHES_WORTH_IT))
    if uses_processes(model, count) and len(head) == _BATCHES_WORTH_IT:
        yield from _in_processes(model, chain(head, stream), count)
    else:
        for batch in chain(head, stream):
            yield batch, _grade(model, batch)
