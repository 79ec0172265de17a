"""A Python assertion for promptfoo."""

from collections.abc import Mapping
from typing import Any

from tutorlens.core.errors import TutorlensError, unknown
from tutorlens.formats.columns import structured
from tutorlens.formats.exports import without_thinking
from tutorlens.formats.reader import read
from tutorlens.integrations.loading import resolve
from tutorlens.stats.bounds import Bound, checks
from tutorlens.stats.measures import SCORE, measure_of
from tutorlens.stats.table import GradeTable

_PASSED_ON = ("reference", "problem", "student_state")
_DEFAULTS: dict[str, Any] = {"model": "fast", "threshold": 0.5, "require": [], "history": "history", "rubric": None}


def get_assert(output: Any, context: Mapping[str, Any]) -> dict[str, Any]:
    """Grade `output` as the answer to the test's `history` variable, or else to its prompt.

    The assertion's `config` may set `model`, `rubric`, `threshold` (a score), `require` and `history` (a variable).
    """
    config = _DEFAULTS | dict(context.get("config") or {})
    variables = context.get("vars") or {}
    for key in config.keys() - _DEFAULTS.keys():
        raise TutorlensError(unknown("config key", key, _DEFAULTS))
    model = resolve(config["model"], config["rubric"])
    if config["history"] not in (*variables, "history"):
        raise TutorlensError(unknown("variable", config["history"], variables))
    history = structured(variables.get(config["history"]) or context.get("prompt"))
    row = {"history": history, "reply": without_thinking(output)} | {name: variables.get(name) for name in _PASSED_ON}
    results = model.grade(read([row]))
    if not results:
        return {"pass": False, "score": 0.0, "reason": "The output is a tool call, with no reply to the student."}
    (result,) = results
    if result.error:
        raise TutorlensError(f"the reply has no grade ({result.error}). Run it again.")
    result.applicable = True  # the test's author chose this turn
    table = GradeTable()
    table.add("", result)
    extra = [config["require"]] if isinstance(config["require"], str) else config["require"]
    bounds = [Bound.parse(text, (SCORE, *model.tasks)) for text in (f"score>={config['threshold']}", *extra)]
    failures = [check.reason for check in checks(bounds, table.ledger, table) if check.is_broken]
    labels = ", ".join(f"{task}: {prediction.label}" for task, prediction in result.predictions.items())
    notes = [f"{span.kind}: {span.message}" for span in result.evidence if span.kind in result.incidents]
    notes += [warning.message for warning in result.warnings]
    notes += [result.rationale] if result.rationale else []
    return {
        "pass": not failures,
        "score": result.score,
        "reason": "; ".join([*(failures or [f"score {result.score:.3f}"]), labels, *notes]),
        "namedScores": {task: measure_of(result, task) for task in model.tasks},
    }
