"""Turn a history, written as text or as chat messages, into a dialogue."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from tutorlens import limits
from tutorlens.errors import RowError, brief, listing
from tutorlens.records import Dialogue, Role, Turn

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
# A speaker opens a line, perhaps after a time, in bold or with a number.
_LINE_OF = r"\n *(?:[\[(][\d:. apm]{{4,14}}[\])] *)?(?:\*\*)?({})(?:\*\*)? ?:(?:\*\*(?!\S))?"
_SPEAKER = re.compile(_LINE_OF.format(f"(?i:{'|'.join(sorted(ROLES.keys() - {'model'}))})(?: ?\\d\\d?)?"))
_HEADINGS = "step|answer|final|question|problem|solution|hint|note|example|check|total|part|given|so|then|first|next"
_ANY_SPEAKER = re.compile(
    _LINE_OF.format(rf"(?!(?i:{_HEADINGS})\b)[^\W\d][\w.'-]{{0,20}}(?: [A-Z\d][\w.'-]{{0,20}}){{0,2}}")
)
_INLINE_SPEAKER = re.compile(r" (?=(?:Tutor|Teacher|Student): )")
_REASONING = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)


def tidy(text: str) -> str:
    """Remove the differences that come from how a file was saved."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.replace("\xa0", " "))
    return text.strip()


def check_length(text: str, what: str, most: int) -> str:
    if len(text) > most:
        raise RowError(f"the {what} has {len(text):,} characters; the limit is {most:,}. Shorten or remove it.")
    return text


def as_reference(text: str | None) -> str | None:
    """MRBench writes "Not Available" where there is none."""
    reference = tidy(check_length(text or "", "reference", limits.REPLY_CHARS))
    return reference if reference.casefold() not in ("", "not available") else None


def merge_turns(turns: Iterable[Turn]) -> list[Turn]:
    """Join consecutive messages of one speaker into one turn."""
    merged: list[tuple[Role, list[str]]] = []
    for role, text in turns:
        if not merged or merged[-1][0] != role:
            merged.append((role, []))
        if text:
            merged[-1][1].append(text)
    return [Turn(role, "\n".join(texts)) for role, texts in merged]


def from_turns(turns: Iterable[Turn], problem: str | None = None) -> Dialogue:
    spoken = [turn for turn in turns if turn.text]
    if problem and (opening := tidy(problem)) and not (spoken and opening in spoken[0].text):
        spoken.insert(0, Turn("tutor", opening))
    if not spoken:
        raise RowError("the history is empty. Give the turns before the reply, such as 'Tutor: ...\\nStudent: ...'.")
    merged = tuple(merge_turns(spoken))
    text = check_length("".join([f"{role}\0{text}\0" for role, text in merged]), "history", limits.HISTORY_CHARS)
    return Dialogue(merged, hashlib.sha256(text.encode().translate(None, b" \t\n")).hexdigest()[:16])


def from_history(history: object, problem: str | None = None, tutor_speakers: tuple[str, ...] = ()) -> Dialogue:
    if isinstance(history, str):
        return _from_text(check_length(history, "history", limits.HISTORY_CHARS), problem, tutor_speakers)
    if isinstance(history, list):
        return from_turns(read_messages(history, tutor_speakers)[0], problem)
    raise RowError(f"the history is {brief(history)}. It must be text or a list of messages.")


@lru_cache(maxsize=64)
def _from_text(history: str, problem: str | None, tutor_speakers: tuple[str, ...]) -> Dialogue:
    text = "\n" + tidy(history)
    if "\n" not in text[1:]:  # a whole history typed on one line
        text = _INLINE_SPEAKER.sub("\n", text)
    opening, *rest = _speaker_pattern(text, tutor_speakers).split(text)
    if len(rest) <= 2 and not (rest and role_of(rest[0], tutor_speakers) == "student"):
        names = set(_ANY_SPEAKER.findall(text))
        if len(names) > 1 and _ANY_SPEAKER.match(text):
            raise RowError(
                f"can't tell who the student is among {listing(sorted(names))}. Write 'Tutor:' and 'Student:', "
                "or name the tutor with --tutor-speaker NAME."
            )
    # Text without speakers is the student's; text before the first speaker sets the problem.
    turns = [Turn("tutor" if rest else "student", opening.strip())]
    for speaker, said in zip(rest[::2], rest[1::2], strict=True):
        turns.append(Turn(role_of(speaker, tutor_speakers), said.strip()))
    return from_turns(turns, problem)


def _speaker_pattern(text: str, tutor_speakers: tuple[str, ...]) -> re.Pattern[str]:
    """Named speakers count only in a history where the named tutor speaks."""
    named = tutor_speakers and any(name.strip().casefold() in tutor_speakers for name in _ANY_SPEAKER.findall(text))
    return _ANY_SPEAKER if named else _SPEAKER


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
    return next((mapping[key] for key in keys if mapping.get(key) is not None), None)
