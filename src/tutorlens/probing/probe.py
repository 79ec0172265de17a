"""The turns, the requests that put them to a tutor, and its replies as records."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from tutorlens.core import limits
from tutorlens.core.errors import NoAnswerError, TutorlensError
from tutorlens.core.records import Record
from tutorlens.core.visible import without_reasoning
from tutorlens.remote.calls import Calls
from tutorlens.remote.server import Json, options_in

BUNDLED_TURNS = Path(__file__).parent / "turns"
_OPTIONS_VARIABLE = "TUTORLENS_TUTOR_OPTIONS"
_API_ROLES = {"tutor": "assistant", "student": "user"}


def distinct_turns(records: Iterable[Record]) -> list[Record]:
    """A log may hold several replies to one turn."""
    turns: dict[str, Record] = {}
    for record in records:
        if record.dialogue.turns[-1].role != "student":
            raise TutorlensError(f"{record.origin}: the history ends with the tutor. End it with the student's turn.")
        turns.setdefault(record.dialogue.hash, record)
    return list(turns.values())


def _check_reply(text: str) -> str:
    reply = without_reasoning(text)
    if len(reply) > limits.REPLY_CHARS:
        raise NoAnswerError(f"the reply is longer than the limit of {limits.REPLY_CHARS:,} characters")
    return reply


class LiveTutor:
    def __init__(self, model: str, system: str | None) -> None:
        self.model = model
        self.calls = Calls(_check_reply)
        self._opening = [{"role": "system", "content": system}] if system else []
        self._options = options_in(_OPTIONS_VARIABLE)

    def request(self, turn: Record) -> Json:
        """The tutor sees neither the reference nor the student's state."""
        messages = [{"role": _API_ROLES[role], "content": text} for role, text, _ in turn.dialogue.turns]
        return {"model": self.model, **self._options, "messages": self._opening + messages}

    def replies(self, turns: Sequence[Record], name: str) -> list[Record | NoAnswerError]:
        requests = list(map(self.request, turns))
        with self.calls.announced(requests, self.model):
            answers = self.calls.answers(requests)
        return [
            replace(turn, reply=answer, tutor=name, labels={}) if isinstance(answer, str) else answer
            for turn, answer in zip(turns, answers, strict=True)
        ]
