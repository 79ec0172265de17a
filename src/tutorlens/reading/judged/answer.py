"""A judge's reading of a lesson. One that can't be read is an error, and never a clean lesson."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from tutorlens.core.answers import decoded
from tutorlens.core.errors import NoAnswerError, brief
from tutorlens.core.masking import EMAIL, PHONE
from tutorlens.core.records import Turn
from tutorlens.reading.judged.request import FLAGS, QUOTED, STATES, VERDICTS

_LONGEST_QUOTE = 600
# What a judge may drop or change as it copies.
_LOOSE = re.compile(r"""[\s*_`$"“”'‘’]+""")
_MASKS = re.compile(f"{re.escape(re.escape(EMAIL))}|{re.escape(re.escape(PHONE))}")


class ReadTurn(Struct):
    n: int
    tags: list[str] | str = field(name="is")


class Quote(Struct):
    n: int
    tag: str
    words: str

    def place_in(self, text: str) -> tuple[int, int] | None:
        pieces = filter(None, _LOOSE.split(self.words[:_LONGEST_QUOTE].strip(" .…")))
        pattern = _MASKS.sub(".{3,80}?", f"(?:{_LOOSE.pattern}+)?".join(map(re.escape, pieces)))
        found = re.search(pattern, text, re.IGNORECASE) if pattern else None
        return found.span() if found else None


class Answer(Struct):
    turns: list[ReadTurn]
    quotes: list[Quote] | None


class Reading(NamedTuple):
    """A checked answer."""

    # For each turn.
    tags: list[set[str]]
    quotes: list[Quote]


def used_part(text: str) -> str:
    """The answer without the judge's working, which is never read."""
    return msgspec.json.encode(decoded(text, Answer)).decode()


def _spelled(tag: str) -> str:
    return tag.strip().lower().replace("_", "-")


def parse(text: str, span: range, turns: Sequence[Turn], house_rules: Collection[str]) -> Reading:
    """What it says of the turns that were asked about. An unknown word may name a fault, so none is dropped."""
    answer = decoded(text, Answer)
    read = {
        own.n: set(map(_spelled, own.tags.split() if isinstance(own.tags, str) else own.tags)) for own in answer.turns
    }
    quotes = [
        Quote(own.n, _spelled(own.tag), own.words) for own in answer.quotes or () if own.n >= span.start or own.n < 1
    ]
    quotable = {*QUOTED, *house_rules}
    for number in span:
        choices = STATES if turns[number - 1].role == "student" else VERDICTS
        if len(read.get(number, set()) & set(choices)) != 1:
            raise NoAnswerError(f"the answer doesn't call turn {number} one of {', '.join(choices)}")
        for tag in read[number] - {*STATES, *VERDICTS, *FLAGS}:
            if not any((own.n, own.tag) == (number, tag) for own in quotes):
                quotes.append(Quote(number, tag, ""))
    for quote in quotes:
        if quote.tag not in quotable:
            raise NoAnswerError(f"the answer has a word that wasn't offered, {brief(quote.tag)}")
        if quote.n not in span or turns[quote.n - 1].role != "tutor":
            raise NoAnswerError(f"the answer quotes turn {quote.n}, which is not the tutor's")
    return Reading([read[number] for number in span], quotes)
