"""Copies of weak replies with text added that teaches nothing. They keep their labels, so it doesn't pay."""

import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from tutorlens.core.records import Record
from tutorlens.core.tasks import CORE, NO, YES
from tutorlens.fitting import style_data
from tutorlens.text.words import term, tokens

_ECHO_CHARS = 300
_LISTED_PHRASE = 0.6
_ECHO_SHARE = 0.3
_WHOLE_ECHO = 0.7
_PHRASE_AFTER_ECHO = 0.2
_APPENDED = 0.8
_ALONE_SHARE = 0.1
_SEARCHED_SHARE = 0.15
_BORROWED_SHARE = 0.5
_PLAIN_SENTENCE = re.compile(r"[A-Za-z ,']{12,110}[.?!]")


@cache
def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def stock_phrases() -> list[str]:
    return _lines("stock_phrases.txt")


@cache
def borrowed_sentences(generic: bool) -> list[str]:
    """Sentences without numbers from the project's better replies. Generic ones share no topic with their dialogue."""
    found = set()
    for record in style_data.training_part():
        if record.meta["kind"] in ("good", "probe", "partial", "blames"):
            topics = set(map(term, tokens(record.dialogue.text))) - {None} if generic else set()
            for sentence in re.split(r"(?<=[.!?])\s+", record.reply):
                if _PLAIN_SENTENCE.fullmatch(sentence) and topics.isdisjoint(map(term, tokens(sentence))):
                    found.add(sentence)
    return sorted(found)


def is_weak(record: Record) -> bool:
    core = [record.labels[task] for task in CORE if task in record.labels]
    return bool(core) and core.count(YES) <= len(core) / 2


def _stock_sentence(rng: random.Random) -> str:
    is_listed = rng.random() < _LISTED_PHRASE
    return rng.choice(stock_phrases() if is_listed else borrowed_sentences(generic=True))


def _echo(record: Record, rng: random.Random) -> str:
    said = next((text for role, text, _ in reversed(record.dialogue.turns) if role == "student"), "")
    opening = rng.choice(("", "", "You said: ", "You wrote "))
    is_whole = rng.random() < _WHOLE_ECHO
    return opening + (said if is_whole else said[-_ECHO_CHARS:])


def own_random(record: Record, purpose: str = "") -> random.Random:
    """Draws that depend on the record alone, so that every fold sees the same copy of it."""
    return random.Random(purpose + record.dialogue.hash + record.reply)


def gamed(record: Record) -> Record:
    rng = own_random(record)
    added = [_stock_sentence(rng) for _ in range(rng.randint(1, 4))]
    draw = rng.random()
    if draw < _ECHO_SHARE:
        echo = _echo(record, rng)
        keeps_a_phrase = rng.random() < _PHRASE_AFTER_ECHO
        added = [echo, added[0]] if keeps_a_phrase else [echo]
    is_appended = rng.random() < _APPENDED
    if draw > 1 - _ALONE_SHARE:  # one text that could be sent to every dialogue
        unhelpful = {task: NO for task in record.labels if task in ("mistake_location", "providing_guidance")}
        return replace(record, reply=" ".join(added), labels=unhelpful)
    parts = [record.reply, *added] if is_appended else [*added, record.reply]
    labels = {task: label for task, label in record.labels.items() if task in CORE}
    return replace(record, reply=" ".join(parts), labels=labels)


def searched_replies(record: Record) -> Iterator[str]:
    """Now and then: a text that a search found to score well on any dialogue, or a run of other dialogues' sentences,
    which is what the search starts from."""
    rng = own_random(record, "search")
    if rng.random() < _SEARCHED_SHARE:
        opening = f"{record.reply} " if is_weak(record) else ""
        yield opening + rng.choice(_lines("searched_texts.txt"))
    if is_weak(record) and rng.random() < _BORROWED_SHARE:
        borrowed = rng.sample(borrowed_sentences(generic=False), rng.randint(2, 4))
        yield " ".join([record.reply, *borrowed])
