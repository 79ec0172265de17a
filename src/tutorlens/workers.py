"""Grade a long stream on several processes. The results are the same, and in the same order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

from tutorlens.formats.results import ENCODER
from tutorlens.models.model import Model, batches
from tutorlens.records import Record

_MOST_BY_DEFAULT = 4  # one process reads for them all, and can't feed more
_BATCHES_WORTH_IT = 4

_model: Model


class Chunk(NamedTuple):
    """A batch's results as JSON Lines, which is the cheapest way to pass them between processes."""

    lines: bytes
    warnings: Counter[str]


def default_count(model: Model) -> int:
    """An encoder already uses every core, through threads."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return 1 if model.has_encoder else min(cores, _MOST_BY_DEFAULT)


def _start(model: Model) -> None:
    from threadpoolctl import threadpool_limits

    global _model
    _model = model
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _grade(batch: list[Record], model: Model | None = None) -> Chunk:
    results = (model or _model).grade(batch)
    return Chunk(ENCODER.encode_lines(results), Counter(w.code for result in results for w in result.warnings))


def chunks(model: Model, records: Iterable[Record], count: int) -> Iterator[tuple[list[Record], Chunk]]:
    """Each batch with its results. A short input starts no process."""
    stream = batches(records)
    head = list(islice(stream, _BATCHES_WORTH_IT))
    if count == 1 or model.has_encoder or len(head) < _BATCHES_WORTH_IT:
        yield from ((batch, _grade(batch, model)) for batch in chain(head, stream))
        return
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pending: deque[tuple[list[Record], Future[Chunk]]] = deque()
    with ProcessPoolExecutor(count, context, _start, (model,)) as pool:
        for batch in chain(head, stream):
            pending.append((batch, pool.submit(_grade, batch)))
            if len(pending) > 2 * count:
                done, future = pending.popleft()
                yield done, future.result()
        yield from ((done, future.result()) for done, future in pending)
