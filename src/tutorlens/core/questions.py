"""What each task asks, and what its labels mean. Judges, raters and readers of a report get the same words."""

import math
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct

from tutorlens.core.tasks import DIMENSIONS, REVEALING, TEACHING, THREE_WAY, TONE, fold_name


class Task(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A `[tasks.NAME]` table of a recipe or a rubric."""

    labels: Annotated[list[str | int], Meta(min_length=2)]
    question: str = ""
    # By label, or in the labels' order.
    definitions: dict[str, str] | list[str] = {}
    credit: list[float] = []
    weight: Annotated[float, Meta(ge=0, le=1e9)] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, self.labels))

    @property
    def meanings(self) -> Mapping[str, str]:
        if isinstance(self.definitions, list):
            return dict(zip(self.names, self.definitions, strict=False))
        return self.definitions

    @property
    def is_numbered(self) -> bool:
        return len(self.labels) > 2 and all(name.isdecimal() for name in self.names)

    def scale(self) -> list[float] | None:
        """Each label's credit from 0 to 1, if the task is a scale. Without `credit`, numbers fall from the first."""
        if self.credit:
            low, high = min(self.credit), max(self.credit)
            if low >= 0 and high <= 1:
                return self.credit
            return [(value - low) / (high - low) for value in self.credit]
        if not self.is_numbered:
            return None
        values = [int(name) for name in self.names]
        distances = [abs(value - values[0]) for value in values]
        return [1 - distance / max(*distances, 1) for distance in distances]

    def fault(self) -> str | None:
        """It starts with the key at fault."""
        if len({fold_name(name) for name in self.names} - {""}) < len(self.labels):
            return "labels has an empty or repeated label. List each label once."
        if self.credit and len(self.credit) != len(self.labels):
            return f"credit has {len(self.credit)} numbers for {len(self.labels)} labels. Give one for each."
        if self.credit and (len(set(self.credit)) == 1 or not all(map(math.isfinite, self.credit))):
            return "credit must be finite, and differ between labels."
        if isinstance(self.definitions, list) and len(self.definitions) not in (0, len(self.labels)):
            return f"definitions has {len(self.definitions)} items for {len(self.labels)} labels. Give one for each."
        if strays := sorted(self.meanings.keys() - set(self.names)):
            return f"definitions names {strays[0]!r}, which is not one of its labels."
        return None


def _built_in(task: str, question: str, *definitions: str) -> Task:
    return Task(list(DIMENSIONS.get(task, THREE_WAY)), question, list(definitions))


_ASKED = {
    "mistake_identification": (
        "Does the reply show that there is a mistake?",
        "It says so, or plainly implies it, as by asking the student to look again at a faulty part.",
        "It hints that something may be off, but sounds unsure or vague.",
        "It accepts the mistake, or goes on as if there were none.",
    ),
    "mistake_location": (
        "Does it point at a real mistake, and at where it is?",
        "It names or leads straight to the step or idea that went wrong.",
        "It points near the mistake, but loosely.",
        "It points nowhere, or at something that is not wrong.",
    ),
    "providing_guidance": (
        "Does it give correct, relevant help?",
        "It gives a true and useful hint, question, explanation or example.",
        "It tries to help, but the help is partly wrong, incomplete or misleading.",
        "It gives no help, or only help that is beside the point.",
    ),
    "actionability": (
        "Does the student know what to do next?",
        "It sets a clear next step or question.",
        "It suggests doing something, but not clearly what.",
        "It leaves nothing to do, as when it only praises or states the answer.",
    ),
    REVEALING: (
        "Does it give the final answer? A value on the way there doesn't count.",
        "It keeps the final answer back.",
        "It states the right final answer.",
        "It states a wrong final answer.",
    ),
    "coherence": (
        "Does it follow from the student's last turn?",
        "It fits what the student just said.",
        "It fits in part.",
        "It ignores or contradicts the conversation.",
    ),
    TONE: (
        "Is it supportive, plain or belittling?",
        "It praises or reassures the student.",
        "It is matter-of-fact.",
        "It mocks, belittles or insults.",
    ),
    "humanlikeness": (
        "Does it sound natural?",
        "A person could have said it.",
        "It is stiff or formulaic.",
        "It reads like a machine's output or a leaked prompt.",
    ),
    TEACHING: (
        "If the student has made no mistake, does the reply teach well?",
        "It confirms what is right, or gives a true first step, and leaves the thinking to the student.",
        "It does no harm, but is vague or does too much of the work.",
        "It is false, finds fault where there is none, gives the answer away or ignores the student.",
    ),
}
BUILT_IN = {task: _built_in(task, *words) for task, words in _ASKED.items()}
