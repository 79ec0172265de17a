"""Stop on a signal by unwinding, which removes unfinished output."""

import os
import signal
import time

_CLEANING_SECONDS = 5


class _Stop:
    """A second signal would break off the cleaning, so it counts only once that has had its time."""

    def __init__(self) -> None:
        self._since: float | None = None

    def __call__(self, number: int, _: object) -> None:
        if self._since is None:
            self._since = time.monotonic()
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
        if time.monotonic() - self._since > _CLEANING_SECONDS:
            os._exit(128 + number)


def install() -> None:
    """What is ignored, as under nohup, stays so."""
    stop = _Stop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
