"""Many requests to one server: a few at a time, within a budget, and never the same one twice."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import NamedTuple, TypeVar

import msgspec

from tutorlens.core import cache
from tutorlens.core.errors import NoAnswerError, TutorlensError
from tutorlens.core.progress import log
from tutorlens.remote.server import REFUSALS_TO_STOP, Json, Server

# An answer's text, or why there is none.
Answered = str | NoAnswerError
Work = TypeVar("Work")

_CONCURRENCY = 16
_MOST_CONCURRENCY = 512
_CHARS_A_TOKEN = 4
_SECONDS_BETWEEN_REPORTS = 10
_FAILURES_TO_GIVE_UP = 40


class _Request(NamedTuple):
    name: str
    body: Json
    answer: Future[Answered]
    store: cache.Store


def request_id(body: Json) -> str:
    return cache.fingerprint(body)[:32]


def estimated_tokens(body: Json) -> int:
    return len(msgspec.json.encode(body)) // _CHARS_A_TOKEN


def _default_concurrency() -> int:
    text = os.environ.get("TUTORLENS_CONCURRENCY", "").strip() or str(_CONCURRENCY)
    if not text.isdecimal():
        raise TutorlensError("TUTORLENS_CONCURRENCY must be a number of requests, such as 8.")
    return int(text)


class Calls:
    def __init__(self, check: Callable[[str], str] = str) -> None:
        """`check` raises NoAnswerError for an answer that can't be used. It returns the only part worth keeping."""
        self.server = Server()
        self._check = check
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self._stale: set[str] = set()
        self._waiting: deque[_Request] = deque()
        # By id: the requests that were started, and whose answer nobody has taken.
        self._started: dict[str, Future[Answered]] = {}
        self._workers = 0
        self._stores: tuple[cache.Store, cache.Store] | None = None
        self.is_reading_the_cache = True
        self.sent = 0
        self._expected = 0
        self._finished = 0
        self._failures_in_a_row = 0
        self._reported_at = time.monotonic()
        self.limit(None, None)

    def limit(self, max_calls: int | None, concurrency: int | None) -> None:
        self.max_calls = max_calls
        self.concurrency = _default_concurrency() if concurrency is None else concurrency
        if not 1 <= self.concurrency <= _MOST_CONCURRENCY:
            raise TutorlensError(f"the concurrency must be from 1 to {_MOST_CONCURRENCY}.")

    @cached_property
    def _batches(self) -> cache.Store:
        return cache.store("batches")

    def _key(self, name: str) -> str:
        """Two servers may have different models of one name."""
        return cache.fingerprint(self.server.address, name)

    def keep(self, name: str, text: str) -> None:
        """Cache a batch's answer to the request with this id. It serves at any address, since it came from none."""
        self._batches[name] = self._check(text).encode()

    def _cached(self, live: cache.Store, batches: cache.Store, name: str) -> str | None:
        if name in self._stale or not self.is_reading_the_cache:
            return None
        for store, key in ((live, self._key(name)), (batches, name)):
            if (kept := store.get(key)) is not None:
                with suppress(NoAnswerError, UnicodeDecodeError):  # a damaged answer is asked for again
                    text = self._check(kept.decode())
                    if text.encode() != kept:  # earlier releases kept the whole answer
                        store[key] = text.encode()
                    return text
        return None

    def cached(self, bodies: Iterable[Json]) -> list[str | None]:
        with cache.store("answers") as live, cache.store("batches") as batches:
            return [self._cached(live, batches, request_id(body)) for body in bodies]

    def unanswered(self, bodies: Iterable[Json]) -> Iterator[tuple[str, Json]]:
        """The requests that are not in the cache, once each, with their ids."""
        seen = set()
        with cache.store("answers") as live, cache.store("batches") as batches:
            for body in bodies:
                name = request_id(body)
                if name not in seen and self._cached(live, batches, name) is None:
                    yield name, body
                seen.add(name)

    @contextmanager
    def announced(self, bodies: Iterable[Json], model: str) -> Iterator[None]:
        """Say where these requests will go before any is sent, and what was used once the block ends."""
        sizes = [estimated_tokens(body) for _, body in self.unanswered(bodies)]
        allowed = sizes if self.max_calls is None else sizes[: max(self.max_calls - self.sent, 0)]
        if allowed:
            self.server.check()
            plan = "sending text to %s at %s. Requests: %s, of about %s input tokens in all."
            log.info(plan, model, self.server.host, f"{len(allowed):,}", f"{sum(allowed):,}")
        elif not sizes:
            log.info("every answer of %s is in the cache, so nothing is sent.", model)
        if len(allowed) < len(sizes):
            log.warning("--max-calls leaves %s of the requests unsent.", f"{len(sizes) - len(allowed):,}")
        self._expected = self._finished + len(allowed)
        try:
            yield
        finally:
            if allowed:
                self.log_use()

    def log_use(self) -> None:
        used = (f"{count:,}" for count in (self.sent, self.server.tokens_in, self.server.tokens_out))
        log.info("requests sent: %s. Tokens used: %s input, %s output.", *used)

    @contextmanager
    def kept_open(self) -> Iterator[tuple[cache.Store, cache.Store]]:
        """The stores of answers and of batches, which calls within the block share.

        While one connection is open, SQLite needn't sync each time that a worker closes its own.
        """
        if stores := self._stores:
            yield stores
            return
        with cache.store("answers") as held_live, cache.store("batches") as held_batches:
            for store in (held_live, held_batches):
                store.get("")
            self._stores = stores = cache.store("answers"), cache.store("batches")
            try:
                yield stores
            finally:
                self._stores = None

    def answers(self, bodies: Sequence[Json]) -> list[Answered]:
        """In order. Each is cached as it arrives, so a run that is killed loses only the requests in flight."""
        names = list(map(request_id, bodies))
        with self.kept_open():
            futures = self._start(dict(zip(names, bodies, strict=True)))
            try:
                found = []
                for name in names:
                    found.append(futures[name].result())
                    self._report()
                return found
            finally:
                self._release(futures)

    def ahead(self, batches: Iterable[Work], bodies_of: Callable[[Work], Iterable[Json]]) -> Iterator[Work]:
        """The same batches. The next one's requests are under way while the caller works on one."""
        held: deque[tuple[Work, dict[str, Future[Answered]]]] = deque()
        try:
            for batch in batches:
                held.append((batch, self._start({request_id(body): body for body in bodies_of(batch)})))
                if len(held) > 1:
                    yield held[0][0]
                    held.popleft()
            if held:
                yield held[0][0]
                held.popleft()
        finally:
            for _, futures in held:
                self._release(futures)

    def renew(self, bodies: Iterable[Json]) -> None:
        """Ask these again. Their cached answers stay until a new one arrives, so an outage loses nothing."""
        self._stale.update(map(request_id, bodies))

    def forget(self, bodies: Iterable[Json], in_batches: bool = False) -> None:
        with cache.store("answers") as live, cache.store("batches") as batches:
            for name in map(request_id, bodies):
                live.delete(self._key(name))
                if in_batches:
                    batches.delete(name)

    def _start(self, bodies: dict[str, Json]) -> dict[str, Future[Answered]]:
        futures = {}
        with self.kept_open() as (live, batches), self._writing, live, batches:
            for name, body in bodies.items():
                kept = None if name in self._started else self._cached(live, batches, name)
                with self._lock:
                    if not self._started:
                        self._failures_in_a_row = 0
                    if name not in self._started:
                        self._started[name] = future = Future[Answered]()
                        if kept is None:
                            self._waiting.append(_Request(name, body, future, live))
                            self._add_workers()
                        else:
                            future.set_result(kept)
                    futures[name] = self._started[name]
        return futures

    def _release(self, futures: dict[str, Future[Answered]]) -> None:
        """Those that are still waiting are never sent."""
        with self._lock:
            for name in futures:
                self._started.pop(name, None)
            for request in self._waiting:
                if futures.get(request.name) is request.answer:
                    request.answer.set_result(NoAnswerError("not sent, since the run was stopped"))
            self._waiting = deque(own for own in self._waiting if not own.answer.done())

    def _add_workers(self) -> None:
        """With the lock held. Until one is answered, requests go alone, so that a wrong key or name costs little."""
        is_trusted = self.server.has_answered or self._finished >= REFUSALS_TO_STOP
        while self._workers < min(self.concurrency if is_trusted else 1, self._workers + len(self._waiting)):
            self._workers += 1
            threading.Thread(target=self._work, daemon=True).start()  # so that Ctrl-C doesn't wait for a slow server

    def _next(self) -> _Request | None:
        """A request to send, or None if this worker is to end."""
        with self._lock:
            while self._waiting:
                request = self._waiting.popleft()
                if self._failures_in_a_row >= _FAILURES_TO_GIVE_UP:
                    why = f"not sent, since {_FAILURES_TO_GIVE_UP} requests in a row had failed"
                elif self.max_calls is not None and self.sent >= self.max_calls:
                    why = f"not cached, and not sent: the limit of {self.max_calls} calls is reached"
                else:
                    self.sent += 1
                    return request
                request.answer.set_result(NoAnswerError(why))
            self._workers -= 1
            return None

    def _work(self) -> None:
        while request := self._next():
            try:
                answer = self._send(request)
            except Exception as error:  # no other request would get past it either
                with self._lock:
                    stopped = [request, *self._waiting]
                    self._waiting.clear()
                for own in stopped:
                    own.answer.set_exception(error)
                continue
            with self._lock:
                self._finished += 1
                self._failures_in_a_row = 0 if isinstance(answer, str) else self._failures_in_a_row + 1
                self._add_workers()
            request.answer.set_result(answer)

    def _send(self, request: _Request) -> Answered:
        self.server.check()
        try:
            answer = self.server.complete(request.body, self._check)
        except NoAnswerError as error:
            return error
        with self._writing, request.store as live:  # one connection at a time, closed before its thread ends
            while self._stale:  # all at once, so that a resumed run never mixes old answers with new
                live.delete(self._key(self._stale.pop()))
            live[self._key(request.name)] = answer.encode()
        return answer

    def _report(self) -> None:
        if self._finished < self._expected and time.monotonic() > self._reported_at + _SECONDS_BETWEEN_REPORTS:
            self._reported_at = time.monotonic()
            log.info("%s of %s requests are done", f"{self._finished:,}", f"{self._expected:,}")
