"""One self-contained HTML page for `grade`, `compare` or `evaluate`."""

from typing import Any, NamedTuple

from markupsafe import Markup

from tutorlens.core.tasks import Tasks, title_of
from tutorlens.formats.results import ENCODER
from tutorlens.reports.comparisons import caveats, headline, incident_sentence
from tutorlens.reports.grades import set_aside
from tutorlens.reports.rendering import ASSETS, render
from tutorlens.reports.replies import Replies
from tutorlens.stats.figures import Comparison, Evaluation, Interval
from tutorlens.stats.signature import signature
from tutorlens.stats.table import INCIDENT_RATE, SCORE, GradeTable
from tutorlens.stats.trust import fair_view

_MOST_GROUPS = 60
_LEAST_FOR_INTERVAL = 5


class _Cell(NamedTuple):
    rate: float
    interval: Interval | None


class _Line(NamedTuple):
    name: str
    replies: int
    incidents: int
    # By measure, where the group has replies for it.
    cells: dict[str, _Cell]


def _line(table: GradeTable, name: str) -> _Line:
    cells = {
        measure: _Cell(rate.value, rate.rate_intervals()[0] if rate.clusters >= _LEAST_FOR_INTERVAL else None)
        for measure, rate in table.rates(name).items()
    }
    group = table.groups[name]
    return _Line(name, group.replies, group.incidents[INCIDENT_RATE], cells)


def _page(
    kind: str, replies: Replies, tasks: Tasks, regressions: list[tuple[int, int]] | None = None, **context: Any
) -> bytes:
    data = {
        "tasks": [[task, title_of(task), labels[0]] for task, labels in tasks.items()],
        "regressions": regressions,
        "histories": replies.histories,
        "rows": replies.rows,
    }
    context |= {
        "data": Markup(ENCODER.encode(data).decode().replace("<", "\\u003c")),
        "regressions": regressions,
        "total": len(replies.rows),
        "inapplicable": sum(row.inapplicable for row in replies.rows),
        "measures": (SCORE, *tasks),
    }
    template = (ASSETS / f"{kind}.html").read_text("utf-8")
    return render(template, (ASSETS / "report.js").read_text("utf-8"), **context).encode()


def grade_page(replies: Replies, table: GradeTable, skipped: int = 0) -> bytes:
    """It ranks the largest groups."""
    rated = [name for name, group in table.groups.items() if group.replies]
    largest = sorted(rated, key=lambda name: -table.groups[name].replies)[:_MOST_GROUPS]
    lines = sorted((_line(table, name) for name in largest), key=lambda line: -line.cells[SCORE].rate)
    notes = set_aside({name: group.warnings for name, group in table.groups.items()})
    facts = {"groups": len(rated), "skipped": skipped, "notes": notes, "signature": signature(grader=table.grader)}
    return _page("grade", replies, table.tasks, None, rates=lines, **facts)


def compare_page(replies: Replies, tasks: Tasks, comparison: Comparison) -> bytes:
    regressions = replies.regressions(comparison["baseline"], comparison["candidate"])
    notes = [incident_sentence(comparison), *caveats(comparison)]
    facts = {"signature": comparison["signature"], "skipped": comparison["counts"]["skipped"], "notes": notes}
    return _page("compare", replies, tasks, regressions, comparison=comparison, verdict=headline(comparison), **facts)


def evaluate_page(replies: Replies, tasks: Tasks, evaluation: Evaluation, skipped: int = 0) -> bytes:
    views = {task: fair_view(figures) for task, figures in evaluation["tasks"].items()}
    floors = {task: figures["majority"]["macro_f1"] for task, figures in evaluation["tasks"].items()}
    beaten = [task for task, view in views.items() if view["macro_f1_interval"][0] > floors[task]]
    facts = {"views": views, "beaten": beaten, "signature": evaluation["signature"], "skipped": skipped}
    return _page("evaluate", replies, tasks, None, evaluation=evaluation, notes=[], **facts)
