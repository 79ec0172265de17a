"""Share one model among requests: small ones go first, large ones take turns, and none outlives its client."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

from starlette.types import Receive

from tutorlens.auditing.auditor import Auditor, lesson_batches
from tutorlens.core.errors import TutorlensError
from tutorlens.core.lessons import Audit
from tutorlens.core.records import Grade, Record
from tutorlens.formats.lessons import lessons_of
from tutorlens.graders.batching import added_size, batches
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Execution

Answer = TypeVar("Answer")

_MOST_REPLIES = 100_000
_MOST_CHARS = 48_000_000
_SMALL_REPLIES = 256
_SMALL_CHARS = 500_000
_WAITING_ON_A_JUDGE = 16
_POLL_SECONDS = 0.2
# One for all requests, so that they share a judge's budget.
_auditor_of = lru_cache(maxsize=1)(Auditor)


class ClientGoneError(Exception):
    """Nobody waits for the answer."""


class Job:
    """One request's work, on a thread of its own. It starts among the small ones."""

    def __init__(self, model: Model, small: threading.Semaphore, large: threading.Semaphore) -> None:
        self._model = model
        self._small = small
        self._large = large
        self._held: threading.Semaphore | None = None
        self.is_abandoned = False
        self.replies = 0

    def _wait_for(self, lane: threading.Semaphore) -> None:
        while not self.is_abandoned:
            if lane.acquire(timeout=_POLL_SECONDS):
                return
        raise ClientGoneError

    def _move_to(self, lane: threading.Semaphore | None) -> None:
        if self._held:
            self._held.release()
        self._held = None
        if lane:
            self._wait_for(lane)
        self._held = lane

    def run(self, work: Callable[["Job"], Answer]) -> Answer:
        try:
            self._move_to(self._small)
            return work(self)
        finally:
            self._move_to(None)

    def expect(self, size: int) -> None:
        """Before it unpacks this many bytes or characters. Large jobs wait, so that their memory doesn't add up."""
        if size > _SMALL_CHARS and self._held is self._small:
            self._move_to(self._large)

    def _give_way(self) -> None:
        if self.is_abandoned:
            raise ClientGoneError
        if self._held is self._large:
            self._wait_for(self._small)
            self._small.release()

    def read(self, records: Iterable[Record]) -> list[Record]:
        found: list[Record] = []
        size = 0
        for record in records:
            size += added_size(record, found[-1] if found else None)
            found.append(record)
            if len(found) > _MOST_REPLIES:
                raise TutorlensError(f"there are over {_MOST_REPLIES:,} replies, the limit at one time. Send fewer.")
            if size > _MOST_CHARS:
                raise TutorlensError(f"there are over {_MOST_CHARS:,} characters, the limit at one time. Send fewer.")
            self.expect(max(size, len(found) * _SMALL_CHARS // _SMALL_REPLIES))
            if len(found) % _SMALL_REPLIES == 0:
                self._give_way()
        self.replies += len(found)
        return found

    def paced(self, records: Iterable[Record]) -> Iterator[Record]:
        for batch in batches(records, _SMALL_REPLIES):
            self._give_way()
            yield from batch

    def grade(self, records: Sequence[Record]) -> Iterator[Grade]:
        for batch in batches(records, _SMALL_REPLIES):
            self._give_way()
            yield from self._model.grade(batch)

    def audit(self, records: Sequence[Record]) -> Iterator[Audit]:
        for batch in lesson_batches(lessons_of(records)):
            self._give_way()
            yield from _auditor_of(self._model).audit_batch(batch)


class Jobs:
    def __init__(self, model: Model, most_in_flight: int) -> None:
        self._model = model
        self._threads = ThreadPoolExecutor(max(most_in_flight, 1))
        self._small = threading.Semaphore(_WAITING_ON_A_JUDGE if model.predictor.execution is Execution.REQUESTS else 1)
        self._large = threading.Semaphore()

    async def run(self, work: Callable[[Job], Answer], receive: Receive) -> Answer:
        """The request's body has been read, so that all `receive` can still tell is that the client has gone."""
        job = Job(self._model, self._small, self._large)

        async def watch() -> None:
            await receive()
            job.is_abandoned = True

        watching = asyncio.create_task(watch())
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, job.run, work)
        finally:
            job.is_abandoned = True
            watching.cancel()
