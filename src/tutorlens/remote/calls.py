"""Many requests to one server: a few at a time, within a budget, and never the same one twice."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

import msgspec

from tutorlens.core import cache
from tutorlens.core.errors import NoAnswerError, TutorlensError
from tutorlens.core.progress import log
from tutorlens.remote.server import Json, Server

# An answer's text, or why there is none.
Answered = str | NoAnswerError
_Arrivals = queue.SimpleQueue[tuple[str, Answered | Exception]]

_CONCURRENCY = 16
_MOST_CONCURRENCY = 512
_CHARS_A_TOKEN = 4
_SECONDS_BETWEEN_REPORTS = 10
_FAILURES_TO_GIVE_UP = 40


def request_id(body: Json) -> str:
    return cache.fingerprint(body)[:32]


def estimated_tokens(bodies: Iterable[Json]) -> int:
    return sum(len(msgspec.json.encode(body)) for body in bodies) // _CHARS_A_TOKEN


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
        self.sent = 0
        self._expected = 0
        self._finished = 0
        self._reported_at = time.monotonic()
        self.limit(None, None)

    def limit(self, max_calls: int | None, concurrency: int | None) -> None:
        self.max_calls = max_calls
        self._concurrency = _default_concurrency() if concurrency is None else concurrency
        if not 1 <= self._concurrency <= _MOST_CONCURRENCY:
            raise TutorlensError(f"the concurrency must be from 1 to {_MOST_CONCURRENCY}.")
        self._slots = threading.Semaphore(self._concurrency)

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
        if name in self._stale:
            return None
        for store, key in ((live, self._key(name)), (batches, name)):
            if (kept := store.get(key)) is not None:
                with suppress(NoAnswerError, UnicodeDecodeError):  # a damaged answer is asked for again
                    text = self._check(kept.decode())
                    if text.encode() != kept:  # earlier releases kept the whole answer
                        store[key] = text.encode()
                    return text
        return None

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
        sizes = [estimated_tokens([body]) for _, body in self.unanswered(bodies)]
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
                used = (f"{count:,}" for count in (self.sent, self.server.tokens_in, self.server.tokens_out))
                log.info("requests sent: %s. Tokens used: %s input, %s output.", *used)

    def answers(self, bodies: Sequence[Json]) -> list[Answered]:
        """In order. Each is cached as it arrives, so a run that is killed loses only the requests in flight."""
        names = list(map(request_id, bodies))
        found: dict[str, Answered] = {}
        waiting = {}
        with cache.store("answers") as live, cache.store("batches") as batches:
            for name, body in zip(names, bodies, strict=True):
                if (kept := self._cached(live, batches, name)) is None:
                    waiting[name] = body
                else:
                    found[name] = kept
            for name, answer in self._as_they_arrive(waiting, live):
                found[name] = answer
                self._report()
        return [found[name] for name in names]

    def renew(self, bodies: Iterable[Json]) -> None:
        """Ask these again. Their cached answers stay until a new one arrives, so an outage loses nothing."""
        self._stale.update(map(request_id, bodies))

    def forget(self, bodies: Iterable[Json]) -> None:
        with cache.store("answers") as live:
            for body in bodies:
                live.delete(self._key(request_id(body)))

    def _as_they_arrive(self, waiting: dict[str, Json], live: cache.Store) -> Iterator[tuple[str, Answered]]:
        failures_in_a_row = 0
        arrived: _Arrivals = queue.SimpleQueue()

        def receive() -> tuple[str, Answered]:
            nonlocal failures_in_a_row
            name, answer = arrived.get()
            if not isinstance(answer, str | NoAnswerError):
                raise answer
            failures_in_a_row = 0 if isinstance(answer, str) else failures_in_a_row + 1
            return name, answer

        in_flight = 0
        for name, body in waiting.items():
            # The first request goes alone, so that a wrong key or name costs one.
            while in_flight >= (self._concurrency if self._finished else 1):
                yield receive()
                in_flight -= 1
            if failures_in_a_row >= _FAILURES_TO_GIVE_UP:
                yield name, NoAnswerError(f"not sent, since {_FAILURES_TO_GIVE_UP} requests in a row had failed")
            elif not self._take_from_budget():
                yield name, NoAnswerError(f"not cached, and not sent: the limit of {self.max_calls} calls is reached")
            else:
                # A daemon, so that Ctrl-C doesn't wait for a slow server.
                threading.Thread(target=self._send, args=(name, body, live, arrived), daemon=True).start()
                in_flight += 1
        for _ in range(in_flight):
            yield receive()

    def _take_from_budget(self) -> bool:
        with self._lock:
            if self.max_calls is not None and self.sent >= self.max_calls:
                return False
            if not self.sent:
                self.server.check()
            self.sent += 1
            return True

    def _send(self, name: str, body: Json, live: cache.Store, arrived: _Arrivals) -> None:
        outcome: str | Exception
        try:
            with self._slots:  # shared by callers on several threads
                outcome = self.server.complete(body)
            outcome = self._check(outcome)
            with self._writing, live:  # one connection at a time, closed before its thread ends
                while self._stale:  # all at once, so that a resumed run never mixes old answers with new
                    live.delete(self._key(self._stale.pop()))
                live[self._key(name)] = outcome.encode()
        except Exception as error:
            outcome = error
        with self._lock:
            self._finished += isinstance(outcome, str | NoAnswerError)
        arrived.put((name, outcome))

    def _report(self) -> None:
        if self._finished < self._expected and time.monotonic() > self._reported_at + _SECONDS_BETWEEN_REPORTS:
            self._reported_at = time.monotonic()
            log.info("%s of %s requests are done", f"{self._finished:,}", f"{self._expected:,}")
