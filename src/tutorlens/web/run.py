"""Listen, and finish the requests in flight when told to stop."""

import errno
import signal
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from tutorlens.core.errors import TutorlensError
from tutorlens.formats.options import log
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Remote
from tutorlens.web.app import create_app
from tutorlens.web.connections import ACCEPTED_AT_ONCE, Impatient
from tutorlens.web.guard import is_loopback

_GRACE_SECONDS = 60


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """asyncio has one number for the connections that may queue, and for those that it takes at once."""
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(socket.SOMAXCONN)


def listen(app: ASGIApp, host: str, port: int, announce: Callable[[str], None]) -> None:
    """`announce` gets the address, once it takes connections."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        flag = "--port" if host == "127.0.0.1" or error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise TutorlensError(f"can't listen on {host}:{port} ({error.strerror}). Choose another {flag}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # No access log: a URL could hold a student's text.
    config = uvicorn.Config(
        app,
        http=Impatient,
        loop="asyncio",
        backlog=ACCEPTED_AT_ONCE,
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    # uvicorn raises the signal again once it has stopped; a clean stop should exit with 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    name = f"[{host}]" if ":" in host else host
    announce(f"http://{name}:{listener.getsockname()[1]}")
    server.run([listener])


def run(model: Model, host: str, port: int, api_key: str | None) -> None:
    key = (api_key or "").strip() or None
    if key is None and not is_loopback(host):
        raise TutorlensError(f"--host {host} lets other machines in, so it needs an API key. Set TUTORLENS_API_KEY.")
    onward = ""
    if isinstance(model.predictor, Remote):
        model.predictor.calls.server.check()
        onward = f" and sending each reply on to {model.predictor.destination}"
    listen(create_app(model, key), host, port, lambda url: log.info("serving %s on %s%s", model.grader, url, onward))
