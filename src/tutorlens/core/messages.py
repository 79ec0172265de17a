"""Read chat messages: who speaks, and what the student saw of it."""

import re
from collections.abc import Mapping
from typing import Any

from tutorlens.core.dialogues import tidy
from tutorlens.core.errors import RowError, brief
from tutorlens.core.records import Role, Turn

ROLES: dict[str, Role] = {
    **dict.fromkeys(("tutor", "teacher", "assistant", "gpt", "model", "ai", "bot", "instructor"), "tutor"),
    **dict.fromkeys(("student", "user", "human", "learner", "pupil"), "student"),
}
SYSTEM_ROLES = frozenset({"system", "developer"})
_TOOL_ROLES = frozenset({"tool", "function", "function_call", "observation", "ipython"})
_CONTENT_KEYS = ("content", "value", "text", "parts", "message", "data", "refusal")
_HIDDEN_PART = re.compile("thinking|reasoning|tool|function|_call|_result")
_MEDIA_PART = re.compile("image|audio|file|document|video")
_TOOL_PART_KEYS = frozenset(
    {"functionCall", "functionResponse", "function_call", "function_response", "toolUse", "toolResult"}
)
_REASONING = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)


def role_of(speaker: str, tutor_speakers: tuple[str, ...] = ()) -> Role:
    """`tutor_speakers` are case-folded names. Given any, every other unknown name is a student's."""
    name = speaker.strip().casefold()
    if name in tutor_speakers:
        return "tutor"
    if role := ROLES.get(name.rstrip("0123456789 ")):
        return role
    if tutor_speakers:
        return "student"
    raise RowError(f"can't tell whether {brief(speaker)} is the tutor. Name the tutor with --tutor-speaker NAME.")


def read_messages(messages: list[Any], tutor_speakers: tuple[str, ...] = ()) -> tuple[list[Turn], str]:
    """The turns that the student saw, empty tutor turns included, and the system prompt."""
    turns: list[Turn] = []
    system: list[str] = []
    for message in messages:
        if not isinstance(message, Mapping):
            raise RowError(f"a message is {brief(message)}. It must be an object with 'role' and 'content'.")
        speaker = _first(message, "role", "from", "speaker", "user")
        if speaker is None and _HIDDEN_PART.search(kind := str(message.get("type"))):
            continue
        if speaker is None and kind in (*ROLES, *SYSTEM_ROLES):  # LangChain
            speaker = kind
        if not isinstance(speaker, str):
            raise RowError("a message has no 'role'. Give each message a 'role' and a 'content'.")
        name = speaker.strip().casefold()
        if name in SYSTEM_ROLES:
            system.append(message_text(message))
        elif name not in _TOOL_ROLES:
            turn = Turn(role_of(speaker, tutor_speakers), message_text(message))
            if turn.text or turn.role == "tutor":  # a user message with no text carries a tool's result
                turns.append(turn)
    return turns, "\n".join(system)


def message_text(message: Mapping[str, Any]) -> str:
    content = _first(message, *_CONTENT_KEYS)
    if content is None and not message.keys() & {*_CONTENT_KEYS, "tool_calls", "function_call"}:
        raise RowError("a message has no 'content'. Give each message a 'role' and a 'content'.")
    return tidy(without_reasoning(content_text(content)))


def content_text(content: object) -> str:
    """The visible text of a message's content: tool calls, tool results and reasoning parts have none."""
    if content is None:
        return ""
    if isinstance(content, str | int | float):
        return str(content)
    if isinstance(content, list):
        return "\n".join(filter(None, map(content_text, content)))
    if isinstance(content, Mapping):
        kind = str(content.get("type") or "")
        if _HIDDEN_PART.search(kind) or content.get("thought") or content.keys() & _TOOL_PART_KEYS:
            return ""
        if media := _MEDIA_PART.search(kind):
            return f"[{media[0]}]"
        if content.keys() & _CONTENT_KEYS:
            return content_text(_first(content, *_CONTENT_KEYS))
    raise RowError(f"a message's content is {brief(content)}. It must be text or a list of content parts.")


def without_reasoning(text: str) -> str:
    if "<" not in text:
        return text
    visible = _REASONING.sub("", text).rpartition("</think>")[2]
    return text if visible == text else visible.strip()


def _first(mapping: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if mapping.get(key) is not None:
            return mapping[key]
    return None
