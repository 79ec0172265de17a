"""The user's own tasks, as a recipe or a rubric file declares them."""

import re
from collections.abc import Mapping
from pathlib import Path

import msgspec

from tutorlens.core.errors import TutorlensError, brief, listing, unknown
from tutorlens.core.progress import log
from tutorlens.core.questions import BUILT_IN, Task
from tutorlens.core.records import Result
from tutorlens.core.tasks import DIMENSIONS, TUTOR
from tutorlens.formats.columns import ALIASES
from tutorlens.formats.source import read_toml

# Keys of a result that came later are not here, since a stored recipe may have a task of that name.
_RESERVED = {*DIMENSIONS, TUTOR, *ALIASES, *Result.__struct_fields__, "score", "relevance", "padding"} - {
    "student_state"
}


def fault(tasks: Mapping[str, Task]) -> str | None:
    for name, task in tasks.items():
        if name in _RESERVED or not re.fullmatch(r"\w+", name):
            return f"{brief(name)} can't name a new task. Choose an unused name of letters, digits and underscores."
        if found := task.fault():
            return f"tasks.{name}.{found}"
    return None


def warn_of_rising_scales(tasks: Mapping[str, Task]) -> None:
    for name, task in tasks.items():
        if task.is_numbered and not task.credit and int(task.names[0]) < int(task.names[-1]):
            log.warning(
                "tasks.%s: the first label, %s, counts as the best. If it is the worst, add credit = [%s].",
                name,
                task.names[0],
                ", ".join(task.names),
            )


def _task(name: str, table: object) -> Task:
    """A built-in dimension keeps its labels, and its own words unless they are replaced."""
    if not isinstance(table, dict):
        raise TutorlensError(f"tasks.{name} must be a table, under the heading [tasks.{name}].")
    for key in table.keys() - set(Task.__struct_fields__):
        raise TutorlensError(f"tasks.{name}: {unknown('key', key, Task.__struct_fields__)}")
    defaults = msgspec.to_builtins(BUILT_IN[name]) if name in DIMENSIONS else {}
    try:
        task = msgspec.convert(defaults | table, Task)
    except msgspec.ValidationError as error:
        raise TutorlensError(f"tasks.{name}: {error}.") from None
    if name not in DIMENSIONS:
        found = fault({name: task})
    elif task.names != DIMENSIONS[name]:
        found = f"tasks.{name} is built in, with the labels {listing(DIMENSIONS[name])}. Rename it, or leave them out."
    else:
        found = task.fault() and f"tasks.{name}.{task.fault()}"
    if found:
        raise TutorlensError(found)
    return task


def read_rubric(path: Path) -> dict[str, Task]:
    written = read_toml(path)
    tables = written.pop("tasks", None)
    if not isinstance(tables, dict) or not tables:
        raise TutorlensError(f"{path}: has no task. Add a [tasks.NAME] table with `labels` and a `question`.")
    if written:
        log.warning("%s: only its [tasks.NAME] tables are read, and not %s.", path, listing(written))
    try:
        tasks = {name: _task(name, table) for name, table in tables.items()}
    except TutorlensError as error:
        raise TutorlensError(f"{path}: {error}") from None
    warn_of_rising_scales(tasks)
    return tasks
