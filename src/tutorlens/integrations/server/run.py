"""Listen, and finish the requests in flight when told to stop."""

import signal
import socket

import uvicorn

from tutorlens.core.errors import TutorlensError
from tutorlens.formats.options import log
from tutorlens.graders.model import Model
from tutorlens.integrations.server.app import create_app
from tutorlens.integrations.server.guard import is_loopback

_GRACE_SECONDS = 60


def run(model: Model, host: str, port: int, api_key: str | None) -> None:
    key = (api_key or "").strip() or None
    if key is None and not is_loopback(host):
        raise TutorlensError(f"--host {host} lets other machines in, so it needs an API key. Set TUTORLENS_API_KEY.")
    app = create_app(model, key)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise TutorlensError(
            f"can't listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # No access log: a URL could hold a student's text.
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=_GRACE_SECONDS)
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped; a clean stop should exit with 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    log.info(
        "serving %s on http://%s:%d", model.grader, f"[{host}]" if ":" in host else host, listener.getsockname()[1]
    )
    server.run([listener])
