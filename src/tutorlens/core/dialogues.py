"""Build dialogues from turns."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from tutorlens.core import limits
from tutorlens.core.errors import RowError
from tutorlens.core.records import Dialogue, Turn

_HASH_DIGITS = 16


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
    runs: list[list[Turn]] = []
    for turn in turns:
        if runs and runs[-1][0].role == turn.role:
            runs[-1].append(turn)
        else:
            runs.append([turn])
    return [run[0] if len(run) == 1 else _joined(run) for run in runs]


def _joined(run: Sequence[Turn]) -> Turn:
    """An attempt sets the state, whatever is said after it."""
    states = [turn.state for turn in run if turn.state]
    state = next((own for own in reversed(states) if own != "no attempt"), states[0] if states else None)
    return Turn(run[0].role, "\n".join(turn.text for turn in run if turn.text), state)


def _serialised(turns: Iterable[Turn]) -> str:
    return "".join([f"{role}\0{text}\0" for role, text, _ in turns])


def _without_spaces(text: str) -> bytes:
    return text.encode().translate(None, b" \t\n")


def from_turns(turns: Iterable[Turn], problem: str | None = None) -> Dialogue:
    spoken = [turn for turn in turns if turn.text]
    opening = tidy(problem) if problem else ""
    if opening and not (spoken and opening in spoken[0].text):
        spoken.insert(0, Turn("tutor", opening))
    if not spoken:
        raise RowError("the history is empty. Give the turns before the reply, such as 'Tutor: ...\\nStudent: ...'.")
    merged = tuple(merge_turns(spoken))
    text = check_length(_serialised(merged), "history", limits.HISTORY_CHARS)
    return Dialogue(merged, hashlib.sha256(_without_spaces(text)).hexdigest()[:_HASH_DIGITS])


def before_each(turns: Sequence[Turn], positions: Sequence[int], problem: str | None = None) -> Iterator[Dialogue]:
    """`from_turns(turns[:position], problem)` for each of the rising positions, with each turn hashed once."""
    start = positions[0]
    merged = list(from_turns(turns[:start], problem).turns)
    digest = hashlib.sha256()
    hashed = 0
    for position in positions:
        # The last turn stays open: after an empty reply, the student's next message joins it.
        added = [turn for turn in turns[start:position] if turn.text]
        merged[-1:] = merge_turns([merged[-1], *added])
        digest.update(_without_spaces(_serialised(merged[hashed:-1])))
        hashed = len(merged) - 1
        start = position
        whole = digest.copy()
        whole.update(_without_spaces(_serialised(merged[-1:])))
        yield Dialogue(tuple(merged), whole.hexdigest()[:_HASH_DIGITS])


def reply_id(history_hash: str, reply: str) -> str:
    text = history_hash + "".join(tidy(reply).split())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def reply_ids(turns: Sequence[Turn]) -> list[str]:
    """The `reply_id` of each tutor turn that has a turn before it."""
    digest = hashlib.sha256()
    found = []
    for position, turn in enumerate(turns):
        if position and turn.role == "tutor":
            found.append(reply_id(digest.hexdigest()[:_HASH_DIGITS], turn.text))
        digest.update(_without_spaces(_serialised([turn])))
    return found
