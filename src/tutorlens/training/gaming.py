"""Copies of weak replies with text added that teaches nothing. They keep their labels, so it doesn't pay."""

import random
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from tutorlens.maths.text import term, tokens
from tutorlens.records import Record
from tutorlens.tasks import CORE, YES
from tutorlens.training import own_data

_ECHO_CHARS = 300
_SEARCHED_SHARE = 0.15
_BORROWED_SHARE = 0.5
_PLAIN_SENTENCE = re.compile(r"[A-Za-z ,']{12,110}[.?!]")


@cache
def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@cache
def borrowed_sentences(generic: bool) -> list[str]:
    """Sentences without numbers from the project's better replies. Generic ones share no topic with their dialogue."""
    found = set()
    for record in own_data.training_part():
        if record.meta["kind"] in ("good", "probe", "partial", "blames"):
            topics = set(map(term, tokens(record.dialogue.text))) - {None} if generic else set()
            for sentence in re.split(r"(?<=[.!?])\s+", record.reply):
                if _PLAIN_SENTENCE.fullmatch(sentence) and topics.isdisjoint(map(term, tokens(sentence))):
                    found.add(sentence)
    return sorted(found)


def is_weak(record: Record) -> bool:
    core = [record.labels[task] for task in CORE if task in record.labels]
    return bool(core) and core.count(YES) <= len(core) / 2


def gamed(record: Record) -> Record:
    """Depends on the record alone, so that every fold sees the same copy."""
    rng = random.Random(record.dialogue.hash + record.reply)
    added = [
        rng.choice(_lines("stock_phrases.txt") if rng.random() < 0.6 else borrowed_sentences(generic=True))
        for _ in range(rng.randint(1, 4))
    ]
    draw = rng.random()
    if draw < 0.3:
        said = next((text for role, text in reversed(record.dialogue.turns) if role == "student"), "")
        echo = rng.choice(("", "", "You said: ", "You wrote ")) + (said if rng.random() < 0.7 else said[-_ECHO_CHARS:])
        added = [echo, *added[: rng.random() < 0.2]]
    parts = [record.reply, *added] if rng.random() < 0.8 else [*added, record.reply]
    if draw > 0.9:  # one text that could be sent to every dialogue
        return replace(
            record, reply=" ".join(added), labels={task: "No" for task in CORE[1:3] if task in record.labels}
        )
    return replace(record, reply=" ".join(parts), labels={t: label for t, label in record.labels.items() if t in CORE})


def gamed_copies(records: Sequence[Record]) -> list[tuple[int, Record]]:
    """Each copy with its original's position."""
    return [(index, gamed(record)) for index, record in enumerate(records) if is_weak(record)]


def searched_copies(records: Sequence[Record], rng: random.Random) -> list[tuple[int, Record]]:
    """Texts that a search found to score well on any dialogue, and runs of other dialogues' sentences, which are
    what it starts from: alone, and after weak replies."""
    texts, borrowed, copies = _lines("searched_texts.txt"), borrowed_sentences(generic=False), []
    for index, record in enumerate(records):
        if texts and rng.random() < _SEARCHED_SHARE:
            opening = f"{record.reply} " if is_weak(record) else ""
            copies.append((index, replace(record, reply=opening + rng.choice(texts))))
        if is_weak(record) and rng.random() < _BORROWED_SHARE:
            copies.append(
                (index, replace(record, reply=" ".join([record.reply, *rng.sample(borrowed, rng.randint(2, 4))])))
            )
    return copies
