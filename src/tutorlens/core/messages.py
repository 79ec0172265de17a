"""Read chat messages: who speaks, and what the student saw of it."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

from tutorlens.core import tally
from tutorlens.core.dialogues import tidy
from tutorlens.core.errors import RowError, brief
from tutorlens.core.parts import CONTENT_KEYS, content_text, is_hidden, is_tool_part
from tutorlens.core.records import STUDENT_STATES, StudentState, Turn
from tutorlens.core.speakers import ROLES, role_of, tutors_among
from tutorlens.core.tasks import ABSENT, match_label
from tutorlens.core.values import first_of
from tutorlens.core.visible import shown

Message = Mapping[str, Any]

SYSTEM_ROLES = frozenset({"system", "developer"})
_STATE_SPELLINGS = {"correct": "right", "incorrect": "wrong", "stuck": "no attempt"}
_TOOL_ROLES = frozenset({"tool", "function", "function_call", "observation", "ipython"})
_MACHINES = SYSTEM_ROLES | _TOOL_ROLES
# It marks speech that was interrupted, perhaps in the middle of a number.
CUT_OFF = "…"
_SPEAKER_KEYS = ("role", "from", "speaker", "user", "sender", "author")
_CALL_KEYS = ("tool_calls", "function_call")
_UNSEEN_TYPES = frozenset({"reasoning", "thinking", "tool_call", "tool_use", "tool_result", "function_call"})


def student_state(value: object) -> StudentState | None:
    text = "" if value is None else str(value).strip()
    if not text or text.casefold() in ABSENT:
        return None
    return cast(StudentState, match_label("student_state", _STATE_SPELLINGS.get(text.casefold(), text), STUDENT_STATES))


def opened(message: object) -> Message:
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
    if type(role := message.get("role")) is str:
        return role
    if isinstance(is_user := message.get("isCreatedByUser"), bool):  # LibreChat
        return "user" if is_user else "assistant"
    speaker = first_of(message, *_SPEAKER_KEYS)
    if isinstance(speaker, Mapping):
        speaker = first_of(speaker, "role", "name")
    kind = str(message.get("type")).removesuffix("Chunk").removesuffix("Message").lower()
    if speaker is None and (kind in ROLES or kind in SYSTEM_ROLES or kind == "tool"):
        return kind
    if speaker is None and isinstance(message.get("parts"), list):
        return "user"  # Gemini's default
    return speaker if isinstance(speaker, str) else None


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and speaker_of({**opened(value), "parts": None}) is not None


def _uses_tools(message: Message) -> bool:
    content = first_of(message, *CONTENT_KEYS)
    if isinstance(content, list) and any(map(is_tool_part, content)):
        return True
    is_result = (speaker_of(message) or "").casefold() in _TOOL_ROLES
    return is_result or is_tool_part(message) or any(message.get(key) for key in _CALL_KEYS)


def ends_in_tool_step(messages: list[Any]) -> bool:
    """Whether the tutor was still at work when the log was written."""
    return bool(messages) and isinstance(messages[-1], Mapping) and _uses_tools(opened(messages[-1]))


def talkers(messages: Iterable[Message]) -> list[str]:
    """The speakers, in order, who may be tutors or students."""
    found = (speaker_of(message) for message in messages if not _is_unseen(message))
    return [name for name in found if name is not None and name.strip().casefold() not in _MACHINES]


def read_messages(messages: list[Any], tutor_speakers: tuple[str, ...] = ()) -> tuple[list[Turn], str]:
    """The turns that the student saw, empty tutor turns included, and the system prompt."""
    messages = list(map(opened, messages))
    return read_as(messages, tutors_among(talkers(messages), tutor_speakers))


def read_as(messages: Iterable[Message], tutors: tuple[str, ...]) -> tuple[list[Turn], str]:
    """`read_messages` for a part of a conversation, whose tutors are known."""
    turns: list[Turn] = []
    system: list[str] = []
    for message in messages:
        speaker = speaker_of(message)
        if speaker is None and is_hidden(message):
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
        elif role_of(speaker, tutors) == "tutor":
            turns.append(Turn("tutor", _tutor_text(message)))
        elif text := tidy(_message_text(message)):  # a user message with no text carries a tool's result
            turns.append(Turn("student", text, student_state(message.get("student_state"))))
    return turns, "\n".join(system)


def _is_unseen(message: Message) -> bool:
    kinds = str(message.get("type")).lower(), str(message.get("role"))
    return message.get("channel") == "analysis" or kinds[0] in _UNSEEN_TYPES or kinds[1] in ("reasoning", "thinking")


def _tutor_text(message: Message) -> str:
    if message.get("error") is True:  # its text is the error, which is written so that it reads as one
        return f"RequestError: {_message_text(message)}"
    text = tidy(shown(_message_text(message)))
    return text + CUT_OFF if message.get("interrupted") is True and text[-1:].isalnum() else text


def _message_text(message: Message) -> str:
    if not message.keys() & {*CONTENT_KEYS, *_CALL_KEYS}:
        raise RowError("a message has no 'content'. Give each message one, or name its key with --column text=KEY.")
    return next(filter(None, (content_text(message.get(key)) for key in CONTENT_KEYS if key in message)), "")
