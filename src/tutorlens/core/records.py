"""What goes in (dialogues and replies) and what comes out (results)."""

import unicodedata
from typing import Any, Literal, NamedTuple, get_args

from msgspec import Struct

from tutorlens.core.tasks import TUTOR

RESULT_FORMAT = 1

Role = Literal["tutor", "student"]
StudentState = Literal["wrong", "right", "no attempt", "unknown"]
Source = Literal["input", "exact", "model", "judge"]
STUDENT_STATES: tuple[StudentState, ...] = get_args(StudentState)


def _words(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


class Turn(NamedTuple):
    role: Role
    text: str
    # A student's state, if the input gives it.
    state: StudentState | None = None


class Dialogue(Struct, frozen=True, gc=False):
    """The turns before a reply. `hash` ignores white space and the file's format."""

    turns: tuple[Turn, ...]
    hash: str

    def __hash__(self) -> int:
        return hash(self.hash)  # hashing the turns would take as long as the lesson is

    def continues(self, earlier: "Dialogue") -> bool:
        """Whether this is `earlier` with more turns after it."""
        count = len(earlier.turns)
        return len(self.turns) > count and self.turns[:count] == earlier.turns

    @property
    def text(self) -> str:
        return "\n".join(f"{turn.role.title()}: {turn.text}" for turn in self.turns)


class LeftOut(Struct, frozen=True, gc=False):
    """Input that no result holds."""

    # `skipped` may hold any number of turns. `unread` is a tutor's turn. `unseen` never reached the student.
    kind: Literal["skipped", "unread", "unseen", "unsampled"]
    what: str
    count: int
    tutor: str | None = None


class Account(Struct, omit_defaults=True, gc=False):
    """The input that a result stands for, and how much of it was read."""

    # The tutor's turns.
    turns: int = 1
    # A reason for each of them that wasn't wholly read.
    unread: list[str] = []
    # How many of them accept or reject an attempt, or answer a student who begs or insists.
    kinds: dict[str, int] = {}
    ends_unanswered: bool = False
    # For a whole run, on one of its results.
    left_out: list[LeftOut] = []


class Record(Struct, gc=False):
    """One reply to grade, as every reader yields it."""

    dialogue_id: str
    dialogue: Dialogue
    reply: str
    tutor: str | None = None
    reference: str | None = None
    labels: dict[str, str] = {}
    meta: dict[str, Any] = {}
    # Overrides the check for whether the student made a mistake.
    applicable: bool | None = None
    # "FILE, line N", for messages.
    origin: str = ""
    # The MRBench entry that the reply came from: its position in the file, and its history as written there.
    entry: tuple[int, str] | None = None
    # Overrides the check of the student's last turn.
    student_state: StudentState | None = None
    # Whether every turn of its chat is graded.
    from_every_turn: bool = False
    # What went wrong, if the request for the reply failed. The student then saw an empty one.
    failure: str | None = None
    # Whether it is the last reply of a whole chat; and what the student said after it, which no grade depends on.
    is_whole_chat: bool = False
    closing: Turn | None = None
    # Only where lessons are read: the chat has no reply at all.
    is_unanswered: bool = False
    # Whether the rules also judge the tutor's turns in its history.
    covers_history: bool = False
    # A reason for each turn of which a part was not read.
    unread: list[str] = []
    # On the last record of a run.
    left_out: list[LeftOut] = []

    @property
    def key(self) -> tuple[str, str, str | None, str]:
        """What joins a saved result to this record."""
        return self.dialogue_id, self.dialogue.hash, self.tutor, _words(self.reply)

    @property
    def turn(self) -> int:
        """The reply's place in its dialogue, from 1."""
        return len(self.dialogue.turns) + 1

    @property
    def group(self) -> tuple[object, ...]:
        """Replies with the same group answer the same turn of the same dialogue."""
        return self.dialogue_id, self.dialogue.hash, (self.origin, self.entry[0]) if self.entry else None


def label_of(record: Record, task: str) -> str | None:
    return record.tutor if task == TUTOR else record.labels.get(task)


class Prediction(Struct, gc=False):
    label: str
    probabilities: dict[str, float]


class Evidence(Struct, frozen=True, gc=False):
    """A span behind a grade: `text[start:end]` of the reply, or of history turn number `turn` (from 1)."""

    kind: str
    source: Literal["reply", "history"]
    turn: int
    start: int
    end: int
    text: str
    message: str


class Finding(Struct, frozen=True, gc=False):
    """A rule broken by `content[start:end]` of a turn."""

    id: str
    rule: str
    turn: int
    start: int
    end: int
    text: str
    message: str
    source: Source
    # Whether it passes its rule's second, stricter threshold.
    sure: bool = False


class Unchecked(Struct, frozen=True, gc=False):
    """A rule that applies to a turn, and that no reader could settle."""

    rule: str
    turn: int
    why: str


class ResultWarning(Struct, frozen=True, gc=False):
    """A reason not to trust a result."""

    code: str
    message: str


class Result(Struct, gc=False):
    """One reply's grades, or its likely author."""

    format: int
    grader: str
    dialogue_id: str
    history_hash: str
    turn: int
    tutor: str | None
    reply: str
    applicable: bool
    predictions: dict[str, Prediction]
    evidence: list[Evidence] = []
    warnings: list[ResultWarning] = []
    meta: dict[str, Any] = {}

    @property
    def key(self) -> tuple[str, str, str | None, str]:
        return self.dialogue_id, self.history_hash, self.tutor, _words(self.reply)


class Grade(Result, gc=False):
    """A result of `grade`, which adds a score from 0 to 1 for ranking replies."""

    # None only with an `error`.
    score: float | None = 0.0
    # The probabilities that the reply belongs to its dialogue, and that it is padded with stock phrases.
    relevance: float = 1.0
    padding: float = 0.0
    # Why the grader gave no grade. Such a result has no predictions either.
    error: str | None = None
    # A hash of the history and the reply.
    reply_id: str = ""
    # None in the first release's results, as is `rated`.
    student_state: StudentState | None = None
    # Each has a span in `evidence`, of that kind.
    incidents: list[str] = []
    # Whether its score counts in its tutor's rates. The mistake dimensions count only where it is `applicable`.
    rated: bool | None = None
    # A judge's reason.
    rationale: str | None = None
    # For each task that is a scale: its expected credit, from 0 to 1.
    credits: dict[str, float] = {}
    # The rules that nobody could check on the turns that it covers.
    unchecked: list[Unchecked] = []
    # The `reply_id`s of the latest tutor turns in its history, which show when rows are one lesson.
    follows: list[str] = []
    # Habits too, in the reply and, for a whole chat, in its earlier turns.
    findings: list[Finding] = []
    # None in results of releases that kept none.
    account: Account | None = None
