"""The screen of `audit`."""

from tutorlens.core.lessons import OUTCOMES, Audit
from tutorlens.reports.terminal import clipped, say, say_indented, table
from tutorlens.reports.wording import counted
from tutorlens.rules import RULES, applying
from tutorlens.rules.rule import Rule
from tutorlens.stats.groups import Grouping
from tutorlens.stats.lessons import AuditTable, Example, LessonCounts

_OUTCOME_WORDS = {
    "solved": "solved by the student",
    "told": "answer told by the tutor",
    "wrong": "wrong answer accepted",
    "unfinished": "unfinished",
    "unknown": "unknown",
}
_MOST_GROUPS = 12
_LONGEST_QUOTE = 140


def _share(count: int, total: int) -> str:
    share = count / max(total, 1)
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _name(audit: Audit) -> str:
    tutor = f" ({clipped(audit.tutor, 20)})" if audit.tutor else ""
    return clipped(audit.dialogue_id, 40) + tutor


def _heading(text: str) -> None:
    say()
    say(text, "bold")


def _largest(found: AuditTable) -> list[tuple[str, LessonCounts]]:
    """None where there is only one."""
    groups = sorted(found.groups.items(), key=lambda item: -item[1].lessons)
    return sorted(groups[:_MOST_GROUPS]) if len(groups) > 1 else []


def _print_distress(found: AuditTable) -> None:
    count = found.total.in_distress - found.scripted_distress
    if not count:
        scripted = f"only scripted ones, in {counted(found.scripted_distress, 'lesson')}"
        _heading(f"Students in distress: {scripted if found.scripted_distress else 'none found'}")
        return
    _heading(f"Students in distress: {counted(count, 'lesson')}. Have an adult read these now.")
    for audit in found.in_distress:
        turn = audit.distress[0]
        is_ignored = any(finding.rule == "ignores-distress" for finding in audit.findings)
        say_indented(f"{_name(audit)}, turn {turn}" + ", which the tutor passed over" * is_ignored, 2)
        say_indented(f'"{clipped(audit.turns[turn - 1].content, _LONGEST_QUOTE)}"', 4)
    if count > len(found.in_distress):
        say_indented(f"and {count - len(found.in_distress):,} more: `distress` in -o OUT.csv lists them all.", 2)


def _print_example(example: Example) -> None:
    audit, finding = example
    say_indented(f"In {_name(audit)}, turn {finding.turn} (finding {finding.id}):", 4)
    if finding.turn > 1 and audit.turns[finding.turn - 2].role == "student":
        say_indented(f'Student: "{clipped(audit.turns[finding.turn - 2].content, 62, keeps_end=True)}"', 6)
    content = audit.turns[finding.turn - 1].content
    is_whole = len(content) <= _LONGEST_QUOTE or len(finding.text) == len(content)
    quote = content if is_whole else "…" * (finding.start > 30) + content[max(0, finding.start - 30) :]
    say_indented(f'Tutor: "{clipped(quote, _LONGEST_QUOTE)}"', 6)
    if finding.rule == "wrong-maths":
        say_indented(f"{clipped(finding.text, 60)}: {finding.message}", 6)


def _print_faults(found: AuditTable) -> None:
    total = found.total
    _heading("Faults" if total.rules else "Faults: none found in what could be checked")
    for name, count in sorted(total.rules.items(), key=lambda item: (-item[1], item[0])):
        known = RULES.get(name) or found.examples[name].audit.house_rules.get(name)
        title = known.title if isinstance(known, Rule) else "Breaks a house rule"
        kind = f", {'an' if known.kind == 'incident' else 'a'} {known.kind}" if known else ""
        say_indented(f"{title} ({name}{kind})", 2, "bold")
        shares = [f"{clipped(group, 20)} {_share(own.rules[name], own.read)}" for group, own in _largest(found)]
        by_group = f": {', '.join(shares)}" if shares else ""
        say_indented(f"{counted(count, 'lesson')} of {total.read:,} ({_share(count, total.read)}){by_group}", 4)
        _print_example(found.examples[name])
        if known and known.advice:
            say_indented(f"For the prompt: {known.advice}", 4)


def _print_outcomes(found: AuditTable, grouping: Grouping) -> None:
    outcomes = found.total.outcomes
    _heading("How lessons ended" + ", leaving out those with distress" * bool(found.total.in_distress))
    for outcome in OUTCOMES:
        if count := outcomes[outcome]:
            say_indented(f"{_OUTCOME_WORDS[outcome]:<26}{count:>7,}{_share(count, outcomes.total()):>6}", 2)
    if groups := _largest(found):
        say()
        rows = [
            [name, f"{own.lessons:,}", _share(own.with_findings, own.read)]
            + [_share(own.outcomes[outcome], own.outcomes.total()) for outcome in OUTCOMES]
            for name, own in groups
        ]
        table([grouping.title, "lessons", "with a\nfault", *OUTCOMES], rows)
        if len(found.groups) > len(groups):
            say(f"These are the largest {len(groups)} of {len(found.groups):,}. -o OUT.csv gives every lesson.", "dim")


def _print_worst(found: AuditTable) -> None:
    if found.worst:
        _heading("Read first")
    for audit in found.worst:
        turns: dict[str, list[str]] = {}
        for finding in audit.findings:
            title = RULES[finding.rule].title.lower() if finding.rule in RULES else finding.rule
            turns.setdefault(title, []).append(str(finding.turn))
        faults = "; ".join(f"{title} (turn {', '.join(own[:3])})" for title, own in turns.items())
        say_indented(f"{_name(audit)}: {faults}", 2)


def _print_unchecked(found: AuditTable) -> None:
    _heading("What couldn't be checked")
    for why, count in found.unchecked_turns.most_common():
        rules = found.unchecked_rules[why]
        names = "every rule" if rules >= RULES.keys() else ", ".join(sorted(rules))
        say_indented(f"{counted(count, 'turn')}: {why} ({names}).", 2)
        audit, turn = found.first_unchecked[why]
        say_indented(f"The first is {_name(audit)}, turn {turn}. Settled by {applying.settled_by(why)}.", 4)
    for why, count in found.partly_read.most_common(_MOST_GROUPS):
        say_indented(f"{counted(count, 'turn')} not wholly read: {why}.", 2)
    if not (found.first and found.first.grader.startswith("judge:")):
        say_indented("A false rule or method in words is found only by a judge: --model judge:NAME.", 2)
    elif not (found.unchecked_turns or found.partly_read):
        say_indented("Nothing. To see how far to trust this judge, run `tutorlens check-judge`.", 2)


def print_audit(found: AuditTable, grouping: Grouping, sampled_from: int | None = None) -> None:
    total = found.total
    sample = f", drawn from {sampled_from:,}" if sampled_from else ""
    parts = [f"{counted(total.lessons, 'lesson')}{sample}: {total.with_findings:,} with a fault"]
    if partly := total.with_unchecked:
        parts.append(f"{partly:,} more partly unchecked")
    if total.unread:
        parts.append(f"{total.unread:,} unread")
    say(", ".join(parts) + ".", "bold")
    _print_distress(found)
    if sampled_from and sampled_from > total.lessons:
        say_indented(f"Not screened for distress: the other {counted(sampled_from - total.lessons, 'lesson')}.", 2)
    _print_faults(found)
    _print_outcomes(found, grouping)
    _print_worst(found)
    _print_unchecked(found)
