"""Find the history in what a log holds: text, a list of messages, or a whole request."""

from collections.abc import Mapping
from typing import Any

from tutorlens.core.values import first_of
from tutorlens.formats.columns import Selector, follow, structured, unquoted
from tutorlens.formats.exports import last_branch
from tutorlens.formats.options import ReadLog

_HISTORY_KEYS = ("messages", "contents", "input", "prompt")
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")
_USUAL_KEYS = {"speaker": "role", "text": "content"}


def _with_usual_keys(message: Any, keys: Mapping[str, Selector], log: ReadLog) -> Any:
    if not isinstance(message, Mapping):
        return message
    log.note_matches(keys, message)
    found = {_USUAL_KEYS[field]: selector.select(message) for field, selector in keys.items()}
    if found.get("role") is not None:
        found["role"] = str(found["role"])
    return {**message, **{key: value for key, value in found.items() if value is not None}}


def read_history(value: object, keys: Mapping[str, Selector], log: ReadLog) -> tuple[Any, Any]:
    """Text or messages, and the system prompt of a request."""
    history = structured(unquoted(value))
    system = None
    if isinstance(history, dict) and (inner := first_of(history, *_HISTORY_KEYS)) is not None:
        system = first_of(history, *_SYSTEM_KEYS)
        system = follow(system, "parts") if isinstance(system, dict) else system
        history = inner
    if isinstance(history, list) and len(history) == 1 and isinstance(history[0], list):
        history = history[0]  # LangChain logs a batch of one
    if isinstance(history, list):
        history = last_branch([_with_usual_keys(message, keys, log) for message in history] if keys else history)
    return history, system
