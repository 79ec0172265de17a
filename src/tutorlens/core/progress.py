"""Progress on stderr: bars on a terminal, and plain lines through the log everywhere."""

import logging
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

Item = TypeVar("Item")

log = logging.getLogger("tutorlens")


def bar(items: Sequence[Item], description: str) -> Iterable[Item]:
    console = Console(stderr=True)
    return track(items, escape(description), console=console, transient=True) if console.is_terminal else items
