"""What each figure means, in a teacher's words."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from tutorlens.core.questions import BUILT_IN, Task
from tutorlens.core.tasks import DIMENSIONS, PARTLY, REVEALING, TONE, TUTOR, Tasks, needs_a_mistake, title_of
from tutorlens.rules import RULES
from tutorlens.stats.measures import SCORE

INCIDENTS = {name: rule.title for name, rule in RULES.items() if rule.kind == "incident"}
_SCORE = (
    "How well a reply teaches, from 0 to 100%. It blends the dimensions, and falls sharply for an incident or for "
    "giving the answer away."
)
# A page names these two by what is desired, so they are asked and answered that way round.
_WORDS = {REVEALING: ("yes", "probably not", "probably not"), TONE: ("yes", "no, neutral", "no, offensive")}
_QUESTIONS = {REVEALING: "Does it leave the final answer to the student?", TONE: "Does it praise or reassure?"}


def _task(name: str, labels: Sequence[str], questions: Mapping[str, Task]) -> Task:
    task = questions.get(name) or BUILT_IN.get(name) or Task(list(labels))
    return replace(task, question=_QUESTIONS.get(name, task.question))


def of_measure(measure: str, labels: Sequence[str], questions: Mapping[str, Task], is_scale: bool = False) -> str:
    if measure == SCORE:
        return _SCORE
    task = _task(measure, labels, questions)
    if is_scale:
        return f"{task.question} The mean mark, where 100% is the top of the scale.".strip()
    counts = task.meanings.get(labels[0]) or f"it gets the label “{labels[0]}”."
    scope = " Only replies to a mistake are counted." if needs_a_mistake(measure) else ""
    return f"{task.question} A reply counts if {counts[0].lower()}{counts[1:]}{scope}".strip()


def of_question(task: str, questions: Mapping[str, Task]) -> str:
    return "Which tutor wrote the reply?" if task == TUTOR else _task(task, (), questions).question


def _label(task: str, position: int, label: str, count: int) -> dict[str, str]:
    word = _WORDS[task][position] if task in _WORDS else label.lower() if task in DIMENSIONS else label
    is_poor = position == count - 1 or (task == REVEALING and position > 0)
    mood = "bad" if is_poor else "good" if position == 0 else "partly" if label == PARTLY else ""
    return {"word": word, "mood": mood}


def for_script(tasks: Tasks, questions: Mapping[str, Task]) -> dict[str, Any]:
    """The words for a single reply's grades."""
    described = []
    for name, labels in tasks.items():
        task = _task(name, labels, questions)
        scale = task.scale() or [-position for position in range(len(labels))]
        best_first = sorted(labels, key=lambda label: -scale[list(labels).index(label)])
        described.append(
            {
                "name": name,
                "title": title_of(name),
                "question": task.question,
                "needsMistake": needs_a_mistake(name),
                "labels": {
                    label: _label(name, position, label, len(labels)) for position, label in enumerate(best_first)
                },
            }
        )
    return {"tasks": described, "incidents": INCIDENTS}
