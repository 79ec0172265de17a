"""Read a history, written as text or as chat messages."""

import re
from functools import lru_cache

from tutorlens.core import limits
from tutorlens.core.dialogues import check_length, from_turns, tidy
from tutorlens.core.errors import RowError, brief, listing
from tutorlens.core.messages import ROLES, read_messages, role_of
from tutorlens.core.records import Dialogue, Turn

# A speaker opens a line, perhaps after a time, in bold or with a number.
_LINE_OF = r"\n *(?:[\[(][\d:. apm]{{4,14}}[\])] *)?(?:\*\*)?({})(?:\*\*)? ?:(?:\*\*(?!\S))?"
_SPEAKER = re.compile(_LINE_OF.format(f"(?i:{'|'.join(sorted(ROLES.keys() - {'model'}))})(?: ?\\d\\d?)?"))
_HEADINGS = "step|answer|final|question|problem|solution|hint|note|example|check|total|part|given|so|then|first|next"
_ANY_SPEAKER = re.compile(
    _LINE_OF.format(rf"(?!(?i:{_HEADINGS})\b)[^\W\d][\w.'-]{{0,20}}(?: [A-Z\d][\w.'-]{{0,20}}){{0,2}}")
)
_INLINE_SPEAKER = re.compile(r" (?=(?:Tutor|Teacher|Student): )")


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
