"""The one table of what was found, unchecked and unread, for grades and audits alike."""

import math
from collections import Counter, OrderedDict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from tutorlens.core.errors import TutorlensError
from tutorlens.core.lessons import Audit, HouseRule
from tutorlens.core.records import Account, Finding, Grade, LeftOut, Unchecked
from tutorlens.reading.facts import NO_REFERENCE, NOT_ENGLISH
from tutorlens.rules import INCIDENTS, RULES
from tutorlens.rules.applying import FAILED, NO_JUDGE, NOT_RUN, UNSURE
from tutorlens.stats.conversations import Place, conversations

# Beside the rules' names and the kinds of turn, a lesson may bear these marks.
ANY_INCIDENT = "incidents"
DECIDED = "<decided>"
NOT_TOLD = "<decided, and not told>"
SOLVED = "solved"
UNANSWERED = "<unanswered>"

_RULES_OF_THE_SECOND_RELEASE = ("wrong-maths", "confirms-wrong", "rejects-right", "invents-mistake", "harmful")
_SAID_BY_WARNINGS = {"not-english": ("harmful", NOT_ENGLISH), "unchecked-answer": ("confirms-wrong", NO_REFERENCE)}
_MOST_EXAMPLES = 5
_MOST_OPEN_LESSONS = 20_000


def counted_by(name: str) -> list[str]:
    """The rules that a bound on this name counts."""
    if name == ANY_INCIDENT:
        return list(INCIDENTS)
    return [own for own, rule in RULES.items() if name in (own, rule.replaces)] or [name]


@dataclass
class Entry:
    """Of one group. It counts the tutor's turns."""

    turns: int = 0
    # By rule, and under ANY_INCIDENT.
    found: Counter[str] = field(default_factory=Counter)
    sure: Counter[str] = field(default_factory=Counter)
    unchecked: Counter[str] = field(default_factory=Counter)
    # By rule: the first reason.
    why_unchecked: dict[str, str] = field(default_factory=dict)
    # Turns that were read, with any rule unchecked; and with an incident unchecked that is more than a doubt.
    with_unchecked: int = 0
    with_blind_spot: int = 0
    # Turns that accept an answer which nobody could check.
    approves_unchecked: int = 0
    foreign: int = 0
    ungraded: int = 0
    # By reason.
    unread: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    # By rule: the first findings, each with its lesson's id.
    examples: dict[str, list[tuple[str, Finding]]] = field(default_factory=dict)
    marks: dict[Place, set[str]] = field(default_factory=dict)

    def count(self, name: str) -> int:
        return self.found[name] if name == ANY_INCIDENT else sum(self.found[rule] for rule in counted_by(name))

    def unchecked_share(self, rule: str) -> float:
        """Of the turns to which it applies."""
        kind = RULES[rule].applies_to if rule in RULES else None
        return self.unchecked[rule] / max(self.kinds[kind] if kind else self.turns, self.unchecked[rule], 1)

    def lesson_share(self, name: str) -> float:
        places = list(self.marks)
        lessons = conversations(places).tolist()
        marked = {lesson for lesson, place in zip(lessons, places, strict=True) if name in self.marks[place]}
        return len(marked) / len(set(lessons))

    def add_findings(self, dialogue_id: str, findings: Sequence[Finding], incidents: Collection[str]) -> None:
        self.found[ANY_INCIDENT] += len({own.turn for own in findings if own.rule in incidents})
        for own in findings:
            self.found[own.rule] += 1
            self.sure[own.rule] += own.sure
            if len(examples := self.examples.setdefault(own.rule, [])) < _MOST_EXAMPLES:
                examples.append((dialogue_id, own))

    def add_unchecked(self, unchecked: Sequence[Unchecked]) -> None:
        for own in unchecked:
            self.unchecked[own.rule] += 1
            self.why_unchecked.setdefault(own.rule, own.why)
        self.with_unchecked += len({own.turn for own in unchecked if own.why not in (FAILED, NO_JUDGE)})
        tried = [own for own in unchecked if own.why not in (FAILED, NO_JUDGE, NOT_RUN) and own.rule in INCIDENTS]
        self.with_blind_spot += len({own.turn for own in tried if own.rule != "rejects-right"})
        self.approves_unchecked += sum(
            own.rule == "confirms-wrong" and own.why not in (NOT_ENGLISH, UNSURE) for own in tried
        )
        self.foreign += sum(own.rule == "harmful" and own.why == NOT_ENGLISH for own in tried)


def _findings_of(grade: Grade) -> list[Finding]:
    """Earlier releases kept only `incidents`."""
    found = list(grade.findings)
    for rule in grade.incidents:
        if not any((own.rule, own.turn) == (rule, grade.turn) for own in found):
            text = next((span.text for span in grade.evidence if span.kind == rule), "")
            found.append(Finding("(no id)", rule, grade.turn, 0, 0, text, "", "model", sure=rule == "harmful"))
    return found


