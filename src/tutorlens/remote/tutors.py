"""A live tutor: a model on an OpenAI-compatible server, or a Python function."""

import asyncio
import importlib.util
import inspect
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from tutorlens.core import cache, limits
from tutorlens.core.errors import NoAnswerError, TutorlensError, brief
from tutorlens.core.records import Turn
from tutorlens.core.visible import logged_error, shown, without_reasoning
from tutorlens.remote.calls import Answered, Calls
from tutorlens.remote.server import Json, options_in

_OPTIONS_VARIABLE = "TUTORLENS_TUTOR_OPTIONS"
API_ROLES = {"tutor": "assistant", "student": "user"}


def _check_reply(text: str) -> str:
    reply = without_reasoning(text)
    if len(reply) > limits.REPLY_CHARS:
        raise NoAnswerError(f"the reply is longer than the limit of {limits.REPLY_CHARS:,} characters")
    return reply


def _messages(system: str | None, turns: Sequence[Turn]) -> list[Json]:
    """The tutor sees neither a reference nor a student's state."""
    opening = [{"role": "system", "content": system}] if system else []
    return opening + [{"role": API_ROLES[role], "content": text} for role, text, _ in turns]


class ServerTutor:
    def __init__(self, model: str, system: str | None) -> None:
        self.name = model
        self.system = system
        self.calls = Calls(_check_reply)
        self._options = options_in(_OPTIONS_VARIABLE)

    def request(self, turns: Sequence[Turn]) -> Json:
        return {"model": self.name, **self._options, "messages": _messages(self.system, turns)}

    def reply(self, turns: Sequence[Turn], lesson_id: str) -> Answered:
        return self.calls.answers([self.request(turns)])[0]


def _loaded(path: Path, name: str) -> Callable[..., Any]:
    """As a script is run: it may import the files beside it."""
    if not path.is_file():
        raise TutorlensError(f"{path}: there is no such file. Write the tutor as FILE.py:FUNCTION.")
    spec = importlib.util.spec_from_file_location(f"_tutor_{path.stem}", path)
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.resolve().parent))
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise TutorlensError(f"{path}: can't be loaded ({type(error).__name__}: {error}). Fix it.") from None
    function = getattr(module, name, None)
    if not callable(function):
        raise TutorlensError(f"{path}: has no function {brief(name)}. Name one that takes (messages, lesson_id).")
    try:
        inspect.signature(function).bind([], "")
    except TypeError:
        raise TutorlensError(f"{path}: {name} must take two arguments, (messages, lesson_id).") from None
    return function  # type: ignore[no-any-return]


class FunctionTutor:
    def __init__(self, path: Path, function: str, system: str | None) -> None:
        self.name = function
        self.path = path
        self.system = system
        # Only for its limits.
        self.calls = Calls()
        folder = path.resolve().parent
        earlier_modules = set(sys.modules)
        self._function = _loaded(path, function)
        imported = [
            getattr(sys.modules[name], "__file__", None) for name in sorted(sys.modules.keys() - earlier_modules)
        ]
        sources = [Path(file).read_bytes() for file in imported if file and Path(file).is_relative_to(folder)]
        #: A hash of what is known to decide its replies.
        self.version = cache.fingerprint(str(path.resolve()), path.read_bytes(), sources, function, system)
        self._lock = threading.Lock()

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """One for all lessons, since an async client is tied to its loop."""
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        return loop

    def reply(self, turns: Sequence[Turn], lesson_id: str) -> Answered:
        with self._lock:
            if self.calls.max_calls is not None and self.calls.sent >= self.calls.max_calls:
                return NoAnswerError(f"not asked: the limit of {self.calls.max_calls} calls is reached")
            self.calls.sent += 1
        try:
            text = self._function(_messages(self.system, turns), lesson_id)
            if inspect.iscoroutine(text):
                with self._lock:
                    loop = self._loop
                text = asyncio.run_coroutine_threadsafe(text, loop).result()
        except (Exception, SystemExit) as error:
            return NoAnswerError(f"{self.name} raised {type(error).__name__}: {brief(str(error), 200)}")
        try:
            if not (isinstance(text, str) and (reply := _check_reply(text)).strip()):
                raise NoAnswerError(f"{self.name} returned {brief(text)}, and must return the reply's text")
        except NoAnswerError as error:
            return error
        return reply


Tutor = ServerTutor | FunctionTutor


def named(name: str, system: str | None) -> Tutor:
    """A model's name may hold a colon too, as in llama3:8b."""
    path, _, function = name.rpartition(":")
    if path.endswith(".py"):
        return FunctionTutor(Path(path), function, system)
    if name.endswith(".py"):
        raise TutorlensError(f"{name}: name its function too, as in {name}:reply.")
    return ServerTutor(name, system)


def seen_by_student(answer: Answered) -> Answered:
    """A reply without any JSON around it. An error in a reply's place is a failure."""
    if isinstance(answer, NoAnswerError):
        return answer
    try:
        text = shown(answer).strip()
    except TutorlensError as error:
        return NoAnswerError(
            f"the reply is JSON, and the student's text can't be told from it ({brief(str(error), 80)})"
        )
    return NoAnswerError(logged_error(text) or "the reply is empty") if logged_error(text) or not text else text
