"""Read chat messages: who speaks, and what the student saw of it."""

import re
from collections.abc import Mapping
from typing import Any, cast

from tutorlens.core import tally
from tutorlens.core.dialogues import tidy
from tutorlens.core.errors import RowError, SpeakerError, brief
from tutorlens.core.records import STUDENT_STATES, Role, StudentState, Turn
from tutorlens.core.tasks import ABSENT, match_label
from tutorlens.core.visible import shown

Message = Mapping[str, Any]

ROLES: dict[str, Role] = {
    **dict.fromkeys(("tutor", "teacher", "assistant", "gpt", "model", "ai", "bot", "instructor"), "tutor"),
    **dict.fromkeys(("student", "user", "human", "learner", "pupil"), "student"),
}
SYSTEM_ROLES = frozenset({"system", "developer"})
_STATE_SPELLINGS = {"correct": "right", "incorrect": "wrong", "stuck": "no attempt"}
_TOOL_ROLES = frozenset({"tool", "function", "function_call", "observation", "ipython"})
_SPEAKER_KEYS = ("role", "from", "speaker", "user", "sender", "author")
_CONTENT_KEYS = ("content", "value", "text", "parts", "message", "data", "refusal", "transcript", "audio")
_CALL_KEYS = ("tool_calls", "function_call")
_UNSEEN_TYPES = frozenset({"reasoning", "thinking", "tool_call", "tool_use", "tool_result", "function_call"})
_REASONING_PART = re.compile("think|reasoning|step-start")
_TOOL_PART = re.compile("tool|function|_call|_result|mcp_")
_TOOL_PART_KEYS = (
    *("functionCall", "functionResponse", "function_call", "function_response", "toolUse", "toolResult"),
    *("executableCode", "codeExecutionResult", "executable_code", "code_execution_result"),
)
_MEDIA_PART = re.compile("image|audio|file|document|video")
_MEDIA_PART_KEYS = ("inlineData", "inline_data", "fileData", "file_data")


def role_of(speaker: str, tutor_speakers: tuple[str, ...] = ()) -> Role:
    """`tutor_speakers` are case-folded names. Given any, every other unknown name is a student's."""
    name = speaker.strip().casefold()
    role = ROLES.get(name.rstrip("0123456789 "))
    if name in tutor_speakers:
        role = "tutor"
    elif tutor_speakers and (role is None or any(ROLES.get(own) == "student" for own in tutor_speakers)):
        role = "student"  # where "user" is the tutor, "assistant" plays the student
    if role is None:
        raise SpeakerError(f"can't tell whether {brief(speaker)} is the tutor.", [speaker.strip()])
    tally.speaker(speaker, role)
    return role


def student_state(value: object) -> StudentState | None:
    text = "" if value is None else str(value).strip()
    if not text or text.casefold() in ABSENT:
        return None
    return cast(StudentState, match_label("student_state", _STATE_SPELLINGS.get(text.casefold(), text), STUDENT_STATES))


def first_of(mapping: Message, *keys: str) -> Any:
    """A null counts as absent, since Parquet gives every object the keys of all the others."""
    for key in keys:
        if mapping.get(key) is not None:
            return mapping[key]
    return None


def _opened(message: object) -> Message:
    """LangChain keeps a message's fields one level down."""
    if not isinstance(message, Mapping):
        raise RowError(f"a message is {brief(message)}. It must be an object with 'role' and 'content'.")
    inner = message.get("kwargs") if message.get("lc") else message.get("data") if message.get("type") else None
    if not (isinstance(inner, Mapping) and "content" in inner):
        return message
    class_path = message.get("id")
    kind = class_path[-1] if isinstance(class_path, list) and class_path else message.get("type")
    return {**inner, "type": inner.get("type") or kind}


def speaker_of(message: Message) -> str | None:
    speaker = first_of(message, *_SPEAKER_KEYS)
    if isinstance(speaker, Mapping):
        speaker = first_of(speaker, "role", "name")
    kind = str(message.get("type")).removesuffix("Chunk").removesuffix("Message").lower()
    if speaker is None and (kind in ROLES or kind in SYSTEM_ROLES or kind == "tool"):
        return kind
    return speaker if isinstance(speaker, str) else None


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and speaker_of(_opened(value)) is not None


