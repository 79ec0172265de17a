"""Errors that a user can fix. Each message gives the cause and the fix, in plain text."""

import difflib
import errno
import importlib.util
import sys
from collections.abc import Iterable


class TutorlensError(Exception):
    """Bad input or usage. The command prints the message and exits with status 2."""


class RowError(TutorlensError):
    """One row is bad, and the rest of its file can still be read."""


class SpeakerError(RowError):
    """It isn't known which of some speakers is the tutor."""

    def __init__(self, cause: str, names: Iterable[str] = ()) -> None:
        super().__init__(f"{cause} Name the tutor with --tutor-speaker NAME.")
        self.names = list(names)


class EmptyFileError(TutorlensError):
    """A file has no rows."""


class UnavailableError(TutorlensError):
    """A pretrained model can't be fetched, or a server refuses every request."""


class NoAnswerError(TutorlensError):
    """One request to a language model brought nothing usable. Others still may."""


class MalformedAnswerError(NoAnswerError):
    """The answer is not the JSON that was asked for."""


class ServerFailedError(NoAnswerError):
    """The server broke off an answer, and may give it if asked again."""


def is_closed_pipe(error: OSError) -> bool:
    """Windows reports one as an invalid argument, with no file's name."""
    is_windows = sys.platform == "win32"
    return isinstance(error, BrokenPipeError) or (is_windows and error.errno == errno.EINVAL and not error.filename)


def brief(value: object, width: int = 60) -> str:
    """Quote a user's value for a message."""
    text = repr(value)
    return text if len(text) <= width else text[: width - 1] + "…"


def listing(values: Iterable[object], most: int = 20) -> str:
    names = [str(value)[:60] for value in values]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """Say that `name` is not one of `choices`, and suggest the nearest."""
    valid = list(choices)
    nearest = difflib.get_close_matches(name[:100], valid, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"unknown {kind} {brief(name)}.{hint} Choose from: {listing(valid, 40) or '(none)'}."


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise TutorlensError(
            f"this needs {listing(missing)}, from the extra tutorlens[{extra}]. "
            f'In a clone of tutorlens, run: pip install ".[{extra}]"'
        )
