"""What a dialogue holds: the problem, the student's steps, and how they stand against the reference."""

import re
from functools import lru_cache
from typing import NamedTuple

from tutorlens.maths import arithmetic
from tutorlens.maths.text import numbers, term, tokens
from tutorlens.records import Dialogue, Turn

Terms = set[str | float | None]

# Past these sizes, the middle of a history or of a turn is not read.
MOST_TURNS = 24
MOST_TURN_CHARS = 6000
_STEP_END = re.compile(r"\n|(?<=[.!?]) ")
_FINAL_ANSWER = re.compile(r"####|\\boxed|[aA]nswer(?: is|:)")


class Step(NamedTuple):
    """A sentence or line of the student's that holds a number."""

    turn: int
    text: str
    terms: Terms
    # The step's last number.
    result: float


class Slip(NamedTuple):
    turn: int
    text: str
    value: float


def shorten(text: str) -> str:
    half = MOST_TURN_CHARS // 2
    return text if len(text) <= MOST_TURN_CHARS else f"{text[:half]}\n{text[-half:]}"


def final_answer(reference: str) -> list[float]:
    """The numbers in the reference's final answer: what follows its last line's last = or "answer is"."""
    line = shorten(reference).strip().rpartition("\n")[2]
    marked = _FINAL_ANSWER.split(line)
    found = numbers(marked[-1] if len(marked) > 1 or re.search("[a-z] ?=.*[a-z] ?=", line) else line.rpartition("=")[2])
    return found if len(found) <= 4 else found[-1:]


def _terms(text: str) -> Terms:
    return set(map(term, tokens(text))) - {None}


def only_numbers(terms: Terms) -> Terms:
    return {value for value in terms if isinstance(value, float)}


class Working:
    """Read once for each dialogue, and shared by its replies."""

    def __init__(self, dialogue: Dialogue, reference: str | None) -> None:
        numbered = list(enumerate(dialogue.turns, 1))
        if len(numbered) > MOST_TURNS:
            numbered = numbered[:2] + numbered[2 - MOST_TURNS :]
        self.shortened = len(dialogue.turns) > MOST_TURNS or any(len(t.text) > MOST_TURN_CHARS for _, t in numbered)
        self.turns = [(number, Turn(role, shorten(text))) for number, (role, text) in numbered]
        self.steps: list[Step] = []
        self.slips: list[Slip] = []
        self.problem: Terms = set()
        self.student: Terms = set()
        self.tutor: Terms = set()
        self.last_student: Terms = set()
        self.last_tutor: Terms = set()
        self.last_turn, self.last_text = 0, ""
        for number, (role, text) in self.turns:
            if role == "student":
                self._read_student(number, text)
            else:
                self.last_tutor = _terms(text)
                self.tutor |= self.last_tutor
            if number == 1:
                self.problem = self.tutor | self.student
        self.everything = self.tutor | self.student
        self.unused = self.problem - self.student
        self.results: Terms = {step.result for step in self.steps} - self.problem
        self.answer = self.steps[-1].result if self.steps else None
        self.reference = _terms(shorten(reference)) if reference else set()
        self.final_answer = final_answer(reference) if reference else []
        self.suspect = self._first_suspect()

    def _read_student(self, number: int, text: str) -> None:
        self.last_turn, self.last_text, self.last_student = number, text, set()
        for sentence in _STEP_END.split(text):
            terms = list(map(term, tokens(sentence)))
            self.last_student.update(terms)
            for value in reversed(terms):
                if isinstance(value, float):
                    self.steps.append(Step(number, sentence, set(terms), value))
                    break
        self.last_student.discard(None)
        self.student |= self.last_student
        self.slips += [Slip(number, text[e.start : e.end], e.value) for e in arithmetic.equations(text) if not e.correct]

    def _first_suspect(self) -> Step | None:
        """The first step with wrong arithmetic, or with a result that a worked reference never reaches."""
        is_worked = len(only_numbers(self.reference)) > len(self.final_answer)
        if not is_worked and not self.slips:
            return None
        known = self.reference | self.problem
        for step in self.steps:
            if (is_worked and step.result not in known) or any(slip.text in step.text for slip in self.slips):
                return step
        return None


read_working = lru_cache(maxsize=512)(Working)
