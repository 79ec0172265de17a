"""Share a long stream of batches among several processes. The answers are the same, and in the same order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import chain, islice
from queue import SimpleQueue
from typing import Any, TypeVar

from tutorlens.core.errors import TutorlensError

_MOST_BY_DEFAULT = 4  # one process reads for them all, and can't feed more
_BATCHES_WORTH_IT = 4

Batch = TypeVar("Batch")
Answer = TypeVar("Answer")
# It must be a module's function, or a partial of one, for a process that is spawned.
Work = Callable[[Batch], Answer]


def default_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_BY_DEFAULT)


def _serve(work: Work[Any, Any], connection: Any) -> None:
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
                answer = work(batch)
            except Exception as error:
                answer = error
            connection.send(answer)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class _Pool:
    """Each worker has a pipe of its own. ProcessPoolExecutor's share one, and it hangs if one dies in mid-answer."""

    def __init__(self, work: Work[Any, Any], count: int) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._processes = []
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(count):
            ours, theirs = context.Pipe()
            self._processes.append(context.Process(target=_serve, args=(work, theirs), daemon=True))
            self._processes[-1].start()
            theirs.close()
            self._idle.put(ours)
        self._waiters = ThreadPoolExecutor(count)

    def _ask(self, batch: object) -> Any:
        connection = self._idle.get()
        try:
            connection.send(batch)
            answer = connection.recv()
        except (EOFError, OSError):
            raise TutorlensError("a worker was killed, most likely for lack of memory. Try --processes 1.") from None
        finally:
            self._idle.put(connection)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def submit(self, batch: object) -> Future[Any]:
        return self._waiters.submit(self._ask, batch)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        self._waiters.shutdown(cancel_futures=True)


def _done(answer: Answer) -> Future[Answer]:
    future: Future[Answer] = Future()
    future.set_result(answer)
    return future


def mapped(
    work: Work[Batch, Answer], batches: Iterable[Batch], count: int, stays: Callable[[Batch], bool] = lambda _: False
) -> Iterator[tuple[Batch, Answer]]:
    """Each batch with its answer. A short input starts no process, and a batch that `stays` is sent to none."""
    stream = iter(batches)
    head = list(islice(stream, _BATCHES_WORTH_IT))
    if count == 1 or len(head) < _BATCHES_WORTH_IT:
        yield from ((batch, work(batch)) for batch in chain(head, stream))
        return
    pending: deque[tuple[Batch, Future[Answer]]] = deque()
    with closing(_Pool(work, count)) as pool:
        for batch in chain(head, stream):
            pending.append((batch, _done(work(batch)) if stays(batch) else pool.submit(batch)))
            if len(pending) > 2 * count:
                done, future = pending.popleft()
                yield done, future.result()
        for done, future in pending:
            yield done, future.result()
