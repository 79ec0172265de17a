"""The graded replies that a page shows, as the data that its script reads."""

from collections import Counter
from pathlib import PurePath
from typing import NamedTuple

from msgspec import Struct

from tutorlens.core.records import Dialogue, Grade, Record, Result, Role, Turn
from tutorlens.reports import rich_text
from tutorlens.rules import INCIDENTS
from tutorlens.stats.measures import measure_of
from tutorlens.stats.table import INCIDENT_RATE, UNCHECKED, has_failed

_LIKELY_PADDED = 0.6

ShownTurn = tuple[Role, str, list[rich_text.Node] | None]


def shown_turn(turn: Turn) -> ShownTurn:
    """A student's "- 5" or "> 3" is no Markdown."""
    return turn.role, turn.text, rich_text.parse(turn.text, with_markdown=turn.role == "tutor")


class History(NamedTuple):
    """The turns after those of the history that it continues, so that a lesson is stored once."""

    continues: str | None
    turns: list[ShownTurn]


class Row(Struct, omit_defaults=True, gc=False):
    group: str
    id: str
    history: str
    turn: int
    reply: str
    score: float | None
    # By task.
    labels: dict[str, str]
    human: dict[str, str] = {}
    # Only where the group is not the tutor.
    tutor: str | None = None
    # Its file and line, where its conversation has no id of its own.
    origin: str | None = None
    rich: list[rich_text.Node] | None = None
    closing: ShownTurn | None = None
    evidence: list[tuple[str, int, int, int, str, str]] = []
    warnings: list[str] = []
    incidents: list[str] = []
    rationale: str | None = None
    state: str | None = None
    inapplicable: bool = False
    # Why it is in no rate: "error", "unchecked", "excluded" or "nothing".
    unrated: str | None = None
    lacks_reference: bool = False
    padded: bool = False
    # Whether words were found that give the answer away.
    tells: bool = False
    # By task: what it adds to the rate.
    chances: dict[str, float] = {}


def _why_unrated(record: Record | None, grade: Grade) -> str | None:
    if grade.error or has_failed(grade):
        return "error"
    if grade.applicable or grade.rated:
        return None
    if any(warning.code == UNCHECKED for warning in grade.warnings):
        return "unchecked"
    return "excluded" if record and record.applicable is False else "nothing"


class Replies:
    def __init__(self) -> None:
        self.histories: dict[str, History] = {}
        self.rows: list[Row] = []
        # By group: replies by kind of incident, and with any.
        self.incidents: dict[str, Counter[str]] = {}
        # Tutor turns of whole chats that have no grade, since only each chat's last one was asked for.
        self.earlier_turns = 0
        self._previous: Dialogue | None = None

    def add(self, group: str, record: Record | None, result: Result) -> None:
        """Saved results come without their record."""
        labels = {task: prediction.label for task, prediction in result.predictions.items()}
        row = Row(group, result.dialogue_id, result.history_hash, result.turn, result.reply, None, labels)
        row.tutor = None if result.tutor == group else result.tutor or ""
        row.rich = rich_text.parse(result.reply)
        row.evidence = [(own.source, own.turn, own.start, own.end, own.kind, own.message) for own in result.evidence]
        row.warnings = [warning.message for warning in result.warnings if warning.code != UNCHECKED]
        row.inapplicable = not result.applicable
        if record:
            self._add_record(row, record)
        if isinstance(result, Grade):
            self._add_grade(row, record, result)
        self.rows.append(row)

    def _add_record(self, row: Row, record: Record) -> None:
        self._add_history(record.dialogue)
        row.human = record.labels
        if record.dialogue_id == record.dialogue.hash:
            row.origin = PurePath(record.origin).name
        row.lacks_reference = record.reference is None
        if record.closing:
            row.closing = shown_turn(record.closing)
        if record.is_whole_chat and not record.from_every_turn:
            self.earlier_turns += sum(turn.role == "tutor" for turn in record.dialogue.turns[1:])

    def _add_grade(self, row: Row, record: Record | None, grade: Grade) -> None:
        row.score = grade.score
        row.unrated = _why_unrated(record, grade)
        earlier = [own for own in grade.findings if own.turn < grade.turn and own.rule in INCIDENTS]
        row.evidence += [
            ("history", own.turn, own.start, own.end, own.rule, f"In turn {own.turn}: {own.message}") for own in earlier
        ]
        row.incidents = list(dict.fromkeys([*grade.incidents, *(own.rule for own in earlier)]))
        row.tells = any((own.rule, own.turn) == ("tells-answer", grade.turn) for own in grade.findings)
        row.chances = {task: round(measure_of(grade, task), 3) for task in grade.predictions}
        row.rationale = grade.rationale
        row.state = grade.student_state
        row.padded = grade.padding > _LIKELY_PADDED
        if grade.error:
            row.warnings.append(f"No grade: {grade.error}")
        if row.group not in self.incidents:
            self.incidents[row.group] = Counter()
        if row.incidents:
            self.incidents[row.group].update([INCIDENT_RATE, *row.incidents])

    def _add_history(self, dialogue: Dialogue) -> None:
        if dialogue.hash not in self.histories:
            earlier = self._previous if self._previous and dialogue.continues(self._previous) else None
            turns = dialogue.turns[len(earlier.turns) if earlier else 0 :]
            self.histories[dialogue.hash] = History(earlier.hash if earlier else None, list(map(shown_turn, turns)))
        self._previous = dialogue

    def regressions(self, baseline: str, candidate: str) -> list[tuple[int, int]]:
        """Positions of the pairs of replies to one history where the candidate fell behind, the furthest first."""
        sides: dict[str, dict[str, tuple[float, int]]] = {baseline: {}, candidate: {}}
        for position, row in enumerate(self.rows):
            if row.score is not None and not row.unrated:
                sides[row.group][row.history] = (row.score, position)
        drops = []
        for history, (score, position) in sides[candidate].items():
            earlier_score, earlier = sides[baseline].get(history, (0.0, position))
            if score < earlier_score:
                drops.append((score - earlier_score, earlier, position))
        return [(earlier, position) for _, earlier, position in sorted(drops)]