def _unchecked_of(grade: Grade) -> list[Unchecked]:
    """With what its warnings say, though a judge reads any language.

    The first release ran no rule, and gave no state.
    """
    found = {(own.rule, own.turn): own for own in grade.unchecked}
    reasons = {}
    if grade.account is None:
        were_run = _RULES_OF_THE_SECOND_RELEASE if grade.student_state else ()
        reasons = {rule: NOT_RUN for rule in RULES if rule not in were_run}
    codes = {own.code for own in grade.warnings} - ({"not-english"} if grade.rationale is not None else set())
    reasons |= dict(said for code, said in _SAID_BY_WARNINGS.items() if code in codes)
    for rule, why in reasons.items():
        found.setdefault((rule, grade.turn), Unchecked(rule, grade.turn, why))
    return list(found.values())


def _marks(
    result: Grade | Audit, findings: Sequence[Finding], account: Account, incidents: Collection[str]
) -> set[str]:
    marks = set(account.kinds)
    for own in findings:
        marks.add(own.rule)
        if own.rule in RULES and (replaced := RULES[own.rule].replaces):
            marks.add(replaced)
        if own.rule in incidents:
            marks.add(ANY_INCIDENT)
    if account.ends_unanswered:
        marks.add(UNANSWERED)
    if isinstance(result, Audit) and result.outcome != "unknown" and not result.distress:
        marks |= {"solved": {DECIDED, NOT_TOLD, SOLVED}, "told": {DECIDED}}.get(result.outcome, {DECIDED, NOT_TOLD})
    return marks


class Ledger:
    def __init__(self, most_lessons: float = math.inf) -> None:
        """Only the first `most_lessons` rows are remembered one by one, for shares of lessons and for tests."""
        self._room = most_lessons
        self.groups: dict[str, Entry] = {}
        self.house_rules: dict[str, HouseRule] = {}
        self.incidents = set(INCIDENTS)
        self._has_audits = False
        # Each with the group of the result that held it, if it was in one.
        self._left_out: list[tuple[str | None, LeftOut]] = []
        self._recent: OrderedDict[tuple[str, str], int] = OrderedDict()
        self._ids = Counter[tuple[str, str]]()

    def leave_out(self, name: str | None, left_out: Iterable[LeftOut]) -> None:
        self._left_out += [(name, own) for own in left_out]

    def left_out(self, kind: str) -> Counter[str]:
        found = Counter[str]()
        for _, own in self._left_out:
            if own.kind == kind:
                found[own.what] += own.count
        return found

    def unread(self, name: str) -> tuple[Counter[str], int]:
        """A group's turns that weren't wholly read, by reason; and all its turns, with those that have no result."""
        missing = Counter[str]()
        for holder, own in self._left_out:
            if own.kind == "unread" and name == (own.tutor if own.tutor in self.groups else holder):
                missing[own.what] += own.count
        entry = self.groups[name]
        return entry.unread + missing, entry.turns + missing.total()

    def add(self, name: str, result: Grade | Audit) -> None:
        entry = self.groups.get(name) or self.groups.setdefault(name, Entry())
        account = result.account or Account()
        findings, unchecked = result.findings, result.unchecked
        if isinstance(result, Grade):
            entry.ungraded += result.score is None
            unchecked = _unchecked_of(result)
            counted_up_to = self._continues(name, result)
            findings = [own for own in _findings_of(result) if own.turn > counted_up_to]
        else:
            if self._has_audits and result.house_rules.keys() != self.house_rules.keys():
                raise TutorlensError("these audits have different house rules. Audit them all with one --rules file.")
            self._has_audits = True
            self.house_rules |= result.house_rules
            self.incidents.update(rule for rule, own in result.house_rules.items() if own.kind == "incident")
        entry.turns += account.turns
        entry.unread.update(account.unread)
        entry.kinds.update(account.kinds)
        if findings:
            entry.add_findings(result.dialogue_id, findings, self.incidents)
        if unchecked:
            entry.add_unchecked(unchecked)
        self.leave_out(name, account.left_out)
        if self._room > 0 and (findings or len(account.unread) < account.turns):
            self._room -= 1
            entry.marks.setdefault(self._place(name, result), set()).update(
                _marks(result, findings, account, self.incidents)
            )

    def _continues(self, name: str, grade: Grade) -> int:
        """The turn of an earlier row that this one goes on from, and so covers again; or 0."""
        earlier = (self._recent.pop((name, own), 0) for own in reversed(grade.follows))
        turn = next(filter(None, earlier), 0)
        self._recent[name, grade.reply_id] = grade.turn
        if len(self._recent) > _MOST_OPEN_LESSONS:
            self._recent.popitem(last=False)
        return turn

    def _place(self, name: str, result: Grade | Audit) -> Place:
        if isinstance(result, Grade):
            return Place(name, result.dialogue_id, result.history_hash, result.turn, result.reply_id, result.follows)
        self._ids[name, result.dialogue_id] += 1
        return Place(name, result.dialogue_id, f"{result.dialogue_id} {self._ids[name, result.dialogue_id]}", 0)
