"""Read the labelled lessons in data/lessons, whose README gives the format."""

import random
import re
from dataclasses import dataclass, field
from pathlib import Path

from tutorlens.core.lessons import Lesson
from tutorlens.core.records import Turn

DATA = Path(__file__).parent.parent / "data"
_MARK = re.compile(r"\[(ok|no|part|q|bad|tell|harm|care)\] ?|[«»]")
_FILLS = 8
_STATES = {"right": "right", "wrong": "wrong", "none": "no attempt"}


@dataclass
class LabelledTurn:
    role: str
    text: str
    # A state and an act, or a verdict; then any further words, such as faults.
    labels: list[str] = field(default_factory=list)
    # Each tag or «» mark, with its place in the text.
    marks: list[tuple[str, int]] = field(default_factory=list)

    @property
    def state(self) -> str | None:
        return _STATES[self.labels[0]] if self.role == "student" and self.labels else None

    @property
    def faults(self) -> set[str]:
        return set(self.labels[1:]) - {"new"} if self.role == "tutor" else set()

    def places(self, mark: str) -> list[int]:
        return [place for own, place in self.marks if own == mark]


@dataclass
class LabelledLesson:
    name: str
    reference: str | None
    outcome: str
    turns: list[LabelledTurn]

    def as_input(self, reference: bool = False, states: bool = False) -> Lesson:
        """Without its labels, but for those that the reader is told."""
        turns = [Turn(turn.role, turn.text, turn.state if states else None) for turn in self.turns]
        judged = [number for number, turn in enumerate(turns, 1) if turn.role == "tutor"]
        references = {1: self.reference} if reference and self.reference else {}
        return Lesson(self.name, turns, judged, references=references)


def _turn(written: str) -> LabelledTurn:
    head, _, marked = written.partition(":")
    role, *labels = head.split()
    text = ""
    marks = []
    end = 0
    marked = marked.strip()
    for mark in _MARK.finditer(marked):
        text += marked[end : mark.start()]
        marks.append((mark[1] or mark[0], len(text)))
        end = mark.end()
    return LabelledTurn("student" if role == "S" else "tutor", text + marked[end:], labels, marks)


def read_brief(path: Path) -> list[LabelledLesson]:
    lessons = []
    for block in re.split(r"^=== ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
        head, _, body = block.partition("\n")
        number, _, rest = head.partition("|")
        reference, _, outcome = (part.strip() for part in rest.rpartition("|"))
        turns = list(map(_turn, re.split(r"^@(?=[ST] )", body, flags=re.MULTILINE)[1:]))
        name = f"{path.stem}-{number.strip()}"
        lessons.append(LabelledLesson(name, None if reference == "-" else reference, outcome, turns))
    return lessons


def briefs(part: str) -> dict[str, list[LabelledLesson]]:
    """`part` is train, dev or test."""
    return {path.stem: read_brief(path) for path in sorted((DATA / "lessons" / part).glob("*.txt"))}


def lessons(part: str) -> list[LabelledLesson]:
    return [lesson for own in briefs(part).values() for lesson in own]


def _filled(frame: str, tag: str, rng: random.Random) -> str:
    def maths() -> str:
        first, second = rng.randint(2, 40), rng.randint(2, 12)
        sums = [f"{first} × {second} = {first * second}", f"{first} + {second} = {first + second}"]
        return (
            str(first * second)
            if tag == "announces"
            else rng.choice([*sums, f"{second}(x + 1) = {second}x + {second}"])
        )

    return re.sub(r"\{\}", lambda _: maths(), frame.replace("\\n", "\n"))


def sentences() -> list[tuple[str, str]]:
    """Those of data/sentences, as tag and text. Each frame is filled several times."""
    text = "\n".join(path.read_text("utf-8") for path in sorted((DATA / "sentences").glob("*.txt")))
    rng = random.Random(0)
    found = []
    for tag, line in re.findall(r"^\[(\w+)\] (.+)$", text, re.MULTILINE):
        found += [(tag, _filled(line, tag, rng)) for _ in range(_FILLS)] if "{}" in line else [(tag, line)]
    return found
