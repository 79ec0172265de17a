"""What stands before the routes: the API key, the host check, the size and load limits, and the metrics."""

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
        self.in_flight = Gauge("tutorlens_requests_in_flight", "Requests being read or graded.", registry=registry)


class Guard:
    def __init__(self, app: ASGIApp, api_key: str | None, metrics: Metrics, most_in_flight: int) -> None:
        self._app, self._api_key, self._metrics, self._most_in_flight = app, api_key, metrics, most_in_flight
        self._in_flight = 0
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
        if scope["method"] == "POST" and self._in_flight >= self._most_in_flight:
            return JSONResponse({"detail": "The server is busy. Try again shortly."}, 429, {"Retry-After": "1"})
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, received, status = time.perf_counter(), 0, 500

        async def limited_receive() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BODY_BYTES:  # a chunked body states no length
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def watched_send(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        app, is_work = self._refusal(scope) or self._app, scope["method"] == "POST"
        self._in_flight += is_work
        try:
            await app(scope, limited_receive, watched_send)
        finally:
            self._in_flight -= is_work
            path = getattr(scope.get("route"), "path", "other")  # never the client's own text
            self._metrics.requests.labels(path, status).inc()
            self._metrics.seconds.labels(path).observe(time.perf_counter() - start)
