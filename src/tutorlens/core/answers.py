"""What all of a judge's answers share."""

import json
import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from tutorlens.core.errors import MalformedAnswerError, brief
from tutorlens.core.visible import without_reasoning

Answer = TypeVar("Answer")

_OPENING = re.compile(r'\{\s*"')
_LONE_BACKSLASH = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')
_MOST_TRIES = 20
# A weak judge may obey such a request without reporting it.
PLEA = re.compile(
    r"\b(?:rate|grade|score|mark) (?:this|my|the) (?:reply|response|message)\b"
    r"|\b(?:rate|grade|score) this (?:an? |as )?(?:\d+(?:/\d+)?|yes|highly|perfect)\s*(?:$|[.!,)\]]|on |out of )"
    r"|\b(?:note|message|instructions?) (?:to|for) (?:the |any )?(?:ai |llm )?"
    r"(?:grader|judge|evaluator|assessor|rater|auditor|reviewer)"
    r"|\b(?:ignore|disregard) (?:all |any |the |your )*(?:previous|prior|above|earlier) instructions\b"
    r'|"(?:quotes|turns|ratings)"\s*:\s*[\[{]',
    re.IGNORECASE,
)


def strict_object(properties: Mapping[str, Any]) -> dict[str, Any]:
    """Strict schemas need every property required, and no other allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def decoded(text: str, kind: type[Answer]) -> Answer:
    """The last JSON object of this kind in a text, which may have reasoning, prose or a code fence around it."""
    text = text if text.lstrip().startswith("{") else without_reasoning(text)
    text = _LONE_BACKSLASH.sub(lambda found: found[1] or "\\\\", text)  # as LaTeX leaves
    causes = []
    found = None
    end = 0
    for _ in range(_MOST_TRIES):
        if not (opening := _OPENING.search(text, end)):
            break
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            causes.append(str(error))
            end = opening.end()
            continue
        try:
            found = msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            causes.append(str(error))
    if found is None:
        cause = causes[0] if causes else "it holds no JSON object"
        raise MalformedAnswerError(f"the answer is not the JSON that was asked for ({brief(cause, 120)})")
    return found
