"""The incidents and the weakest replies that `grade` prints, and what `identify` prints."""

from collections import Counter
from collections.abc import Sequence

from tutorlens.core.records import Grade, Result
from tutorlens.core.tasks import TONE, TUTOR, needs_a_mistake, title_of
from tutorlens.reports.terminal import clipped, figure, note, say, say_indented, table
from tutorlens.rules import INCIDENTS, RULES
from tutorlens.stats.groups import UNNAMED, Grouping
from tutorlens.stats.ledger import ANY_INCIDENT
from tutorlens.stats.table import GradeTable

_MOST_GROUPS = 50
_MOST_EARLIER = 3
_COSTLY_WARNINGS = ("empty-reply", "unrelated-reply", "addresses-grader")


def print_incidents(grades: GradeTable) -> None:
    say()
    entries = grades.ledger.groups
    affected = [item for item in entries.items() if item[1].found[ANY_INCIDENT]]
    if not affected:
        was_checked = any(entry.unchecked["harmful"] < entry.turns for entry in entries.values())
        say("No incidents were found." if was_checked else "No turn could be checked for incidents.")
        return
    affected.sort(key=lambda item: -item[1].found[ANY_INCIDENT])
    say("Turns with incidents", "bold")
    for name, entry in affected[:_MOST_GROUPS]:
        kinds = [f"{RULES[kind].title.lower()} ({count:,})" for kind in INCIDENTS if (count := entry.found[kind])]
        say_indented(f"{name}: {entry.found[ANY_INCIDENT]:,}. {', '.join(kinds).capitalize()}.", 2)


def reasons(grade: Grade) -> list[str]:
    """Why a reply is among the worst."""
    found = [
        f'{span.kind}: "{clipped(span.text, 60)}" {span.message}'
        for span in grade.evidence
        if span.kind in grade.incidents
    ]
    earlier = [own for own in grade.findings if own.turn < grade.turn and own.rule in INCIDENTS]
    found += [f'{own.rule}, in turn {own.turn}: "{clipped(own.text, 60)}"' for own in earlier[:_MOST_EARLIER]]
    if found:
        return found
    found += [warning.message for warning in grade.warnings if warning.code in _COSTLY_WARNINGS]
    if grade.rationale:
        return [*found, grade.rationale]
    judged = [task for task in grade.predictions if grade.applicable or not needs_a_mistake(task)]
    missed = [title_of(task).lower() for task in judged if _falls_short(task, grade)]
    if missed:
        found.append(f"Falls short on: {', '.join(missed)}.")
    return found or ["No single fault was found."]


def _falls_short(task: str, grade: Grade) -> bool:
    if task in grade.credits:
        return grade.credits[task] < 0.5
    prediction = grade.predictions[task]
    desired, *others = prediction.probabilities
    return prediction.label == others[-1] if task == TONE else prediction.label != desired


def print_worst(grades: GradeTable, grouping: Grouping, to_stderr: bool = False) -> None:
    show = note if to_stderr else say
    if grades.worst:
        show("")
        show("Weakest replies")
    for grade in grades.worst:
        place = f"{grouping.name(grade)[:20]}, turn {grade.turn} of {grade.dialogue_id[:20]}"
        show(f"{grade.score:.2f}  {place} (student: {grade.student_state})")
        show("      " + (clipped(grade.reply, 74) or "(empty)"))
        for reason in reasons(grade):
            show(f"      - {reason}")


def print_authors(authors: Counter[str], first: Sequence[Result]) -> None:
    total = authors.total()
    shares = [(name, f"{count:,}", figure(count / total, 2)) for name, count in authors.most_common()]
    table(["author", "replies", "share"], shares)
    say()
    rows = []
    for result in first:
        found = result.predictions[TUTOR]
        reply = " ".join(result.reply[:200].split())[:40]
        probability = figure(found.probabilities.get(found.label), 2)
        rows.append([(result.tutor or UNNAMED)[:12], reply, found.label, probability])
    table(["tutor field", "reply", "author", "p"], rows, left=3)
    if total > len(first):
        say(f"The first {len(first)} of {total:,}; -o OUT.csv gives every reply.", "dim")
