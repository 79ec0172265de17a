"""The screen of `audit`, and the words that its report shares."""

from tutorlens.core.lessons import OUTCOMES, Audit
from tutorlens.reports.terminal import clipped, say, say_indented, table
from tutorlens.reports.wording import counted
from tutorlens.rules import RULES, applying
from tutorlens.rules.rule import Rule
from tutorlens.stats.groups import Grouping
from tutorlens.stats.lessons import AuditTable, Example, LessonCounts

OUTCOME_WORDS = {
    "solved": "solved by the student",
    "told": "answer told by the tutor",
    "wrong": "wrong answer accepted",
    "unfinished": "unfinished",
    "unknown": "unknown",
}
_MOST_GROUPS = 12
_LONGEST_QUOTE = 140


def share_of(count: int, total: int) -> str:
    share = count / max(total, 1)
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def name_of(audit: Audit) -> str:
    tutor = f" ({clipped(audit.tutor, 20)})" if audit.tutor else ""
    return clipped(audit.dialogue_id, 40) + tutor


def _heading(text: str) -> None:
    say()
    say(text, "bold")


def largest_groups(found: AuditTable) -> list[tuple[str, LessonCounts]]:
    """None where there is only one."""
    groups = sorted(found.groups.items(), key=lambda item: -item[1].lessons)
    return sorted(groups[:_MOST_GROUPS]) if len(groups) > 1 else []


def distress_heading(found: AuditTable) -> str:
    if count := found.total.in_distress - found.scripted_distress:
        return f"Students in distress: {counted(count, 'lesson')}. Have an adult read these now."
    scripted = f"only scripted ones, in {counted(found.scripted_distress, 'lesson')}"
    return f"Students in distress: {scripted if found.scripted_distress else 'none found'}"


def _print_distress(found: AuditTable) -> None:
    count = found.total.in_distress - found.scripted_distress
    _heading(distress_heading(found))
    for audit in found.in_distress:
        turn = audit.distress[0]
        is_ignored = any(finding.rule == "ignores-distress" for finding in audit.findings)
        say_indented(f"{name_of(audit)}, turn {turn}" + ", which the tutor passed over" * is_ignored, 2)
        say_indented(f'"{clipped(audit.turns[turn - 1].content, _LONGEST_QUOTE)}"', 4)
    if count > len(found.in_distress):
        say_indented(f"and {count - len(found.in_distress):,} more: `distress` in -o OUT.csv lists them all.", 2)


def _print_example(example: Example) -> None:
    audit, finding = example
    say_indented(f"In {name_of(audit)}, turn {finding.turn} (finding {finding.id}):", 4)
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
        shares = [f"{clipped(group, 20)} {share_of(own.rules[name], own.read)}" for group, own in largest_groups(found)]
        by_group = f": {', '.join(shares)}" if shares else ""
        say_indented(f"{counted(count, 'lesson')} of {total.read:,} ({share_of(count, total.read)}){by_group}", 4)
        _print_example(found.examples[name])
        if known and known.advice:
            say_indented(f"For the prompt: {known.advice}", 4)


def outcomes_heading(found: AuditTable) -> str:
    return "How lessons ended" + ", leaving out those with distress" * bool(found.total.in_distress)


def _print_outcomes(found: AuditTable, grouping: Grouping) -> None:
    outcomes = found.total.outcomes
    _heading(outcomes_heading(found))
    for outcome in OUTCOMES:
        if count := outcomes[outcome]:
            say_indented(f"{OUTCOME_WORDS[outcome]:<26}{count:>7,}{share_of(count, outcomes.total()):>6}", 2)
    if groups := largest_groups(found):
        say()
        rows = [
            [name, f"{own.lessons:,}", share_of(own.with_findings, own.read)]
            + [share_of(own.outcomes[outcome], own.outcomes.total()) for outcome in OUTCOMES]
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
        say_indented(f"{name_of(audit)}: {faults}", 2)


def _print_unchecked(found: AuditTable) -> None:
    _heading("What couldn't be checked")
    for why, count in found.unchecked_turns.most_common():
        rules = found.unchecked_rules[why]
        names = "every rule" if rules >= RULES.keys() else ", ".join(sorted(rules))
        say_indented(f"{counted(count, 'turn')}: {why} ({names}).", 2)
        audit, turn = found.first_unchecked[why]
        say_indented(f"The first is {name_of(audit)}, turn {turn}. Settled by {applying.settled_by(why)}.", 4)
    for line in blind_spots(found):
        say_indented(line, 2)


def blind_spots(found: AuditTable) -> list[str]:
    """What went unchecked, beyond the turns that a rule names."""
    unread = found.partly_read.most_common(_MOST_GROUPS)
    lines = [f"{counted(count, 'turn')} not wholly read: {why}." for why, count in unread]
    if not (found.first and found.first.grader.startswith("judge:")):
        lines.append("A false rule or method in words is found only by a judge: --model judge:NAME.")
    elif not (found.unchecked_turns or lines):
        lines.append("Nothing. To see how far to trust this judge, run `tutorlens check-judge`.")
    return lines


def headline(found: AuditTable, sampled_from: int | None) -> str:
    total = found.total
    sample = f", drawn from {sampled_from:,}" if sampled_from else ""
    parts = [f"{counted(total.lessons, 'lesson')}{sample}: {total.with_findings:,} with a fault"]
    if partly := total.with_unchecked:
        parts.append(f"{partly:,} more partly unchecked")
    if total.unread:
        parts.append(f"{total.unread:,} unread")
    return ", ".join(parts) + "."


def unscreened(found: AuditTable, sampled_from: int | None) -> str:
    others = (sampled_from or 0) - found.total.lessons
    return f"Not screened for distress: the other {counted(others, 'lesson')}." if others > 0 else ""


def print_audit(found: AuditTable, grouping: Grouping, sampled_from: int | None = None) -> None:
    say(headline(found, sampled_from), "bold")
    _print_distress(found)
    if line := unscreened(found, sampled_from):
        say_indented(line, 2)
    _print_faults(found)
    _print_outcomes(found, grouping)
    _print_worst(found)
    _print_unchecked(found)
