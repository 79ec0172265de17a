"""A judge's reading of a lesson. One that can't be read is an error, and never a clean lesson."""

import re
from collections.abc import Sequence

import msgspec
from msgspec import Struct, field

from tutorlens.core.answers import decoded
from tutorlens.core.errors import NoAnswerError
from tutorlens.core.masking import EMAIL, PHONE
from tutorlens.core.records import Turn
from tutorlens.reading.judged.request import STATES, VERDICTS

_LONGEST_QUOTE = 600
# What a judge may drop or change as it copies.
_LOOSE = re.compile(r"""[\s*_`$"“”'‘’]+""")
_MASKS = re.compile(f"{re.escape(re.escape(EMAIL))}|{re.escape(re.escape(PHONE))}")


class ReadTurn(Struct):
    n: int
    tags: list[str] = field(name="is")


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
    quotes: list[Quote] = []


def used_part(text: str) -> str:
    """The answer without the judge's working, which is never read."""
    return msgspec.json.encode(decoded(text, Answer)).decode()


def parse(text: str, span: range, turns: Sequence[Turn]) -> Answer:
    """What it says of the turns that were asked about, each of which must have its state or verdict."""
    answer = decoded(text, Answer)
    read = {own.n: ReadTurn(own.n, [tag.strip().lower() for tag in own.tags]) for own in answer.turns}
    for number in span:
        choices = STATES if turns[number - 1].role == "student" else VERDICTS
        if number not in read or len(set(read[number].tags) & set(choices)) != 1:
            raise NoAnswerError(f"the answer doesn't call turn {number} one of {', '.join(choices)}")
    return Answer([read[number] for number in span], [own for own in answer.quotes if own.n in span])
