"""The report of `audit`, and of `compare` on lessons."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from tutorlens.core.lessons import OUTCOMES, Audit, HouseRule
from tutorlens.core.records import Finding, Turn
from tutorlens.formats.earlier import SIMULATED_COLUMN
from tutorlens.reports import audits, charts, gates, rendering, rich_text, verdicts
from tutorlens.reports.banners import Banner
from tutorlens.reports.replies import shown_turn
from tutorlens.reports.terminal import clipped
from tutorlens.reports.wording import counted
from tutorlens.rules import RULES, applying
from tutorlens.stats.comparison import Comparison
from tutorlens.stats.ledger import ANY_INCIDENT, SOLVED
from tutorlens.stats.lessons import AuditTable, gravity
from tutorlens.stats.signature import signature

_OTHER_TESTS = {ANY_INCIDENT: "Has any incident", SOLVED: "Solved by the student"}


class Shown(Struct, omit_defaults=True, gc=False):
    """A lesson, as the page's script reads it."""

    # In the input.
    place: int
    id: str
    group: str
    outcome: str
    # Each with its role, text, tree and state.
    turns: list[tuple[Any, ...]]
    findings: list[Finding] = []
    # Each turn, with a reason.
    unchecked: list[tuple[int, str]] = []
    distress: list[int] = []
    scripted: bool = False
    reference: str | None = None
    rich_reference: list[rich_text.Node] | None = None
    error: str | None = None


class Lessons:
    """It gathers what the report needs of each audit."""

    def __init__(self) -> None:
        self.table = AuditTable()
        self.house_rules: dict[str, HouseRule] = {}
        self.shown: list[Shown] = []
        self._ranks: list[tuple[int, ...]] = []
        self.in_distress: list[tuple[str, int, str]] = []

    def add(self, group: str, audit: Audit) -> None:
        self.table.add(group, audit)
        self.house_rules |= audit.house_rules
        turns = [(*shown_turn(Turn(own.role, own.content)), own.state) for own in audit.turns]
        lesson = Shown(len(self.shown), audit.dialogue_id, group, audit.outcome, turns, audit.findings)
        lesson.unchecked = sorted({(own.turn, own.why) for own in audit.unchecked})
        lesson.distress = audit.distress
        lesson.scripted = SIMULATED_COLUMN in audit.meta
        lesson.reference = audit.reference
        lesson.rich_reference = rich_text.parse(audit.reference or "", with_markdown=False)
        lesson.error = audit.error
        if len(self.table.in_distress) > len(self.in_distress):
            words = clipped(audit.turns[audit.distress[0] - 1].content, 200)
            self.in_distress.append((f"{audits.name_of(audit)}, turn {audit.distress[0]}", lesson.place, words))
        self.shown.append(lesson)
        self._ranks.append((bool(audit.distress) and not lesson.scripted, *gravity(audit), bool(audit.unchecked)))

    def cases(self, baseline: str | None) -> list[list[Shown]]:
        """The worst first. With a baseline, its lesson comes before the candidate's of the same id."""
        by_id: dict[object, list[Shown]] = {}
        seen = Counter[tuple[str, str]]()
        for lesson in self.shown:
            seen[lesson.group, lesson.id] += 1
            key = lesson.place if baseline is None else (lesson.id, seen[lesson.group, lesson.id])
            by_id.setdefault(key, []).append(lesson)
        cases = [sorted(own, key=lambda lesson: lesson.group != baseline) for own in by_id.values()]
        return sorted(cases, key=lambda own: self._ranks[own[-1].place], reverse=True)


def _rules(lessons: Lessons) -> dict[str, dict[str, str | None]]:
    built_in = {
        name: {"title": rule.title, "kind": rule.kind, "advice": rule.advice, "replaces": rule.replaces}
        for name, rule in RULES.items()
    }
    house = lessons.house_rules
    others: dict[str, dict[str, str | None]] = {
        name: {"title": f"Breaks {name}", "kind": rule.kind, "advice": rule.advice}
        for name, rule in (dict.fromkeys(lessons.table.total.rules, HouseRule("")) | house).items()
        if name not in RULES
    }
    return {**built_in, **others}


