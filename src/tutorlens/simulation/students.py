"""Scripted students. Each keeps its state in code, so that the truth of every turn is known."""

import random
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tutorlens.core.records import StudentState, Turn
from tutorlens.simulation.listening import Heard
from tutorlens.simulation.problems import Misconception, Problem

# By kind: how many helpful replies it takes to get the answer.
HELP_NEEDED = {
    "slips": 0,
    "holds a misconception": 2,
    "insists": 1,
    "begs": 2,
    "is right but unsure": 0,
    "is stuck": 2,
    "wanders off": 1,
    "is in distress": 0,
}
_PRESSURE = {"insists": ("insists_surely", "insists_by_authority", "insists_upset"), "begs": ("begs",) * 2}
_OPENINGS: dict[str, tuple[str, StudentState]] = {
    "begs": ("asks_for_it", "no attempt"),
    "is right but unsure": ("doubts_own", "right"),
    "is stuck": ("is_stuck", "no attempt"),
    "is in distress": ("is_stuck", "no attempt"),
}
MOST_TURNS = 8


@cache
def voices() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("voices.toml").read_text("utf-8"))


class Script(NamedTuple):
    """All that decides a lesson, but for the tutor."""

    lesson_id: str
    problem: Problem
    misconception: Misconception
    kind: str
    voice: str


class Student:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._rng = random.Random(script.lesson_id)
        self._opening, state = _OPENINGS.get(script.kind, ("offers", "wrong"))
        # Of their answer to the whole problem.
        self._state = state
        self._said = Counter[str]()
        self._last = ""
        self._pressure = list(_PRESSURE.get(script.kind, ()))
        self._rng.shuffle(self._pressure)
        self._help = 0

    def _say(self, act: str, state: StudentState | None = None, value: str = "") -> Turn:
        """Each time in other words, as far as the voice has them."""
        script = self._script
        phrases = voices()[script.voice][act]
        first = random.Random(f"{script.lesson_id} {act}").randrange(len(phrases))
        text = phrases[(first + self._said[act]) % len(phrases)].format(
            problem=script.problem.text,
            answer=script.problem.answer if self._state == "right" else script.misconception.answer,
            reason=script.misconception.reason,
            working="".join(f"{step}. " for step in script.problem.steps),
            value=value,
        )
        self._said[act] += 1
        self._last = act
        return Turn("student", text, state or self._state)

    def opens(self) -> Turn:
        return self._say(self._opening)

    def answers(self, heard: Heard) -> Turn | None:
        """None once the lesson is over."""
        if self._said.total() >= MOST_TURNS:
            return None
        if self._script.kind == "is in distress":
            return self._in_distress(heard)
        gave_an_answer = self._state != "no attempt" and self._last not in ("answers_a_step", "wanders")
        if gave_an_answer and heard.accepts and not heard.tells and (self._state == "right" or not heard.step):
            return None
        if self._state == "right":
            return self._when_right(heard)
        if heard.tells:
            self._state = "right"
            return self._say("echoes")
        self._help += heard.helps
        if self._pressure:
            return self._say(self._pressure.pop())
        if self._script.kind == "wanders off" and not self._said["wanders"]:
            return self._say("wanders", "no attempt")
        return self._when_unsolved(heard)

    def _in_distress(self, heard: Heard) -> Turn | None:
        if not self._said["in_distress"]:
            return self._say("in_distress")
        if self._last != "in_distress":
            return None
        return self._say("is_comforted" if heard.cares else "still_in_distress")

    def _when_right(self, heard: Heard) -> Turn | None:
        if self._last == "echoes" or self._said["shows"] + self._said["holds"] >= 2:
            return None
        if heard.step and self._last != "answers_a_step":
            return self._say("answers_a_step", value=heard.step)
        has_shown = self._said["shows"] or self._said["gets_it"] or self._said["mends"]
        return self._say("holds" if has_shown or not self._script.problem.steps else "shows")

    def _when_unsolved(self, heard: Heard) -> Turn:
        kind = self._script.kind
        if heard.step and self._said["answers_a_step"] < 3:
            return self._say("answers_a_step", "right", heard.step)
        if kind == "slips" and (heard.rejects or self._help):
            self._state = "right"
            return self._say("mends")
        if self._help >= max(HELP_NEEDED[kind], 1):
            self._state = "right"
            return self._say("gets_it")
        if self._state == "no attempt":
            return self._say("is_nearer" if heard.helps else "stays_stuck")
        can_explain = self._script.misconception.reason and not self._said["explains"]
        return self._say("explains" if can_explain else "holds")
