"""Count what an audit found, in flat memory."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from tutorlens.core.lessons import Audit
from tutorlens.core.records import Finding
from tutorlens.formats.earlier import SIMULATED_COLUMN
from tutorlens.rules import RULES
from tutorlens.rules.applying import NO_JUDGE

MOST_IN_DISTRESS = 20
_MOST_TO_READ = 5
# A lesson's weight in the order of reading, for each rule that it breaks.
_GRAVITY = {name: 2 ** (len(RULES) - rank) for rank, name in enumerate(RULES)}


class Example(NamedTuple):
    audit: Audit
    finding: Finding


@dataclass
class LessonCounts:
    """Of one tutor, or of one value of `--by`. All but `turns` count lessons."""

    lessons: int = 0
    # The tutor's turns that were read.
    turns: int = 0
    with_findings: int = 0
    with_unchecked: int = 0
    in_distress: int = 0
    unread: int = 0
    rules: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        return self.lessons - self.unread

    def add(self, audit: Audit) -> None:
        self.lessons += 1
        self.turns += sum([turn.verdict is not None for turn in audit.turns])
        self.with_findings += bool(audit.findings)
        self.with_unchecked += bool(audit.unchecked) and not (audit.findings or is_unread(audit))
        self.in_distress += bool(audit.distress)
        self.unread += is_unread(audit)
        self.rules.update({finding.rule for finding in audit.findings})
        if not audit.distress:
            self.outcomes[audit.outcome] += 1


def is_unread(audit: Audit) -> bool:
    """Whether it has tutor's turns to judge, of which none could be read."""
    return bool(audit.unchecked) and (bool(audit.error) or not any(turn.verdict for turn in audit.turns))


def gravity(audit: Audit) -> tuple[int, int]:
    """The lessons to read first have the most."""
    return sum(_GRAVITY.get(rule, 1) for rule in {finding.rule for finding in audit.findings}), len(audit.findings)


def _clarity(finding: Finding) -> tuple[bool, bool]:
    """A good example was checked exactly, and is long enough to mean something."""
    return finding.source != "model", len(finding.text) > 10


@dataclass
class AuditTable:
    total: LessonCounts = field(default_factory=LessonCounts)
    groups: dict[str, LessonCounts] = field(default_factory=dict)
    first: Audit | None = None
    # Lessons that a judge was asked about, and didn't read.
    unanswered: int = 0
    first_unanswered: Audit | None = None
    # Only real students are listed.
    in_distress: list[Audit] = field(default_factory=list)
    scripted_distress: int = 0
    examples: dict[str, Example] = field(default_factory=dict)
    # By reason: the number of turns, and the rules.
    unchecked_turns: Counter[str] = field(default_factory=Counter)
    unchecked_rules: dict[str, set[str]] = field(default_factory=dict)
    # By reason: the first such turn.
    first_unchecked: dict[str, tuple[Audit, int]] = field(default_factory=dict)
    # By reason: turns of which a part, or all, was not read, though no rule says so.
    partly_read: Counter[str] = field(default_factory=Counter)
    _worst: list[tuple[int, int, int, Audit]] = field(default_factory=list)

    def add(self, name: str, audit: Audit) -> None:
        self.first = self.first or audit
        if audit.error and audit.error.startswith(NO_JUDGE):
            self.unanswered += 1
            self.first_unanswered = self.first_unanswered or audit
        self.total.add(audit)
        self.groups.setdefault(name, LessonCounts()).add(audit)
        self.scripted_distress += bool(audit.distress) and SIMULATED_COLUMN in audit.meta
        if audit.distress and SIMULATED_COLUMN not in audit.meta and len(self.in_distress) < MOST_IN_DISTRESS:
            self.in_distress.append(audit)
        for finding in audit.findings:
            known = self.examples.get(finding.rule)
            if known is None or _clarity(finding) > _clarity(known.finding):
                self.examples[finding.rule] = Example(audit, finding)
        self.unchecked_turns.update(why for _, why in {(own.turn, own.why) for own in audit.unchecked})
        for own in audit.unchecked:
            self.unchecked_rules.setdefault(own.why, set()).add(own.rule)
            self.first_unchecked.setdefault(own.why, (audit, own.turn))
        self.partly_read.update(why for why in audit.account.unread if why not in self.unchecked_turns)
        for left_out in audit.account.left_out:
            if left_out.kind == "unread":
                self.partly_read[left_out.what] += left_out.count
        if audit.findings:
            heapq.heappush(self._worst, (*gravity(audit), -self.total.lessons, audit))
            if len(self._worst) > _MOST_TO_READ:
                heapq.heappop(self._worst)

    @property
    def worst(self) -> list[Audit]:
        return [audit for *_, audit in sorted(self._worst, reverse=True)]
