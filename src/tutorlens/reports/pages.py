"""One self-contained HTML page for `grade`, `compare` or `evaluate`."""

from typing import Any, NamedTuple

from markupsafe import Markup

from tutorlens.core.tasks import Tasks, title_of
from tutorlens.formats.results import ENCODER
from tutorlens.reports import rates, verdicts
from tutorlens.reports.rendering import ASSETS, render
from tutorlens.reports.replies import Replies
from tutorlens.stats.basis import Basis
from tutorlens.stats.figures import Comparison, Evaluation
from tutorlens.stats.measures import SCORE
from tutorlens.stats.signature import signature
from tutorlens.stats.standings import Standings
from tutorlens.stats.table import INCIDENT_RATE, GradeTable, Rate
from tutorlens.stats.trust import fair_view

_MOST_GROUPS = 60


class _Line(NamedTuple):
    name: str
    replies: int
    incidents: int
    # By measure, where the group has replies for it.
    cells: dict[str, Rate]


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


def grade_page(replies: Replies, table: GradeTable, ranking: Standings, basis: Basis, skipped: int = 0) -> bytes:
    """It ranks the largest groups."""
    largest = set(sorted(ranking.scored, key=lambda name: -table.groups[name].replies)[:_MOST_GROUPS])
    groups = {name: table.groups[name] for name in ranking.scored if name in largest}
    lines = [
        _Line(name, own.replies, own.incidents[INCIDENT_RATE], ranking.rates[name]) for name, own in groups.items()
    ]
    facts = {"groups": len(ranking.scored), "skipped": skipped, "signature": signature(grader=table.grader)}
    facts |= {"verdict": verdicts.leader(ranking, table), "notes": rates.notes(ranking, table, basis)}
    return _page("grade", replies, table.tasks, None, rates=lines, **facts)


def compare_page(replies: Replies, table: GradeTable, comparison: Comparison, basis: Basis) -> bytes:
    regressions = replies.regressions(comparison["baseline"], comparison["candidate"])
    notes = [
        verdicts.next_step(comparison, basis),
        verdicts.incident_sentence(comparison),
        *verdicts.caveats(comparison),
    ]
    facts = {"signature": comparison["signature"], "skipped": comparison["counts"]["skipped"], "notes": notes}
    verdict = verdicts.headline(comparison)
    return _page("compare", replies, table.tasks, regressions, comparison=comparison, verdict=verdict, **facts)


def evaluate_page(replies: Replies, tasks: Tasks, evaluation: Evaluation, skipped: int = 0) -> bytes:
    views = {task: fair_view(figures) for task, figures in evaluation["tasks"].items()}
    floors = {task: figures["majority"]["macro_f1"] for task, figures in evaluation["tasks"].items()}
    beaten = [task for task, view in views.items() if view["macro_f1_interval"][0] > floors[task]]
    facts = {"views": views, "beaten": beaten, "signature": evaluation["signature"], "skipped": skipped}
    return _page("evaluate", replies, tasks, None, evaluation=evaluation, notes=[], **facts)
