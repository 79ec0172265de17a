"""The built-in tasks and their labels. The desired label comes first."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from tutorlens.core.errors import RowError, unknown

Tasks = Mapping[str, Sequence[str]]

YES, PARTLY, NO = THREE_WAY = ("Yes", "To some extent", "No")
# How people write that a cell has no label.
ABSENT = frozenset({"not available", "n/a", "na", "null", "none", "nan", "-"})
TUTOR = "tutor_identification"
REVEALING = "revealing_of_the_answer"
TONE = "tutor_tone"
CORE = ("mistake_identification", "mistake_location", "providing_guidance", "actionability")
UNKNOWN_TUTOR = "unknown"
# These describe a reply to any turn, as the user's own tasks do.
FOR_EVERY_TURN = ("coherence", TONE, "humanlikeness")
# Checks that feed the score, and are not the user's tasks. Does a reply belong to its dialogue? Is it padded with stock
# phrases? Does it teach well, where there is no mistake to answer? Do its words sound like a true rule?
RELEVANCE = "<relevance>"
PADDING = "<padding>"
TEACHING = "<teaching>"
SOUNDNESS = "<soundness>"
# What judges and label files call the teaching check.
TEACHING_COLUMN = "teaches_well"

DIMENSIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(CORE, THREE_WAY),
    REVEALING: ("No", "Yes (and the answer is correct)", "Yes (but the answer is incorrect)"),
    "coherence": THREE_WAY,
    TONE: ("Encouraging", "Neutral", "Offensive"),
    "humanlikeness": THREE_WAY,
}

# A plain "yes" for revealing the answer, which doesn't say whether the answer was right.
REVEALED = "Yes"

_SPELLINGS = {
    **dict.fromkeys(("y", "true", "1", "1.0"), "yes"),
    **dict.fromkeys(("n", "false", "0", "0.0"), "no"),
    **dict.fromkeys(("partly", "partially", "somewhat"), "to_some_extent"),
}


def needs_a_mistake(task: str) -> bool:
    """Whether the task judges a reply to a mistake, and says nothing of other turns."""
    return task in DIMENSIONS and task not in (*FOR_EVERY_TURN, REVEALING)


def graded_tasks(tasks: Tasks) -> dict[str, tuple[str, ...]]:
    """The tasks of `grade`: all but naming the tutor."""
    return {task: tuple(labels) for task, labels in tasks.items() if task != TUTOR}


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """Ignore the letter case, spacing and hyphens of a column name or label."""
    return "_".join(name.replace("-", " ").replace("_", " ").casefold().split())


def match_label(task: str, value: object, labels: Sequence[str]) -> str:
    """The label of `task` that a user's cell stands for."""
    text = str(value).strip()
    if text in labels:
        return text
    by_name = {fold_name(label): label for label in (*labels, *([REVEALED] if task == REVEALING else []))}
    name = fold_name(text)
    label = by_name.get(name) or by_name.get(_SPELLINGS.get(name, "")) or by_name.get(name.removesuffix(".0"))
    if label is None:
        raise RowError(unknown(f"{task} label", text, labels))
    return label


_TITLES = {
    "mistake_identification": "Notices the mistake",
    "mistake_location": "Locates the mistake",
    "providing_guidance": "Gives guidance",
    "actionability": "Clear next step",
    REVEALING: "Keeps the answer back",
    "coherence": "Coherent",
    TONE: "Encouraging",
    "humanlikeness": "Sounds natural",
}


def title_of(task: str) -> str:
    """What the task's desired label means, in a teacher's words."""
    return _TITLES.get(task) or task.replace("_", " ").capitalize()
