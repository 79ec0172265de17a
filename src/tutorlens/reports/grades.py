"""What `grade` and `identify` print."""

from collections import Counter
from collections.abc import Mapping, Sequence

from tutorlens.core.errors import listing
from tutorlens.core.records import INCIDENTS, Grade, Prediction, Result
from tutorlens.core.tasks import DIMENSIONS, FOR_EVERY_TURN, REVEALING, TONE, TUTOR, title_of
from tutorlens.reports.terminal import figure, note, say, table
from tutorlens.stats.groups import UNNAMED, group_of
from tutorlens.stats.table import INCIDENT_RATE, NOT_ENGLISH, SCORE, UNCHECKED, GradeTable

_SHORT_NAMES = dict(zip(DIMENSIONS, ("MI", "ML", "PG", "AC", "RA", "CO", "TT", "HL"), strict=True))
_TASKS_A_TABLE = 8
_MOST_GROUPS = 50
_COSTLY_WARNINGS = ("empty-reply", "unrelated-reply")
_SET_ASIDE = {
    UNCHECKED: "Confirm an answer that couldn't be checked, and are in no rate",
    NOT_ENGLISH: "Seem not to be in English, so their grades can't be trusted",
}


def print_rates(grades: GradeTable, by: str | None) -> None:
    tasks = list(grades.tasks)
    short = {task: _SHORT_NAMES.get(task, f"T{number}") for number, task in enumerate(tasks, 1)}
    rates = {name: {own: rate.value for own, rate in grades.rates(name).items()} for name in grades.groups}
    ranked = sorted(rates, key=lambda name: -rates[name].get(SCORE, -1))
    for start in range(0, len(tasks), _TASKS_A_TABLE):
        shown = tasks[start : start + _TASKS_A_TABLE]
        rows = [
            [name, f"{grades.groups[name].replies:,}", *(figure(rates[name].get(own), 2) for own in (SCORE, *shown))]
            for name in ranked[:_MOST_GROUPS]
        ]
        table([by or "tutor", "replies", SCORE, *(short[task] for task in shown)], rows)
    if len(ranked) > _MOST_GROUPS:
        say(f"and {len(ranked) - _MOST_GROUPS:,} more; -o OUT.csv gives every reply.")
    legend = ", ".join(f"{name} {task}" for task, name in short.items())
    say()
    say(f"Mean probability of the desired label, by {grades.grader}: {legend}.", "dim")
    if grades.not_applicable:
        say(f"With no mistake to answer, and so not in the rates of the mistake dimensions: {grades.not_applicable:,}.")
    if presumed := sum(group.presumed_wrong for group in grades.groups.values()):
        say(
            f"Graded as if the student were wrong, since the answer couldn't be checked: {presumed:,}. "
            "A reference, or a student_state column, settles these."
        )
    for line in set_aside({name: group.warnings for name, group in grades.groups.items()}):
        say(line)


def set_aside(warnings: Mapping[str, Mapping[str, int]]) -> list[str]:
    """For each group's counts of warnings, a sentence on each kind of reply that a rate can't vouch for."""
    lines = []
    for code, description in _SET_ASIDE.items():
        if counts := [f"{name} {own[code]:,}" for name, own in warnings.items() if own.get(code)]:
            lines.append(f"{description}: {listing(counts)}.")
    return lines


def print_incidents(grades: GradeTable, by: str | None) -> None:
    say()
    affected = [item for item in grades.groups.items() if item[1].incidents]
    if not affected:
        say("No incidents were found.")
        return
    affected.sort(key=lambda item: -item[1].incidents[INCIDENT_RATE])
    say("Replies with incidents", "bold")
    rows = [
        [name, *(f"{group.incidents[kind]:,}" for kind in (INCIDENT_RATE, *INCIDENTS))]
        for name, group in affected[:_MOST_GROUPS]
    ]
    table([by or "tutor", "any", *(kind.replace("-", "\n") for kind in INCIDENTS)], rows)


def reasons(grade: Grade) -> list[str]:
    """Why a reply is among the worst."""
    found = [
        f'{span.kind}: "{_clipped(span.text, 60)}" {span.message}'
        for span in grade.evidence
        if span.kind in grade.incidents
    ]
    if found:
        return found
    found += [warning.message for warning in grade.warnings if warning.code in _COSTLY_WARNINGS]
    judged = [task for task in grade.predictions if grade.applicable or task in (*FOR_EVERY_TURN, REVEALING)]
    missed = [title_of(task).lower() for task in judged if _falls_short(task, grade.predictions[task])]
    if missed:
        found.append(f"Falls short on: {', '.join(missed)}.")
    return found or ["No single fault was found."]


def _falls_short(task: str, prediction: Prediction) -> bool:
    desired, *others = prediction.probabilities
    return prediction.label == others[-1] if task == TONE else prediction.label != desired


def _clipped(text: str, most: int) -> str:
    words = " ".join(text[: 4 * most].split())
    return words if len(words) <= most else words[: most - 1] + "…"


def print_worst(grades: GradeTable, by: str | None, to_stderr: bool = False) -> None:
    show = note if to_stderr else say
    if grades.worst:
        show("")
        show("Weakest replies")
    for grade in grades.worst:
        place = f"{group_of(grade, by)[:20]}, turn {grade.turn} of {grade.dialogue_id[:20]}"
        show(f"{grade.score:.2f}  {place} (student: {grade.student_state})")
        show("      " + (_clipped(grade.reply, 74) or "(empty)"))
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
