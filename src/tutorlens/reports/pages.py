"""One self-contained HTML page for `grade`, `compare` or `evaluate`."""

from typing import Any, NamedTuple

from markupsafe import Markup

from tutorlens.core.tasks import Tasks, title_of
from tutorlens.formats.results import ENCODER
from tutorlens.reports.comparisons import headline
from tutorlens.reports.evaluations import fair_view
from tutorlens.reports.rendering import ASSETS, render
from tutorlens.reports.replies import Replies
from tutorlens.stats.estimates import Estimate
from tutorlens.stats.figures import Comparison, Evaluation, Interval
from tutorlens.stats.signature import signature
from tutorlens.stats.table import SCORE, GradeTable

_MOST_GROUPS = 60
_LEAST_FOR_INTERVAL = 5


class _Cell(NamedTuple):
    rate: float
    interval: Interval | None


class _Line(NamedTuple):
    name: str
    replies: int
    cells: list[_Cell]


def _line(name: str, replies: int, rates: Estimate) -> _Line:
    is_enough = rates.clusters >= _LEAST_FOR_INTERVAL
    pairs = zip(rates.values.tolist(), rates.rate_intervals(), strict=True)
    return _Line(name, replies, [_Cell(rate, interval if is_enough else None) for rate, interval in pairs])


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
    rated = [(name, group) for name, group in table.groups.items() if group.replies]
    largest = sorted(rated, key=lambda item: -item[1].replies)[:_MOST_GROUPS]
    lines = [_line(name, group.replies, rates) for name, group in largest if (rates := group.rates())]
    lines.sort(key=lambda line: -line.cells[0].rate)
    facts = {"groups": len(rated), "skipped": skipped, "signature": signature(grader=table.grader)}
    return _page("grade", replies, table.tasks, None, rates=lines, **facts)


def compare_page(replies: Replies, tasks: Tasks, comparison: Comparison) -> bytes:
    regressions = replies.regressions(comparison["baseline"], comparison["candidate"])
    facts = {"signature": comparison["signature"], "skipped": comparison["counts"]["skipped"]}
    return _page("compare", replies, tasks, regressions, comparison=comparison, verdict=headline(comparison), **facts)


def evaluate_page(replies: Replies, tasks: Tasks, evaluation: Evaluation, skipped: int = 0) -> bytes:
    views = {task: fair_view(figures) for task, figures in evaluation["tasks"].items()}
    floors = {task: figures["majority"]["macro_f1"] for task, figures in evaluation["tasks"].items()}
    beaten = [task for task, view in views.items() if view["macro_f1_interval"][0] > floors[task]]
    facts = {"views": views, "beaten": beaten, "signature": evaluation["signature"], "skipped": skipped}
    return _page("evaluate", replies, tasks, None, evaluation=evaluation, **facts)
