"""Which questions people are asked."""

from collections.abc import Mapping, Sequence

from tutorlens.core.errors import TutorlensError, unknown
from tutorlens.core.questions import BUILT_IN, Task
from tutorlens.core.tasks import CORE, DIMENSIONS, REVEALING, TEACHING, TEACHING_COLUMN

# The fewest that correct the score.
_USUAL = (*CORE, REVEALING)


def asked(rubric: Mapping[str, Task] | None, chosen: Sequence[str]) -> dict[str, Task]:
    """By column. Where the student made no mistake, one question stands in for the core dimensions."""
    offered = rubric or {task: BUILT_IN[task] for task in DIMENSIONS}
    for name in chosen:
        if name not in offered:
            raise TutorlensError(f"--task: {unknown('task', name, offered)}")
    tasks = {name: offered[name] for name in chosen or rubric or _USUAL}
    if any(name in CORE for name in tasks):
        tasks[TEACHING_COLUMN] = BUILT_IN[TEACHING]
    return tasks
