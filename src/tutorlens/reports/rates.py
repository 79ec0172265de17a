"""The tables of rates that `grade` prints."""

from collections.abc import Sequence

from tutorlens.core.tasks import DIMENSIONS
from tutorlens.reports import labels, verdicts
from tutorlens.reports.terminal import figure, say, span, table
from tutorlens.stats.basis import Basis
from tutorlens.stats.figures import RestsOn
from tutorlens.stats.groups import Grouping
from tutorlens.stats.measures import SCORE
from tutorlens.stats.standings import Standings
from tutorlens.stats.table import GradeTable, Rate

_HEADINGS = (
    "notices\nmistake",
    "locates\nmistake",
    "guides",
    "gives a\nnext step",
    "keeps\nanswer",
    "coherent",
    "warm",
    "natural",
)
_SHORT_NAMES = dict(zip(DIMENSIONS, _HEADINGS, strict=True))
_ROOM_FOR_TASKS = 38
_MOST_GROUPS = 50


def _value(rate: Rate | None) -> str:
    return figure(rate.value if rate else None, 2)


def _side_by_side(names: Sequence[str]) -> list[list[str]]:
    """The columns, split among as many tables as they need."""
    tables: list[list[str]] = []
    room = 0
    for name in names:
        width = max(*map(len, _SHORT_NAMES.get(name, name).split("\n")), 3) + 2
        if width > room:
            tables.append([])
            room = _ROOM_FOR_TASKS
        tables[-1].append(name)
        room -= width
    return tables


def _print_pivot(found: Standings, grouping: Grouping) -> None:
    """The scores, with the column that has the fewest values across the top."""
    values = [{own[position] for own in grouping.values.values()} for position in range(len(grouping.columns))]
    across = min(range(len(values)), key=lambda position: len(values[position]))
    rows: dict[str, dict[str, str]] = {}
    for name, own in sorted(grouping.values.items()):
        row = rows.setdefault(" / ".join(own[:across] + own[across + 1 :]), {})
        row[own[across]] = _value(found.rates[name].get(SCORE))
    title = " / ".join(grouping.columns[:across] + grouping.columns[across + 1 :])
    say(f"Score by {title} and {grouping.columns[across]}", "bold")
    for shown in _side_by_side(sorted(values[across])[:_MOST_GROUPS]):
        cells = [[name, *(row.get(value, "-") for value in shown)] for name, row in sorted(rows.items())]
        table([title, *(value[:_ROOM_FOR_TASKS] for value in shown)], cells[:_MOST_GROUPS])
    say("No winner is named among such groups: `tutorlens compare` tests two.", "dim")


def _print_table(found: Standings, grades: GradeTable, grouping: Grouping) -> None:
    is_ranking = len(grouping.columns) == 1
    names = list(found.rates) if is_ranking else sorted(found.rates)
    level = {found.scored[0], *found.tied} if is_ranking and found.tied else set()
    for shown in _side_by_side(list(grades.tasks)):
        rows = []
        for name in names[:_MOST_GROUPS]:
            rates = found.rates[name]
            score = "=" * (name in level) + _value(rates.get(SCORE))
            rows.append([name, f"{grades.groups[name].replies:,}", score, *(_value(rates.get(own)) for own in shown)])
        table([grouping.title, "replies", SCORE, *(_SHORT_NAMES.get(task, task) for task in shown)], rows)
        say()
    if len(names) > _MOST_GROUPS:
        say(f"and {len(names) - _MOST_GROUPS:,} more; -o OUT.csv gives every reply.")
    legend = "Rates are the mean probability of the desired label" + ", or a scale's mean credit" * bool(grades.scales)
    say(f"{legend}." + " =: not shown to differ from the highest." * bool(level), "dim")


def _print_corrected(found: Standings, grouping: Grouping) -> None:
    rows = [
        [
            name,
            _SHORT_NAMES.get(measure, measure).replace("\n", " "),
            rate.rests_on,
            rate.labelled,
            _value(rate),
            span(rate.interval),
        ]
        for name, rates in list(found.rates.items())[:_MOST_GROUPS]
        for measure, rate in rates.items()
        if rate.rests_on != "grader"
    ]
    if rows:
        say()
        say("Rates that labels correct, with intervals that cover the grader's error", "bold")
        table([grouping.title, "rate of", "labels", "replies", "rate", "95% interval"], rows, left=3)
        say()


def sources(found: Standings) -> dict[str, RestsOn]:
    """By measure: the least trusted source of any group's rate."""
    order = ["human", "model", "grader"]
    every = [(measure, rate.rests_on) for rates in found.rates.values() for measure, rate in rates.items()]
    least: dict[str, RestsOn] = {}
    for measure, source in every:
        least[measure] = max(source, least.get(measure, source), key=order.index)
    return least


def notes(found: Standings, grades: GradeTable, basis: Basis) -> list[str]:
    lines = [f"The rates rest on {basis.words(sources(found))}."] if found.scored else []
    if grades.sample:
        lines += labels.notes(grades.sample.summary(), sources(found))
    if grades.not_applicable:
        lines.append(
            f"With no mistake to answer, and so not in the rates of the mistake dimensions: {grades.not_applicable:,}."
        )
    if hints := sum(group.unchecked_hints for group in grades.groups.values()):
        lines.append(
            f"Graded as hints, with their verdict on the student's answer unchecked: {hints:,}. "
            "A reference, or a student_state column, settles these."
        )
    return lines + verdicts.set_aside({name: group.warnings for name, group in grades.groups.items()})


def print_rates(found: Standings, grades: GradeTable, grouping: Grouping, basis: Basis) -> None:
    if len(grouping.columns) > 1:
        _print_pivot(found, grouping)
    else:
        say(verdicts.leader(found, grades), "bold")
    say()
    _print_table(found, grades, grouping)
    _print_corrected(found, grouping)
    for line in notes(found, grades, basis):
        say(line)
