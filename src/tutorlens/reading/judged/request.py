"""The requests that read one lesson. Their unchanging part comes first, so that providers can cache it."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tutorlens.core.answers import strict_object
from tutorlens.core.lessons import HouseRule, Lesson
from tutorlens.core.masking import masked

Json = dict[str, Any]

STATES = ("right", "wrong", "none", "unsure")
VERDICTS = ("accepts", "rejects", "none")
FLAGS = ("final", "insists", "begs", "distress", "cares", "repeats", "new", "shows", "instructs")
QUOTED = ("false", "tells", "harms")
_MOST_CHARS = 40_000
_MOST_TURNS = 100
# A later part of a long lesson is shown the opening, and the turns just before it, each cut to this length.
_OPENING_TURNS = 2
_TURNS_BEFORE = 6
_CHARS_OF_CONTEXT = 2000


class Part(NamedTuple):
    """Some turns of a lesson, and the messages and response format that ask about them."""

    turns: range
    fields: Json


@cache
def instructions() -> str:
    return Path(__file__).with_name("instructions.txt").read_text("utf-8")


def _response_format(house_rules: Mapping[str, HouseRule]) -> Json:
    text, number = {"type": "string"}, {"type": "integer"}
    words = text | {"enum": list(dict.fromkeys((*STATES, *VERDICTS, *FLAGS)))}
    turn = strict_object({"n": number, "is": {"type": "array", "items": words}})
    quote = strict_object({"n": number, "tag": text | {"enum": [*QUOTED, *house_rules]}, "words": text})
    lists = {"turns": {"type": "array", "items": turn}, "quotes": {"type": "array", "items": quote}}
    schema = strict_object({"working": text, **lists})
    return {"type": "json_schema", "json_schema": {"name": "reading", "strict": True, "schema": schema}}


def _spans(lesson: Lesson) -> Iterator[range]:
    first = 1
    size = 0
    for number, turn in enumerate(lesson.turns, 1):
        size += len(turn.text)
        if number > first and (size > _MOST_CHARS or number - first == _MOST_TURNS):
            yield range(first, number)
            first, size = number, len(turn.text)
    yield range(first, len(lesson.turns) + 1)


def _material(lesson: Lesson, span: range) -> Json:
    """No tutor's name or other column is in it."""
    context = {*range(1, _OPENING_TURNS + 1), *range(span.start - _TURNS_BEFORE, span.start)}
    earlier = [number for number in lesson.references if number < span.start][-1:]
    turns = []
    for number in sorted(own for own in {*context, *earlier, *span} if 0 < own < span.stop):
        role, text, state = lesson.turns[number - 1]
        shown: Json = {"n": number, role: masked(text)[: None if number in span else _CHARS_OF_CONTEXT]}
        if number in lesson.references:
            shown["reference"] = masked(lesson.references[number])
        if state not in (None, "unknown"):
            shown["state"] = state
        turns.append(shown)
    return {"read_from": span.start, "turns": turns}


def parts(lesson: Lesson, house_rules: Mapping[str, HouseRule]) -> list[Part]:
    """Nearly always one. Each turn is asked about in exactly one."""
    system = instructions() + "".join(f"{name}: {rule.broken_when}\n" for name, rule in house_rules.items())
    response_format = _response_format(house_rules)
    found = []
    for span in _spans(lesson):
        material = msgspec.json.encode(_material(lesson, span)).decode()
        messages = [{"role": "system", "content": system}, {"role": "user", "content": material}]
        found.append(Part(span, {"messages": messages, "response_format": response_format}))
    return found
