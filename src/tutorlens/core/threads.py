"""Run work that mostly waits, several items at a time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TypeVar

from tutorlens.core.progress import log

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_SECONDS_BETWEEN_REPORTS = 10


def concurrently(work: Callable[[Item], Outcome], items: Sequence[Item], at_once: int, what: str) -> list[Outcome]:
    """In order. An error or Ctrl-C starts no further item, and waits for none."""
    futures = [Future[Outcome]() for _ in items]
    waiting = deque(zip(items, futures, strict=True))

    def run() -> None:
        while True:
            try:
                item, future = waiting.popleft()
            except IndexError:
                return
            try:
                future.set_result(work(item))
            except Exception as error:
                future.set_exception(error)

    for _ in range(min(at_once, len(items))):
        threading.Thread(target=run, daemon=True).start()
    outcomes = []
    reported_at = time.monotonic()
    try:
        for future in futures:
            outcomes.append(future.result())
            if time.monotonic() > reported_at + _SECONDS_BETWEEN_REPORTS:
                reported_at = time.monotonic()
                log.info("%s of %s %s are done", f"{sum(own.done() for own in futures):,}", f"{len(items):,}", what)
    finally:
        waiting.clear()
    return outcomes
