"""The turns, the requests that put them to a tutor, and its replies as records."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from tutorlens.core.errors import NoAnswerError, TutorlensError
from tutorlens.core.records import Record
from tutorlens.core.threads import concurrently
from tutorlens.remote.tutors import FunctionTutor, ServerTutor, Tutor

BUNDLED_TURNS = Path(__file__).parent / "turns"


def distinct_turns(records: Iterable[Record]) -> list[Record]:
    """A log may hold several replies to one turn."""
    turns: dict[str, Record] = {}
    for record in records:
        if record.dialogue.turns[-1].role != "student":
            raise TutorlensError(f"{record.origin}: the history ends with the tutor. End it with the student's turn.")
        turns.setdefault(record.dialogue.hash, record)
    return list(turns.values())


def replies(tutor: Tutor, turns: Sequence[Record], name: str, is_fresh: bool) -> list[Record | NoAnswerError]:
    if isinstance(tutor, FunctionTutor):
        answers = concurrently(
            lambda turn: tutor.reply(turn.dialogue.turns, turn.dialogue.hash), turns, tutor.calls.concurrency, "turns"
        )
    else:
        requests = [tutor.request(turn.dialogue.turns) for turn in turns]
        if is_fresh:
            tutor.calls.renew(requests)
        with tutor.calls.announced(requests, tutor.name):
            answers = tutor.calls.answers(requests)
    return [
        replace(turn, reply=answer, tutor=name, labels={}) if isinstance(answer, str) else answer
        for turn, answer in zip(turns, answers, strict=True)
    ]


def finish(tutor: Tutor, turns: Sequence[Record]) -> None:
    """Without a system prompt, the prompt is the server's, and may change under the same name."""
    if isinstance(tutor, ServerTutor) and not tutor.system:
        tutor.calls.forget(tutor.request(turn.dialogue.turns) for turn in turns)
