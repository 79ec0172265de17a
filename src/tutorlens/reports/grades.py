"""What `grade` and `identify` print."""

from collections import Counter
from collections.abc import Sequence

from tutorlens.core.records import Result
from tutorlens.core.tasks import DIMENSIONS, TUTOR
from tutorlens.reports.terminal import figure, say, table
from tutorlens.stats.groups import UNNAMED, group_of
from tutorlens.stats.table import SCORE, GradeTable

_SHORT_NAMES = dict(zip(DIMENSIONS, ("MI", "ML", "PG", "AC", "RA", "CO", "TT", "HL"), strict=True))
_TASKS_A_TABLE = 8
_MOST_GROUPS = 50


def print_rates(grades: GradeTable, by: str | None) -> None:
    tasks = list(grades.tasks)
    short = {task: _SHORT_NAMES.get(task, f"T{number}") for number, task in enumerate(tasks, 1)}
    rates: dict[str, dict[str, float]] = {}
    for name, group in grades.groups.items():
        found = group.rates()
        rates[name] = dict(zip(grades.measures, found.values.tolist(), strict=True)) if found else {}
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
        say(f"Not applicable (the student made no mistake), and not in the rates: {grades.not_applicable:,}.")


def print_weakest(grades: GradeTable, by: str | None) -> None:
    if grades.weakest:
        say()
        say("Weakest replies", "bold")
    for grade in grades.weakest:
        place = f"{group_of(grade, by)}, turn {grade.turn} of {grade.dialogue_id}"
        say(f"{grade.score:.2f}  {place}", "dim", one_line=True)
        say("      " + (" ".join(grade.reply[:500].split()) or "(empty)"), one_line=True)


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
