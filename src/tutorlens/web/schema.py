"""The OpenAPI description of the bodies. The readers, not this schema, decide what is accepted."""

from typing import Any

import msgspec

from tutorlens.core import limits
from tutorlens.core.lessons import Audit
from tutorlens.core.records import Grade, Result

Schema = dict[str, Any]

_VISIBLE = "[A-Za-z0-9]"
_TEXT = {"type": "string", "maxLength": limits.REPLY_CHARS}
_OPTIONAL = {name: {**_TEXT, "type": ["string", "null"]} for name in ("dialogue_id", "tutor", "reference", "problem")}
_MESSAGES = {
    "type": "array",
    "minItems": 1,
    "items": {
        "type": "object",
        "required": ["role"],
        "properties": {"role": {"type": "string", "examples": ["assistant", "user", "system"]}, "content": {}},
    },
}
_NATIVE = {
    "title": "Native record",
    "type": "object",
    "required": ["history", "reply"],
    "properties": {
        "history": {"anyOf": [{"type": "string", "pattern": _VISIBLE}, _MESSAGES]},
        "reply": _TEXT,
        **_OPTIONAL,
    },
    "examples": [{"history": "Tutor: What is 7 x 8?\nStudent: 54", "reply": "Not quite. What is 7 x 7, plus 7?"}],
}
_CHAT = {
    "title": "Chat",
    "type": "object",
    "required": ["messages"],
    "properties": {"messages": _MESSAGES, **_OPTIONAL},
}
_OTHER = {"title": "A row with other column names, as the command reads it", "type": "object"}
_REFUSALS = {
    401: "The API key is missing or wrong.",
    403: "With no API key set, the request came from another host or site.",
    408: "The body came too slowly.",
    413: "The body is too large.",
    422: "The body or one of its records is bad. `detail` names it.",
    429: "Too many requests, or too many large bodies, are in flight.",
    502: "The judge's server refuses every request, or can't be reached.",
}

(GRADES, RESULTS, AUDITS), COMPONENTS = msgspec.json.schema_components(
    [list[Grade], list[Result], list[Audit]], ref_template="#/components/schemas/{name}"
)
RECORDS = {"application/json": {"schema": {"type": "array", "items": {"anyOf": [_NATIVE, _CHAT, _OTHER]}}}}
FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
REPORT = {
    "type": "object",
    "required": ["report", "results"],
    "properties": {
        "report": {"type": "string", "description": "HTML"},
        "results": {"type": "string", "description": "CSV"},
    },
}


def _json(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def operation(body: Schema, answer: Schema) -> Schema:
    problem = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}}}
    refusals = {status: _json(description, problem) for status, description in _REFUSALS.items()}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": body}},
        "responses": {200: _json("The results, in input order.", answer), **refusals},
    }
