"""Keep connections that say nothing from using up the server's file handles."""

import asyncio
import sys
from collections import OrderedDict
from typing import ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol

_SECONDS_FOR_A_REQUEST = 10.0
# asyncio takes this many connections in one go, before any can be closed.
ACCEPTED_AT_ONCE = 16
_MOST_CONNECTIONS = 4096


def _room() -> int:
    if sys.platform == "win32":
        return 400  # its select() watches 512 sockets
    import resource

    handles = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _MOST_CONNECTIONS if handles < 0 else min(handles // 2, _MOST_CONNECTIONS)


class Impatient(H11Protocol):
    """uvicorn waits for ever for a request's head. This waits a while, and the longest idle makes room for the new."""

    _idle: ClassVar[OrderedDict["Impatient", asyncio.TimerHandle]] = OrderedDict()

    def _await_request(self) -> None:
        self._stop_waiting()
        self._idle[self] = self.loop.call_later(_SECONDS_FOR_A_REQUEST, self.transport.close)

    def _stop_waiting(self) -> None:
        if timer := self._idle.pop(self, None):
            timer.cancel()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()
        if len(self.connections) > _room():
            oldest = next(iter(self._idle))
            oldest._stop_waiting()
            oldest.transport.close()

    def handle_events(self) -> None:
        super().handle_events()
        if self.cycle and not self.cycle.response_complete:
            self._stop_waiting()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)
