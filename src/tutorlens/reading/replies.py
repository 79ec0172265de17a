"""Read replies with their histories. Replies to one turn, and the turns of one lesson, share what was read."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tutorlens.core.records import Dialogue, Record, Turn
from tutorlens.reading import reader
from tutorlens.reading.facts import Exchange
from tutorlens.reading.utterances import Utterance, chained

_MOST_REMEMBERED = 200_000


class ReadReply(NamedTuple):
    turn: Utterance
    # The last turn of its history.
    history: Utterance
    exchange: Exchange


class _Tip(NamedTuple):
    """The latest reply, which the next history may go on from."""

    dialogue: Dialogue
    history: Utterance
    reply: Utterance
    covers_history: bool

    def leads_to(self, record: Record) -> bool:
        is_alike = record.reference == self.history.reference and record.covers_history <= self.covers_history
        return is_alike and record.dialogue.continues(self.dialogue)


class ReplyReader:
    """With `remembers`, little is read twice, as suits training. Otherwise only the latest lesson is kept."""

    def __init__(self, remembers: bool = False) -> None:
        self._known: dict[object, Utterance] | None = {} if remembers else None
        self._tip: _Tip | None = None

    def read(self, records: Sequence[Record]) -> list[ReadReply]:
        if self._known is not None and len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        known = {} if self._known is None else self._known
        unread: list[Utterance] = []
        pairs = []
        tip = self._tip
        for record in records:
            key = (record.dialogue, record.reference, record.covers_history)
            if key not in known:
                known[key] = _history(record, tip, unread)
            history = _with_state(record, known[key], unread)
            if (history, record.reply) not in known:
                unread.append(Utterance(Turn("tutor", record.reply), history, record.reference))
                known[history, record.reply] = unread[-1]
            pairs.append((known[history, record.reply], history))
            tip = _Tip(record.dialogue, known[key], pairs[-1][0], record.covers_history)
        reader.bundled().read(unread)
        self._tip = tip  # only now, since other threads may go on from it
        return [
            ReadReply(*pair, _as_declared(record, pair[0].exchange))
            for record, pair in zip(records, pairs, strict=True)
        ]


def _as_declared(record: Record, exchange: Exchange) -> Exchange:
    """The input may say whether there is a mistake to answer."""
    if record.applicable is None:
        return exchange
    student = exchange.student
    if record.applicable and student.state == "no attempt" and student.source != "input":
        student = replace(student, state="unknown", is_small_talk=False)
    has_attempted = exchange.has_attempted or record.applicable
    return replace(exchange, student=student, has_attempted=has_attempted, has_open_mistake=record.applicable)


def _history(record: Record, tip: _Tip | None, unread: list[Utterance]) -> Utterance:
    turns = record.dialogue.turns
    last = None
    if tip and tip.leads_to(record):
        is_same_reply = tip.reply.previous is tip.history and turns[tip.history.number] == (
            "tutor",
            tip.reply.text,
            None,
        )
        last = tip.reply if is_same_reply else tip.history
    added = chained(turns[last.number if last else 0 :], record.reference, last, record.covers_history)
    unread += added
    return added[-1] if added or last is None else last


def _with_state(record: Record, history: Utterance, unread: list[Utterance]) -> Utterance:
    """A row's own `student_state` is for the student's last turn."""
    student = history if history.role == "student" else history.previous
    if student is None or record.student_state in (None, student.state):
        return history
    first, *rest = record.dialogue.turns[student.number - 1 :]
    unread += chained([first._replace(state=record.student_state), *rest], record.reference, student.previous)
    return unread[-1]