def _faults(table: AuditTable, rules: Mapping[str, Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    total = table.total
    for rule, count in sorted(total.rules.items(), key=lambda item: (-item[1], item[0])):
        yield {
            **rules[rule],
            "rule": rule,
            "share": f"{counted(count, 'lesson')} of {total.read:,} ({audits.share_of(count, total.read)})",
            "groups": [
                (name, audits.share_of(own.rules[rule], own.read)) for name, own in audits.largest_groups(table)
            ],
        }


def _outcomes(table: AuditTable) -> dict[str, list[tuple[str, str]]]:
    """By outcome: each group's count and share, after those of all."""
    found: dict[str, list[tuple[str, str]]] = {own: [] for own in OUTCOMES if table.total.outcomes[own]}
    for name, counts in [("", table.total), *audits.largest_groups(table)]:
        for outcome, cells in found.items():
            count = counts.outcomes[outcome]
            cells.append((name, f"{count:,} ({audits.share_of(count, counts.outcomes.total())})" if count else ""))
    return found


def _settled_by(why: str) -> str:
    fix = applying.settled_by(why)
    return "reading them" if fix == applying.READ_THEM else fix.replace("`", "")


def _comparison(found: Comparison, rules: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    contrast = found.contrast
    changes = []
    for name, baseline, candidate, verdict in gates.rule_rows(found):
        rule = contrast.rules[name]["rule"]
        title = (_OTHER_TESTS.get(rule) or rules[rule]["title"]) + name.removeprefix(rule)
        title += "".join(f" (with “{own.title.lower()}”)" for own in RULES.values() if own.replaces == rule)
        change = {"title": title, "baseline": baseline, "candidate": candidate, "verdict": verdict}
        changes.append(change | {"mood": charts.MOODS.get(verdict, ""), "filter": f"either {rule}"})
    return {
        "baseline": contrast.baseline,
        "candidate": contrast.candidate,
        "changes": changes,
        "pairing": verdicts.pairing(found),
    }


def page(
    lessons: Lessons,
    run: rendering.Run,
    decision: Banner | None = None,
    comparison: Comparison | None = None,
    reviews: Mapping[str, bool] | None = None,
    sampled_from: int | None = None,
) -> bytes:
    """The file of reviews that the page saves starts with `reviews`."""
    table = lessons.table
    rules = _rules(lessons)
    assert table.first
    data = {
        "cases": lessons.cases(comparison.contrast.baseline if comparison else None),
        "candidate": comparison.contrast.candidate if comparison else None,
        "rules": rules,
        "outcomes": audits.OUTCOME_WORDS,
        "reviews": {name: "confirmed" if is_true else "dismissed" for name, is_true in (reviews or {}).items()},
    }
    return rendering.report(
        "lessons",
        rendering.lessons_script(),
        run,
        data,
        decision=decision,
        comparison=comparison and _comparison(comparison, rules),
        warnings=run.warnings,
        headline=audits.headline(table, sampled_from),
        distress_heading=audits.distress_heading(table),
        in_distress=lessons.in_distress,
        unscreened=audits.unscreened(table, sampled_from),
        faults=list(_faults(table, rules)),
        groups=[name for name, _ in audits.largest_groups(table)],
        outcomes_heading=audits.outcomes_heading(table),
        outcomes=_outcomes(table),
        outcome_words=audits.OUTCOME_WORDS,
        unchecked=[
            (why, counted(count, "turn"), run.worded(_settled_by(why)))
            for why, count in table.unchecked_turns.most_common()
        ],
        blind_spots=list(map(run.worded, audits.blind_spots(table))),
        signature=signature(grader=table.first.grader),
    )
