"""One self-contained HTML page for `grade`, `compare` or `evaluate`."""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from tutorlens.analysis import bootstrap
from tutorlens.analysis.comparison import SIDES, verdict_sentence
from tutorlens.analysis.conversations import Place, conversations
from tutorlens.analysis.evaluation import Figures
from tutorlens.analysis.rates import SCORE, measures
from tutorlens.analysis.signature import signature
from tutorlens.formats.results import ENCODER
from tutorlens.records import Grade, Record, Result
from tutorlens.tasks import Tasks, title_of

ASSETS = Path(__file__).parent / "templates"
_MOST_GROUPS = 60
_REGRESSIONS = 10
_LEAST_FOR_INTERVAL = 5


class Replies:
    """The graded replies that a page shows. Each history is stored once."""

    def __init__(self, tasks: Tasks) -> None:
        self.tasks, self.grader = tasks, ""
        self.histories: dict[str, object] = {}
        self.places: list[Place] = []
        self.values: list[list[float]] = []
        self.rows: list[dict[str, Any]] = []

    def add(self, record: Record | None, result: Result, group: str) -> None:
        """Saved results come without their record."""
        if record:
            self.histories.setdefault(result.history_hash, record.dialogue.turns)
        tasks = self.tasks if isinstance(result, Grade) else {}
        self.grader = result.grader
        self.places.append(Place(group, result.dialogue_id, result.history_hash, result.turn))
        self.values.append(measures(result, tasks) if isinstance(result, Grade) else [0.0])
        row = {
            "labels": [result.predictions[task].label for task in self.tasks],
            "human": record and record.labels and [record.labels.get(task) for task in self.tasks],
            "evidence": [(e.source, e.turn, e.start, e.end, e.kind, e.message) for e in result.evidence],
            "warnings": [warning.message for warning in result.warnings],
            "inapplicable": not result.applicable,
        }
        always = {"group": group, "id": result.dialogue_id, "history": result.history_hash, "turn": result.turn}
        always |= {"reply": result.reply, "score": round(self.values[-1][0], 3) if tasks else None}
        self.rows.append(always | {name: value for name, value in row.items() if value})

    def rates(self) -> list[Figures]:
        """The largest groups, best first, with intervals from resampling conversations."""
        members: dict[str, list[int]] = {}
        for index, row in enumerate(self.rows):
            if "inapplicable" not in row:
                members.setdefault(row["group"], []).append(index)
        table = []
        for name, rows in sorted(members.items(), key=lambda item: -len(item[1]))[:_MOST_GROUPS]:
            values = np.array([[1.0, *self.values[row]] for row in rows])
            sums = bootstrap.group_sums(conversations([self.places[row] for row in rows]), values)
            draws, is_enough = bootstrap.resample(sums), len(sums) >= _LEAST_FOR_INTERVAL
            cells = [
                {"rate": rate, "interval": bootstrap.interval(draws[:, column] / draws[:, 0]) if is_enough else None}
                for column, rate in enumerate(values.mean(axis=0)[1:], 1)
            ]
            table.append({"name": name, "replies": len(rows), "cells": cells})
        return sorted(table, key=lambda line: -line["cells"][0]["rate"])

    def regressions(self, baseline: str, candidate: str) -> list[tuple[int, int]]:
        """Positions of the pairs of replies to one history where the candidate fell furthest."""
        usable = [(index, row) for index, row in enumerate(self.rows) if "inapplicable" not in row]
        before = {row["history"]: index for index, row in usable if row["group"] == baseline}
        pairs = [(before[r["history"]], i) for i, r in usable if r["group"] == candidate and r["history"] in before]
        drops = sorted((self.values[new][0] - self.values[old][0], old, new) for old, new in pairs)
        return [(old, new) for drop, old, new in drops[:_REGRESSIONS] if drop < 0]


def _code(script: str) -> str:
    return (ASSETS / "dialogue.js").read_text("utf-8") + script


def script_hash(script: str | None = None) -> str:
    """What a page's policy calls its script; by default, the report's."""
    code = _code(script or (ASSETS / "report.js").read_text("utf-8"))
    return base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()


def render(template: str, script: str, **context: Any) -> str:
    """Everything is escaped, and the page's policy lets only its own script run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"percent": lambda value: f"{value:.0%}", "points": lambda value: f"{100 * value:+.1f}"}
    environment.filters["task_title"] = title_of
    style = Markup((ASSETS / "page.css").read_text("utf-8"))
    page = environment.from_string(template)
    return page.render(script=Markup(_code(script)), script_hash=script_hash(script), style=style, **context)


def _page(kind: str, replies: Replies, regressions: list[tuple[int, int]] | None = None, **context: Any) -> bytes:
    data = {
        "tasks": [[title_of(task), labels[0]] for task, labels in replies.tasks.items()],
        "regressions": regressions,
    }
    text = ENCODER.encode(data | {"histories": replies.histories, "rows": replies.rows}).decode()
    context |= {"data": Markup(text.replace("<", "\\u003c")), "regressions": regressions, "total": len(replies.rows)}
    context |= {"inapplicable": sum("inapplicable" in row for row in replies.rows), "measures": (SCORE, *replies.tasks)}
    context["groups"] = len({row["group"] for row in replies.rows if "inapplicable" not in row})
    template, script = ((ASSETS / name).read_text("utf-8") for name in (f"{kind}.html", "report.js"))
    return render(template, script, **context).encode()


def grade_page(replies: Replies, skipped: int = 0) -> bytes:
    rates = replies.rates()
    return _page("grade", replies, rates=rates, skipped=skipped, signature=signature(grader=replies.grader))


def compare_page(replies: Replies, comparison: Mapping[str, Any], skipped: int = 0) -> bytes:
    regressions = replies.regressions(*(comparison[side] for side in SIDES))
    facts = {"verdict": verdict_sentence(dict(comparison)), "signature": comparison["signature"], "skipped": skipped}
    return _page("compare", replies, regressions, comparison=comparison, rates=replies.rates(), **facts)


def evaluate_page(replies: Replies, evaluation: Mapping[str, Any], skipped: int = 0) -> bytes:
    views = {task: found["lenient"] if found["plain_labels"] else found for task, found in evaluation["tasks"].items()}
    floors = {task: found["majority"]["macro_f1"] for task, found in evaluation["tasks"].items()}
    beaten = [task for task, view in views.items() if view["macro_f1_interval"][0] > floors[task]]
    facts = {"views": views, "beaten": beaten, "signature": evaluation["signature"], "skipped": skipped}
    return _page("evaluate", replies, evaluation=evaluation, **facts)
