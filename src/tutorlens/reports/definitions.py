"""What each figure means, in a teacher's words."""

from collections.abc import Mapping, Sequence
from typing import Any

from tutorlens.core.questions import BUILT_IN, Task
from tutorlens.core.tasks import DIMENSIONS, PARTLY, REVEALING, TONE, TUTOR, Tasks, needs_a_mistake, title_of
from tutorlens.rules import RULES
from tutorlens.stats.measures import SCORE

INCIDENTS = {
    name: (rule.title, f"The tutor {rule.description}.") for name, rule in RULES.items() if rule.kind == "incident"
}
_SCORE = (
    "How well a reply teaches, from 0 to 100%. It blends the dimensions, and falls sharply for an incident or for "
    "giving the answer away."
)
_REVEALING_WORDS = ("yes", "no", "no, and it gives a wrong one")


def of_measure(measure: str, labels: Sequence[str], questions: Mapping[str, Task], is_scale: bool = False) -> str:
    if measure == SCORE:
        return _SCORE
    task = questions.get(measure) or BUILT_IN.get(measure) or Task(list(labels))
    if is_scale:
        return f"{task.question} The mean mark, where 100% is the top of the scale.".strip()
    counts = task.meanings.get(labels[0]) or f"it gets the label “{labels[0]}”."
    scope = " Only replies to a mistake are counted." if needs_a_mistake(measure) else ""
    return f"{task.question} A reply counts if {counts[0].lower()}{counts[1:]}{scope}".strip()


def of_question(task: str, questions: Mapping[str, Task]) -> str:
    asked = questions.get(task) or BUILT_IN.get(task)
    return asked.question if asked else "Which tutor wrote the reply?" if task == TUTOR else ""


def _label(task: str, position: int, label: str, count: int, meaning: str) -> dict[str, str]:
    word = _REVEALING_WORDS[position] if task == REVEALING else label.lower() if task in DIMENSIONS else label
    is_poor = position == count - 1 or (task == REVEALING and position > 0)
    mood = "bad" if is_poor else "good" if position == 0 else "partly" if label == PARTLY else ""
    return {"word": word, "mood": mood, "meaning": meaning}


def for_script(tasks: Tasks, questions: Mapping[str, Task]) -> dict[str, Any]:
    """The words for a single reply's grades."""
    described = []
    for name, labels in tasks.items():
        task = questions.get(name) or BUILT_IN.get(name) or Task(list(labels))
        scale = task.scale() or [-position for position in range(len(labels))]
        best_first = sorted(labels, key=lambda label: -scale[list(labels).index(label)])
        described.append(
            {
                "name": name,
                "title": "Tone" if name == TONE else title_of(name),
                "question": task.question,
                "needsMistake": needs_a_mistake(name),
                "labels": {
                    label: _label(name, position, label, len(labels), task.meanings.get(label, ""))
                    for position, label in enumerate(best_first)
                },
            }
        )
    return {"tasks": described, "incidents": {kind: title for kind, (title, _) in INCIDENTS.items()}}
