"""The text of a message's parts. Only kinds that are known to be shown are read; any other is counted by name."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

from tutorlens.core import tally
from tutorlens.core.errors import RowError, brief
from tutorlens.core.values import first_of

Part = Mapping[str, Any]

CONTENT_KEYS = ("content", "value", "text", "parts", "message", "data", "refusal", "transcript", "audio")
# The types of OpenAI, Anthropic, Gemini, Bedrock, LangChain, OpenTelemetry, Inspect and Vercel's AI SDK.
_SHOWN = re.compile("(?:input_|output_)?text|refusal|message|ai|assistant|AIMessage.*|")
_MEDIA = re.compile("image|audio|file|document|video")
_ATTACHED = ("blob", "uri", "media")
_REASONING = re.compile("think|reasoning|step-start")
_TOOL = re.compile("tool|function|_call|_result|mcp_")
_BOOKKEEPING = re.compile("compaction|container_upload|signature|cache_?point|citation|metadata|^source", re.IGNORECASE)
_PARTS_AS_JSON = re.compile(r'\[\s*\{\s*"type"\s*:')
_TOOL_KEYS = (
    *("functionCall", "functionResponse", "function_call", "function_response", "toolUse", "toolResult"),
    *("executableCode", "codeExecutionResult", "executable_code", "code_execution_result"),
)
_MEDIA_KEYS = ("inlineData", "inline_data", "fileData", "file_data", "image", "document", "video")


def _type_of(part: Part) -> str:
    return str(part.get("type") or "")


def is_tool_part(part: object) -> bool:
    return isinstance(part, Mapping) and (bool(_TOOL.search(_type_of(part))) or first_of(part, *_TOOL_KEYS) is not None)


def is_hidden(part: Part) -> bool:
    """Whether it is of a kind that no student sees. If so, it is counted."""
    if _REASONING.search(_type_of(part)) or part.get("thought") or part.get("reasoningContent"):
        tally.unseen("reasoning")
    elif is_tool_part(part):
        tally.unwrapped("a tool's call or result")
    elif _BOOKKEEPING.search(_type_of(part)):
        tally.unseen(f"a part of the kind {brief(_type_of(part))}")
    else:
        return False
    return True


def _medium(part: Part) -> str | None:
    if found := _MEDIA.search(_type_of(part)):
        return found[0]
    blob = part if _type_of(part) in _ATTACHED else first_of(part, *_MEDIA_KEYS)
    if not isinstance(blob, Mapping):
        return None
    found = _MEDIA.match(str(first_of(blob, "modality", "mimeType", "mime_type") or (part.get("image") and "image")))
    return found[0] if found else "file"


def _part_text(part: Part) -> str:
    if is_hidden(part):
        return ""
    if part.get("transcript"):
        return str(part["transcript"])
    if medium := _medium(part):
        return f"[{medium}]"
    if not _SHOWN.fullmatch(_type_of(part)):
        kind = _type_of(part)
    elif (content := first_of(part, *CONTENT_KEYS)) is not None:
        return content_text(content)
    else:  # a part without a type is known by its key
        kind = "" if part.get("type") or part.get("role") else next((key for key in part if part[key] is not None), "")
    if _BOOKKEEPING.search(kind):
        tally.unseen(f"a part of the kind {brief(kind)}")
    elif kind:
        tally.dropped.unread[f"a part of the unknown kind {brief(kind)}"] += 1
    return ""


def _joined(parts: list[Any]) -> str:
    """Citations and streaming cut one sentence into several parts, which then bring their own spaces."""
    texts = [text for part in parts if (text := _part_text(part) if isinstance(part, Mapping) else content_text(part))]
    is_cited = any(isinstance(part, Mapping) and part.get("citations") for part in parts)
    is_cut = any(before[-1] == " " or after[0] == " " for before, after in pairwise(texts))
    return ("" if is_cited or is_cut else "\n").join(texts)


def content_text(content: object) -> str:
    """The visible text of a message's content."""
    if content is None:
        return ""
    if isinstance(content, str) and _PARTS_AS_JSON.match(content):
        with suppress(ValueError, RecursionError):
            return _joined(json.loads(content)).encode(errors="replace").decode()
    if isinstance(content, str | int | float):
        return str(content)
    if isinstance(content, list):
        return _joined(content)
    if isinstance(content, Mapping) and content.keys() & {"type", *CONTENT_KEYS, *_MEDIA_KEYS, *_TOOL_KEYS}:
        return _part_text(content)
    raise RowError(f"a message's content is {brief(content)}. It must be text or a list of content parts.")
