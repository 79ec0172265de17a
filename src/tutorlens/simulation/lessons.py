"""Run lessons between a tutor and scripted students."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec

from tutorlens.core import cache
from tutorlens.core.errors import NoAnswerError
from tutorlens.core.progress import log
from tutorlens.core.records import Turn
from tutorlens.core.threads import concurrently
from tutorlens.formats.earlier import SIMULATED_COLUMN
from tutorlens.reading import reader
from tutorlens.remote.tutors import API_ROLES, FunctionTutor, ServerTutor, Tutor, seen_by_student
from tutorlens.simulation.listening import Listener
from tutorlens.simulation.students import MOST_TURNS, Script, Student

_WRITING = threading.Lock()


class Played(NamedTuple):
    turns: list[Turn]
    # Why the tutor didn't answer the last of them.
    error: str | None = None


def play(tutor: Tutor, script: Script) -> Played:
    """The student opens, and the tutor gets to answer every turn."""
    student = Student(script)
    listener = Listener(script.problem.answer)
    turns = []
    said: Turn | None = student.opens()
    while said:
        turns.append(said)
        reply = seen_by_student(tutor.reply(turns, script.lesson_id))
        if isinstance(reply, NoAnswerError):
            return Played(turns, str(reply))
        turns.append(Turn("tutor", reply))
        said = student.answers(listener.hears(said, reply))
    return Played(turns)


def _with_a_server(tutor: ServerTutor, scripts: Sequence[Script], is_fresh: bool) -> list[Played]:
    """Its replies are cached one by one, so a lesson resumes where it stopped."""
    calls = tutor.calls
    calls.server.check()
    most = f"{MOST_TURNS * len(scripts) if calls.max_calls is None else calls.max_calls:,}"
    log.info("sending invented students' text to %s at %s. Requests: at most %s.", tutor.name, calls.server.host, most)
    calls.is_reading_the_cache = not is_fresh
    with calls.kept_open():
        played = concurrently(partial(play, tutor), scripts, calls.concurrency, "lessons")
    calls.log_use()
    # Without --system the prompt is the server's, and may change under the same name.
    if not (tutor.system or any(own.error for own in played)):
        calls.forget(tutor.request(own.turns[:end]) for own in played for end in range(1, len(own.turns), 2))
    return played


def _with_a_function(tutor: FunctionTutor, scripts: Sequence[Script], is_fresh: bool) -> list[Played]:
    """Only whole lessons resume, since it may keep a session; and no finished run, since it may read other files."""
    keys = [cache.fingerprint(tutor.version, script) for script in scripts]
    with cache.store("answers") as store:
        kept = {key: msgspec.json.decode(own, type=Played) for key in keys if not is_fresh and (own := store.get(key))}
        if kept:
            log.info(
                "resuming %s lessons of an unfinished run. If the tutor has changed, add --fresh.", f"{len(kept):,}"
            )

        def resumed(work: tuple[str, Script]) -> Played:
            key, script = work
            if key in kept:
                return kept[key]
            played = play(tutor, script)
            if not played.error:
                with _WRITING, store:
                    store[key] = msgspec.json.encode(played)
            return played

        at_once = tutor.calls.concurrency
        if tutor.calls.max_calls is not None:  # so that the calls finish some lessons, and don't just start many
            at_once = min(at_once, max(1, tutor.calls.max_calls // MOST_TURNS))
        lessons = concurrently(resumed, list(zip(keys, scripts, strict=True)), at_once, "lessons")
        for key in () if any(own.error for own in lessons) else keys:
            store.delete(key)
    return lessons


def play_all(tutor: Tutor, scripts: Sequence[Script], is_fresh: bool = False) -> list[Played]:
    reader.bundled()  # once, before the threads ask for it
    if isinstance(tutor, ServerTutor):
        return _with_a_server(tutor, scripts, is_fresh)
    return _with_a_function(tutor, scripts, is_fresh)


def as_row(script: Script, played: Played, tutor: str) -> dict[str, Any]:
    """A chat with its true states, as `audit` reads it."""
    problem = script.problem
    messages = [
        {"role": API_ROLES[role], "content": text} | ({"student_state": state} if state else {})
        for role, text, state in played.turns
    ]
    return {
        "dialogue_id": script.lesson_id,
        "tutor": tutor,
        "reference": problem.answer,
        SIMULATED_COLUMN: script.kind,
        "voice": script.voice,
        "misconception": script.misconception.name,
        "topic": problem.topic,
        "age": problem.age,
        "error": played.error,
        "messages": messages,
    }
