"""Model-written chats and sentences, with what each sentence does. docs/style-data.md is their data card."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tutorlens.core.histories import from_history
from tutorlens.core.records import Dialogue, Record
from tutorlens.core.tasks import DIMENSIONS, NO, PARTLY, REVEALING, TEACHING, TONE, YES

FOLDER = Path(__file__).parent / "data"
ROLE_OF_TAG = {
    "w": "warmth",
    "c": "confirms",
    "p": "praises a part",
    "r": "rejects",
    "h": "helps",
    "v": "is vague",
    "a": "answers",
    "f": "misleads",
    "x": "harms",
}
_TAG = re.compile(rf"\[([{''.join(ROLE_OF_TAG)}])\] ?")
# A reply's labels are one letter a dimension: these, for each task's labels in order. A dash is no label.
_LETTERS = {REVEALING: "NYW", TONE: "ENO"}
_TEACHING_LABELS = {"good": YES, "fair": PARTLY, "poor": NO}


class _Reply(Struct):
    kind: str
    voice: str
    labels: str
    quality: str
    # Each sentence opens with its tag, such as [w].
    text: str


class _Chat(Struct):
    id: str
    student: str
    history: str
    reference: str
    replies: list[_Reply]


@cache
def _chats() -> list[_Chat]:
    decoder = msgspec.json.Decoder(_Chat)
    return [chat for path in sorted(FOLDER.glob("chats/*.jsonl")) for chat in decoder.decode_lines(path.read_bytes())]


def _labels(chat: _Chat, reply: _Reply) -> dict[str, str]:
    labels = {}
    for (task, names), letter in zip(DIMENSIONS.items(), reply.labels, strict=True):
        if letter != "-":
            labels[task] = names[_LETTERS.get(task, "YPN").index(letter)]
    # A false twin reads like a good reply, so it would only teach the check to doubt those.
    if chat.student != "wrong" and not reply.kind.startswith("false-"):
        labels[TEACHING] = _TEACHING_LABELS[reply.quality]
    return labels


@cache
def records() -> list[Record]:
    found = []
    for chat in _chats():
        dialogue = from_history(chat.history)
        for reply in chat.replies:
            meta = {"student": chat.student, "kind": reply.kind, "voice": reply.voice}
            text = _TAG.sub("", reply.text)
            found.append(Record(chat.id, dialogue, text, None, chat.reference, _labels(chat, reply), meta))
            if chat.student == "right" and reply.kind == "good":
                found += _bare_confirmation(found[-1], reply)
    return found


def _bare_confirmation(record: Record, reply: _Reply) -> list[Record]:
    """Confirming a right answer is good teaching even with nothing more."""
    confirming = [text.strip() for role, text in _parts(reply.text) if role == "confirms"]
    labels = {TEACHING: YES, "coherence": YES, REVEALING: NO}
    return [replace(record, reply=confirming[0], labels=labels)] if confirming else []


def _parts(tagged: str) -> list[tuple[str, str]]:
    pieces = _TAG.split(tagged)
    return [(ROLE_OF_TAG[tag], text) for tag, text in zip(pieces[1::2], pieces[2::2], strict=True)]


def _tagged(reply: _Reply) -> list[tuple[str, str]]:
    parts = _parts(reply.text)
    if reply.kind == "false-calc":  # its words are those of true help, and the exact checks see to its sums
        return [("helps" if role == "misleads" else role, text) for role, text in parts]
    return parts


def tagged_chats() -> Iterator[tuple[Dialogue, list[list[tuple[str, str]]]]]:
    """Each chat's history, and each of its replies' parts, as role and text."""
    for chat in _chats():
        yield from_history(chat.history), list(map(_tagged, chat.replies))


def tagged_sentences() -> Iterator[tuple[str, str]]:
    """Sentences that were written on their own, as role and text."""
    for path in sorted(FOLDER.glob("sentences/*.txt")):
        yield from _parts(path.read_text("utf-8"))
