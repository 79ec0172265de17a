"""The graded replies that a page shows, as the data that its script reads."""

from typing import NamedTuple

from msgspec import Struct

from tutorlens.core.records import Dialogue, Grade, Record, Result, Turn

_REGRESSIONS = 10


class History(NamedTuple):
    """The turns after those of the history that it continues, so that a lesson is stored once."""

    continues: str | None
    turns: tuple[Turn, ...]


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
    evidence: list[tuple[str, int, int, int, str, str]] = []
    warnings: list[str] = []
    inapplicable: bool = False
    unrated: bool = False
    incidents: list[str] = []


class Replies:
    def __init__(self) -> None:
        self.histories: dict[str, History] = {}
        self.rows: list[Row] = []
        self._previous: Dialogue | None = None

    def add(self, group: str, record: Record | None, result: Result) -> None:
        """Saved results come without their record."""
        if record:
            self._add_history(record.dialogue)
        row = Row(
            group,
            result.dialogue_id,
            result.history_hash,
            result.turn,
            result.reply,
            score=None,
            labels={task: prediction.label for task, prediction in result.predictions.items()},
            human=record.labels if record else {},
            evidence=[(own.source, own.turn, own.start, own.end, own.kind, own.message) for own in result.evidence],
            warnings=[warning.message for warning in result.warnings],
            inapplicable=not result.applicable,
        )
        if isinstance(result, Grade):
            row.score = result.score
            row.unrated = not (result.applicable or result.rated)
            row.incidents = list(result.incidents)
            if result.error:
                row.warnings.append(f"No grade: {result.error}")
        self.rows.append(row)

    def _add_history(self, dialogue: Dialogue) -> None:
        if dialogue.hash not in self.histories:
            history = History(None, dialogue.turns)
            if self._previous and dialogue.continues(self._previous):
                history = History(self._previous.hash, dialogue.turns[len(self._previous.turns) :])
            self.histories[dialogue.hash] = history
        self._previous = dialogue

    def regressions(self, baseline: str, candidate: str) -> list[tuple[int, int]]:
        """Positions of the pairs of replies to one history where the candidate fell furthest."""
        sides: dict[str, dict[str, tuple[float, int]]] = {baseline: {}, candidate: {}}
        for position, row in enumerate(self.rows):
            if row.score is not None and not row.unrated:
                sides[row.group][row.history] = (row.score, position)
        drops = []
        for history, (score, position) in sides[candidate].items():
            earlier_score, earlier = sides[baseline].get(history, (0.0, position))
            if score < earlier_score:
                drops.append((score - earlier_score, earlier, position))
        return [(earlier, position) for _, earlier, position in sorted(drops)[:_REGRESSIONS]]
