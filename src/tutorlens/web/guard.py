"""What stands before the routes: the API key, the host check, the size and load limits, and the metrics."""

import asyncio
import hmac
import ipaddress
import time
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BODY_BYTES = 16_000_000
MOST_IN_FLIGHT = 128
_MOST_BYTES_HELD = 4 * MOST_BODY_BYTES
# A body of this size is taken even when the large ones have used up the room.
_SMALL_BODY_BYTES = 250_000
_IDLE_SECONDS = 10.0
_UPLOAD_SECONDS = 120.0
_BUSY = "The server is busy. Try again shortly."
_OPEN_PATHS = ("/", "/healthz", "/openapi.json")
_TOO_LARGE = f"The body is over the limit of {MOST_BODY_BYTES // 10**6} MB. Send smaller batches."


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _names_loopback(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.requests = Counter("tutorlens_requests", "HTTP requests.", ["path", "status"], registry=registry)
        self.seconds = Histogram("tutorlens_request_seconds", "Time to answer.", ["path"], registry=registry)
        self.replies = Counter("tutorlens_replies", "Replies graded or identified.", registry=registry)
        self.in_flight = Gauge("tutorlens_requests_in_flight", "Requests waiting or being graded.", registry=registry)


class Guard:
    def __init__(self, app: ASGIApp, api_key: str | None, metrics: Metrics, most_in_flight: int) -> None:
        self._app, self._api_key, self._metrics, self._most_in_flight = app, api_key, metrics, most_in_flight
        self._in_flight = 0
        self._bytes_held = 0
        metrics.in_flight.set_function(lambda: self._in_flight)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self._api_key is None:
            # Without a key, keep out other sites' pages that a local browser has open.
            if not all(
                map(_names_loopback, ("//" + headers.get("host", "localhost"), headers.get("origin", "//localhost")))
            ):
                return JSONResponse(
                    {"detail": "Without an API key, only localhost may call. Set TUTORLENS_API_KEY."}, 403
                )
        elif scope["path"] not in _OPEN_PATHS:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(token.encode("latin-1"), self._api_key.encode()):
                detail = "Send the API key as 'Authorization: Bearer KEY'."
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > MOST_BODY_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        return None

    def _check_load(self, size: int) -> None:
        has_room = size <= _SMALL_BODY_BYTES or self._bytes_held <= _MOST_BYTES_HELD
        if self._in_flight >= self._most_in_flight or not has_room:
            raise HTTPException(429, _BUSY, {"Retry-After": "1"})

    async def _read(self, receive: Receive, body: bytearray) -> None:
        deadline = time.monotonic() + _UPLOAD_SECONDS
        has_more = True
        while has_more:
            self._check_load(len(body))
            try:
                async with asyncio.timeout(min(_IDLE_SECONDS, deadline - time.monotonic())):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The body came too slowly. Send it again.", {"Connection": "close"}) from None
            if message["type"] == "http.disconnect":
                raise HTTPException(400, "The body is cut off.")
            body += message.get("body", b"")
            self._bytes_held += len(message.get("body", b""))
            if len(body) > MOST_BODY_BYTES:  # a chunked body states no length
                raise HTTPException(413, _TOO_LARGE)
            has_more = message.get("more_body", False)

    async def _work(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A request takes a place only once its body is whole, so that clients that stall keep nobody out."""
        body = bytearray()
        is_passed_on = False

        async def replay() -> Message:
            nonlocal is_passed_on
            if is_passed_on:
                return await receive()
            is_passed_on = True
            return {"type": "http.request", "body": bytes(body)}

        try:
            await self._read(receive, body)
            self._check_load(0)
            self._in_flight += 1
            try:
                await self._app(scope, replay, send)
            finally:
                self._in_flight -= 1
        except HTTPException as refusal:
            await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(scope, receive, send)
        finally:
            self._bytes_held -= len(body)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start = time.perf_counter()
        status = 500

        async def watched_send(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        app = self._refusal(scope) or (self._work if scope["method"] == "POST" else self._app)
        try:
            await app(scope, receive, watched_send)
        finally:
            path = getattr(scope.get("route"), "path", "other")  # never the client's own text
            self._metrics.requests.labels(path, status).inc()
            self._metrics.seconds.labels(path).observe(time.perf_counter() - start)
