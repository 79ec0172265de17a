"""Grade a long stream on several processes. The results are the same, and in the same order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import chain, islice
from queue import SimpleQueue
from typing import Any, NamedTuple

from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Record
from tutorlens.formats.results import ENCODER
from tutorlens.graders.batching import batches
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Execution

_MOST_BY_DEFAULT = 4  # one process reads for them all, and can't feed more
_BATCHES_WORTH_IT = 4
_MOST_TURNS_TO_SEND = 200  # sending longer histories to a process takes longer than grading them


class Chunk(NamedTuple):
    """A batch's results as JSON Lines, which is the cheapest way to pass them between processes."""

    lines: bytes
    warnings: Counter[str]
    unscored: int
    incidents: int


def default_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_BY_DEFAULT)


def _serve(model: Model, connection: Any) -> None:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    for name in {"SIGINT", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], signal.SIG_IGN)  # the parent handles what a terminal sends
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            batch = connection.recv()
            try:
                answer: Chunk | Exception = _grade(model, batch)
            except Exception as error:
                answer = error
            connection.send(answer)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _grade(model: Model, batch: list[Record]) -> Chunk:
    grades = model.grade(batch)
    warnings = Counter(warning.code for grade in grades for warning in grade.warnings)
    unscored = sum(grade.score is None for grade in grades)
    return Chunk(ENCODER.encode_lines(grades), warnings, unscored, sum(bool(grade.incidents) for grade in grades))


class _Pool:
    """Each worker has a pipe of its own. ProcessPoolExecutor's share one, and it hangs if one dies in mid-answer."""

    def __init__(self, model: Model, count: int) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._model = model
        self._processes = []
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(count):
            ours, theirs = context.Pipe()
            self._processes.append(context.Process(target=_serve, args=(model, theirs), daemon=True))
            self._processes[-1].start()
            theirs.close()
            self._idle.put(ours)
        self._waiters = ThreadPoolExecutor(count)

    def _ask(self, batch: list[Record]) -> Chunk:
        connection = self._idle.get()
        try:
            connection.send(batch)
            answer: Chunk | Exception = connection.recv()
        except (EOFError, OSError):
            raise TutorlensError("a worker was killed, most likely for lack of memory. Try --processes 1.") from None
        finally:
            self._idle.put(connection)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def submit(self, batch: list[Record]) -> Future[Chunk]:
        if len(batch[-1].dialogue.turns) <= _MOST_TURNS_TO_SEND:
            return self._waiters.submit(self._ask, batch)
        done: Future[Chunk] = Future()
        done.set_result(_grade(self._model, batch))
        return done

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        self._waiters.shutdown(cancel_futures=True)


def _in_processes(model: Model, stream: Iterable[list[Record]], count: int) -> Iterator[tuple[list[Record], Chunk]]:
    pending: deque[tuple[list[Record], Future[Chunk]]] = deque()
    with closing(_Pool(model, count)) as pool:
        for batch in stream:
            pending.append((batch, pool.submit(batch)))
            if len(pending) > 2 * count:
                done, future = pending.popleft()
                yield done, future.result()
        for done, future in pending:
            yield done, future.result()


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
