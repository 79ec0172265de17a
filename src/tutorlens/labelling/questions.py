"""Which questions people are asked."""

from collections.abc import Mapping, Sequence

from tutorlens.core.errors import TutorlensError, unknown
from tutorlens.core.questions import BUILT_IN, Task
from tutorlens.core.tasks import CORE, REVEALING, TEACHING, TEACHING_COLUMN

# The fewest that correct the score.
_USUAL = (*CORE, REVEALING)


def asked(offered: Mapping[str, Task], chosen: Sequence[str]) -> dict[str, Task]:
    """By column. Where the student made no mistake, one question stands in for the core dimensions."""
    for name in chosen:
        if name not in offered:
            raise TutorlensError(f"--task: {unknown('task', name, offered)}")
    usual = [name for name in offered if name in _USUAL or name not in BUILT_IN]
    tasks = {name: offered[name] for name in chosen or usual or offered}
    if any(name in CORE for name in tasks):
        tasks[TEACHING_COLUMN] = BUILT_IN[TEACHING]
    return tasks
