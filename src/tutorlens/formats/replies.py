"""Find the reply in what a log holds: text, a message, a list of messages or parts, or an API's whole response."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from tutorlens.core import limits, messages, tally
from tutorlens.core.dialogues import check_length
from tutorlens.core.errors import RowError, brief
from tutorlens.core.parts import content_text
from tutorlens.core.values import first_of
from tutorlens.core.visible import calls_a_tool, logged_error, note_other_keys, shown
from tutorlens.formats.columns import follow, is_blank, structured, unquoted

_MESSAGE_AS_JSON = re.compile(
    r"""\s*(\[\s*)?\{\s*(?=["']).*["'](role|content|choices|candidates|text|output|error)["']\s*:""", re.DOTALL
)
_MESSAGE_REPR = re.compile(
    r"""(?:\w*Message\()?content=((['"])(?:\\.|(?!\2)[^\\])*+\2),? (?:additional_kwargs|refusal)="""
)
_ALTERNATIVES = ("choices", "candidates", "generations")
_ENVELOPES = ("body", *_ALTERNATIVES, "output", "messages", "message", "content", "result", "response")
_GEMINI_ENDINGS = ("STOP", "MAX_TOKENS")
_FIRST_FAILED_STATUS = 400


class Reply(NamedTuple):
    text: str
    # What went wrong, if the request failed and the student saw nothing.
    failure: str | None = None
    # Whether the tutor only called a tool, and had yet to answer.
    is_tool_step: bool = False


def described(error: object) -> str:
    while isinstance(error, Mapping) and (inner := first_of(error, "error", "message", "body")):
        error = inner
    return brief(error, 200)


def _failure(value: Mapping[str, Any]) -> str | None:
    status = first_of(value, "status_code", "status", "code")
    kind = str(first_of(value, "type", "object")).lower()
    feedback = first_of(value, "prompt_feedback", "promptFeedback")
    if isinstance(feedback, Mapping) and (blocked := first_of(feedback, "block_reason", "blockReason")):
        return brief(f"blocked: {blocked}")
    ending = str(first_of(value, "finishReason", "finish_reason") or "STOP")
    has_content = follow(value, "content.parts") or first_of(value, "text", "message", "parts")
    if ending.isupper() and ending not in _GEMINI_ENDINGS and not has_content:
        return brief(f"no answer: {ending}")
    is_failed = isinstance(status, int) and status >= _FIRST_FAILED_STATUS
    has_error = value.get("error") or kind.endswith(("error", "errored")) or kind in ("expired", "canceled")
    return described(value) if is_failed or has_error else None


def _only(alternatives: list[Any]) -> Any:
    if len(alternatives) > 1:
        raise RowError("the reply has several choices. Pick one with --column reply=PATH.0, as in response.choices.0.")
    return alternatives[0] if alternatives else None


def _is_alternative(item: object) -> bool:
    if not isinstance(item, Mapping):
        return False
    ending = first_of(item, "finish_reason", "finishReason")
    return isinstance(item.get("message"), Mapping) or ending not in (None, "tool_calls", "tool_call")


def _from_messages(items: list[Any], tutor_speakers: tuple[str, ...]) -> Reply:
    """Some logs repeat the whole chat in the output."""
    turns = messages.read_messages(items, tutor_speakers)[0]
    start = max((position + 1 for position, turn in enumerate(turns) if turn.role == "student"), default=0)
    if start:
        tally.unwrapped("a repeated history")
    text = "\n".join(turn.text for turn in turns[start:] if turn.text)
    return Reply(text, is_tool_step=not text and messages.ends_in_tool_step(items))


def _from_object(value: Any, tutor_speakers: tuple[str, ...]) -> Reply:
    if isinstance(value, list):
        if value and all(isinstance(item, list) or _is_alternative(item) for item in value):
            return _from_object(_only(value), tutor_speakers)
        if any(map(messages.is_message, value)):
            return _from_messages(value, tutor_speakers)
        return _from_messages([{"role": "tutor", "content": value}], ())
    if not isinstance(value, Mapping):
        return Reply("" if is_blank(value) else shown(content_text(value)))
    if failure := _failure(value):
        return Reply("", failure)
    if messages.is_message(value) and not isinstance(value.get("output"), list):
        return _from_messages([value], tutor_speakers)
    for key in _ENVELOPES:
        if isinstance(inner := value.get(key), Mapping | list) and not (key == "content" and isinstance(inner, list)):
            is_choice = key in _ALTERNATIVES and isinstance(inner, list)
            return _from_object(_only(list(inner)) if is_choice else inner, tutor_speakers)
    if isinstance(said := first_of(value, "content", "text"), str):
        note_other_keys(value, said)
    if first_of(value, "content", "tool_calls", "parts") is not None:
        return _from_messages([{**value, "role": "tutor"}], ())
    if first_of(value, "finish_reason", "finishReason") and value.get("text") is None:
        return Reply("")
    return Reply(shown(content_text(value) if "text" in value else _as_json(value)))


def _as_json(value: Mapping[str, Any]) -> str:
    """An object of the tutor's own is read as it would be in text."""
    given = {key: item for key, item in value.items() if item is not None}
    if not any(isinstance(item, str | dict) for item in given.values()):
        raise RowError(f"the reply is {brief(value)}. It must be text, a message or an API's response.")
    return json.dumps(given, default=str)


def _without_repr(text: str) -> str:
    """A message of LangChain's or OpenAI's that was logged with `str` or `repr`."""
    if found := _MESSAGE_REPR.match(text):
        with suppress(ValueError, SyntaxError):
            return str(ast.literal_eval(found[1])).encode(errors="replace").decode()
    return text


def _texts_in(cell: str) -> list[str]:
    """A cell may hold a list of texts, as pandas writes one."""
    try:
        texts = structured(cell)
    except RowError:
        return []
    if not (isinstance(texts, list) and all(isinstance(own, str) for own in texts)):
        return []
    if len(texts) > 1:
        raise RowError(f"the reply's cell is a list of {len(texts)} texts. Give each reply a row of its own.")
    return texts


def read_reply(value: object, tutor_speakers: tuple[str, ...] = ()) -> Reply:
    if isinstance(value, str):
        value = unquoted(check_length(value, "reply", limits.REPLY_CHARS))
    if isinstance(value, str):
        if error := logged_error(value):
            return Reply("", error)
        if value.startswith("[") and (texts := _texts_in(value)):
            return read_reply(texts[0])
        if not _MESSAGE_AS_JSON.match(value):
            text = shown(_without_repr(value))
            return Reply(text, is_tool_step=not text and calls_a_tool(value))
        tally.unwrapped("JSON in a cell")
    reply = _from_object(structured(value), tutor_speakers)
    check_length(reply.text, "reply", limits.REPLY_CHARS)
    return reply
