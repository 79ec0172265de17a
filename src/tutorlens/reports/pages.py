"""The report of `grade`, `evaluate`, or `compare` on replies."""

from collections.abc import Mapping, Sequence
from typing import Any

from tutorlens.core.questions import Task
from tutorlens.core.tasks import Tasks
from tutorlens.reports import banners, charts, definitions, labels, rates, rendering, verdicts
from tutorlens.reports.rendering import Run
from tutorlens.reports.replies import Replies
from tutorlens.reports.wording import counted
from tutorlens.stats import trust
from tutorlens.stats.basis import Basis
from tutorlens.stats.bounds import Check
from tutorlens.stats.comparison import Comparison
from tutorlens.stats.decision import Decision
from tutorlens.stats.figures import Evaluation
from tutorlens.stats.measures import SCORE
from tutorlens.stats.signature import signature
from tutorlens.stats.standings import Standings
from tutorlens.stats.table import INCIDENT_RATE, GradeTable
from tutorlens.stats.trust import ENOUGH_ROWS, fair_view

_MOST_GROUPS = 60


def _about_grades(table: GradeTable) -> list[str]:
    lines = [f"{counted(count, 'reply')}: {table.warning_texts[code]}" for code, count in table.warnings.items()]
    if table.unscored:
        lines.append(f"Without a grade, and in no rate: {counted(table.unscored, 'reply')}.")
    return lines + (labels.warnings(table.sample.summary()) if table.sample else [])


def _definitions(table: GradeTable, basis: Basis) -> dict[str, str]:
    return {
        measure: definitions.of_measure(measure, table.tasks.get(measure, ()), basis.questions, measure in table.scales)
        for measure in table.measures
    }


def _page(
    kind: str,
    replies: Replies,
    tasks: Tasks,
    questions: Mapping[str, Task],
    run: Run,
    warnings: Sequence[str],
    regressions: Sequence[tuple[int, int]] = (),
    **context: Any,
) -> bytes:
    data = {
        "vocabulary": definitions.for_script(tasks, questions),
        "showsLabels": kind == "evaluate",
        "regressions": regressions,
        "histories": replies.histories,
        "rows": replies.rows,
    }
    shown = [*run.warnings, *warnings]
    if replies.earlier_turns:
        earlier = counted(replies.earlier_turns, "earlier turn")
        advice = f"To grade the {earlier} too, use {run.every_turn_control}."
        shown.insert(0, f"Only the last tutor turn of each chat was scored, and that may be a goodbye. {advice}")
    incidents = sorted(replies.incidents.items(), key=lambda item: -item[1][INCIDENT_RATE])
    context |= {
        "warnings": shown,
        "regressions": len(regressions),
        "total": len(replies.rows),
        "incidents": incidents[:_MOST_GROUPS],
        "incident_total": sum(counts[INCIDENT_RATE] for _, counts in incidents),
        "was_checked": any(row.state for row in replies.rows),
        "unchecked": sum(row.state == "unknown" for row in replies.rows),
        "any_incident": INCIDENT_RATE,
        "incident_kinds": definitions.INCIDENTS,
    }
    return rendering.report(kind, rendering.replies_script(), run, data, **context)


def grade_page(
    replies: Replies,
    table: GradeTable,
    ranking: Standings,
    basis: Basis,
    run: Run,
    gate: tuple[Decision, Sequence[Check]] | None = None,
) -> bytes:
    """It ranks the largest groups."""
    largest = set(sorted(ranking.scored, key=lambda name: -table.groups[name].replies)[:_MOST_GROUPS])
    lines = {
        measure: [
            charts.rate_line(name, ranking.rates[name][measure], basis.errors.get(measure))
            for name in ranking.scored
            if name in largest and measure in ranking.rates[name]
        ]
        for measure in table.measures
    }
    grid = charts.grid({name: ranking.rates[name] for name in ranking.scored if name in largest})
    return _page(
        "grade",
        replies,
        table.tasks,
        basis.questions,
        run,
        _about_grades(table),
        decision=banners.of_bounds(*gate, basis) if gate else banners.of_ranking(ranking, table, basis, run.by),
        charts=lines,
        grid=grid,
        weak_point=charts.weak_point(grid) if grid else "",
        definitions=_definitions(table, basis),
        sizes={name: table.groups[name].replies for name in largest},
        groups=len(ranking.scored),
        is_error_known=SCORE in basis.errors,
        notes=rates.notes(ranking, table, basis),
        signature=signature(grader=table.grader),
    )


def compare_page(
    replies: Replies, table: GradeTable, found: Comparison, basis: Basis, run: Run, is_gated: bool = False
) -> bytes:
    contrast, figures = found.contrast, found.figures
    assert figures
    changes = figures["dimensions"]
    reach = charts.reach_of(changes)
    defined = _definitions(table, basis)
    notes = [f"The figures rest on {figures['rests_on']}.", *verdicts.caveats(found, figures)]
    if figures["labels"]:
        notes += labels.notes(figures["labels"], {name: change["rests_on"] for name, change in changes.items()})
    return _page(
        "compare",
        replies,
        table.tasks,
        basis.questions,
        run,
        [*verdicts.doubts(found), *_about_grades(table)],
        replies.regressions(contrast.baseline, contrast.candidate),
        decision=banners.of_comparison(found, basis, is_gated),
        comparison={"baseline": contrast.baseline, "candidate": contrast.candidate, "counts": figures["counts"]},
        incident_sentence=verdicts.incident_sentence(found, figures["incidents"]),
        lines=[charts.change_line(name, change, reach, defined[name]) for name, change in changes.items()],
        reach=round(100 * reach),
        notes=notes,
        signature=signature(grader=found.grader),
    )


def evaluate_page(replies: Replies, tasks: Tasks, questions: Mapping[str, Task], found: Evaluation, run: Run) -> bytes:
    scored = found["tasks"]
    unscored = [f"Left out for having no grade: {counted(found['unscored'], 'reply')}."] if found["unscored"] else []
    return _page(
        "evaluate",
        replies,
        tasks,
        questions,
        run,
        [*found["warnings"], *unscored],
        decision=banners.of_evaluation(found),
        evaluation=found,
        views={task: fair_view(figures) for task, figures in scored.items()},
        answers={task: trust.in_words(found, figures) for task, figures in scored.items()},
        enough=ENOUGH_ROWS,
        notes=labels.agreement(found["raters"]),
        charts={task: charts.labelled_lines(figures)[:_MOST_GROUPS] for task, figures in scored.items()},
        definitions={task: definitions.of_question(task, questions) for task in scored},
        signature=found["signature"],
    )