def _is_tool_part(part: object) -> bool:
    if not isinstance(part, Mapping):
        return False
    return bool(_TOOL_PART.search(str(part.get("type") or ""))) or first_of(part, *_TOOL_PART_KEYS) is not None


def _uses_tools(message: Message) -> bool:
    content = first_of(message, *_CONTENT_KEYS)
    if isinstance(content, list) and any(map(_is_tool_part, content)):
        return True
    is_result = (speaker_of(message) or "").casefold() in _TOOL_ROLES
    return is_result or _is_tool_part(message) or any(message.get(key) for key in _CALL_KEYS)


def ends_in_tool_step(messages: list[Any]) -> bool:
    """Whether the tutor was still at work when the log was written."""
    return bool(messages) and isinstance(messages[-1], Mapping) and _uses_tools(_opened(messages[-1]))


def read_messages(messages: list[Any], tutor_speakers: tuple[str, ...] = ()) -> tuple[list[Turn], str]:
    """The turns that the student saw, empty tutor turns included, and the system prompt."""
    turns: list[Turn] = []
    system: list[str] = []
    for message in map(_opened, messages):
        speaker = speaker_of(message)
        if speaker is None and _hidden(message):
            continue
        if speaker is None:
            raise RowError(
                "a message has no 'role'. Give each a 'role' and a 'content', "
                "or name their keys with --column speaker=KEY --column text=KEY."
            )
        name = speaker.strip().casefold()
        if name in SYSTEM_ROLES:
            system.append(tidy(_message_text(message)))
        elif name in _TOOL_ROLES:
            tally.unwrapped("a tool's call or result")
        elif _is_unseen(message):
            tally.unseen("reasoning")
        elif role_of(speaker, tutor_speakers) == "tutor":
            turns.append(Turn("tutor", tidy(shown(_message_text(message)))))
        elif text := tidy(_message_text(message)):  # a user message with no text carries a tool's result
            turns.append(Turn("student", text, student_state(message.get("student_state"))))
    return turns, "\n".join(system)


def _is_unseen(message: Message) -> bool:
    return message.get("channel") == "analysis" or str(message.get("type")).lower() in _UNSEEN_TYPES


def _message_text(message: Message) -> str:
    if not message.keys() & {*_CONTENT_KEYS, *_CALL_KEYS}:
        raise RowError("a message has no 'content'. Give each message one, or name its key with --column text=KEY.")
    return next(filter(None, (content_text(message.get(key)) for key in _CONTENT_KEYS if key in message)), "")


def _hidden(part: Message) -> bool:
    if _REASONING_PART.search(str(part.get("type") or "")) or part.get("thought") or part.get("reasoningContent"):
        tally.unseen("reasoning")
        return True
    if _is_tool_part(part):
        tally.unwrapped("a tool's call or result")
        return True
    return False


def _joined(parts: list[Any]) -> str:
    """Citations cut one sentence into several parts."""
    is_one_text = any(isinstance(part, Mapping) and part.get("citations") for part in parts)
    return ("" if is_one_text else "\n").join(filter(None, map(content_text, parts)))


def content_text(content: object) -> str:
    """The visible text of a message's content: tool calls, tool results and reasoning parts have none."""
    if content is None:
        return ""
    if isinstance(content, str | int | float):
        return str(content)
    if isinstance(content, list):
        return _joined(content)
    if isinstance(content, Mapping):
        if _hidden(content):
            return ""
        if content.get("transcript"):
            return str(content["transcript"])
        if media := _MEDIA_PART.search(str(content.get("type") or "")):
            return f"[{media[0]}]"
        if isinstance(blob := first_of(content, *_MEDIA_PART_KEYS), Mapping):
            media = _MEDIA_PART.match(str(first_of(blob, "mimeType", "mime_type")))
            return f"[{media[0] if media else 'file'}]"
        if content.keys() & _CONTENT_KEYS:
            return content_text(first_of(content, *_CONTENT_KEYS))
    raise RowError(f"a message's content is {brief(content)}. It must be text or a list of content parts.")
