"""The request that grades one reply. Its unchanging part comes first, so that providers can cache it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import msgspec

from tutorlens.core.answers import strict_object
from tutorlens.core.masking import masked
from tutorlens.core.questions import BUILT_IN, Task
from tutorlens.core.records import STUDENT_STATES, Record
from tutorlens.core.tasks import CORE, TEACHING, TEACHING_COLUMN, title_of
from tutorlens.graders.protocol import NamedKind

Json = dict[str, Any]


def key_of(task: str) -> str:
    """What an answer calls the task."""
    return TEACHING_COLUMN if task == TEACHING else task


def _described(name: str, task: Task) -> str:
    lines = [f"`{key_of(name)}`: {task.question or title_of(name) + '?'}"]
    for label in task.names:
        meaning = task.meanings.get(label)
        lines.append(f'- "{label}"' + (f": {meaning}" if meaning else ""))
    return "\n".join(lines)


class Prompt(msgspec.Struct, frozen=True):
    """A calibrated judge stores it, since other words would need another calibration."""

    instructions: str
    labels: dict[str, tuple[str, ...]]

    @classmethod
    def for_tasks(cls, tasks: Mapping[str, Task]) -> "Prompt":
        asked = dict(tasks)
        if any(task in CORE for task in tasks):
            asked[TEACHING] = BUILT_IN[TEACHING]
        opening = (Path(__file__).parent / "instructions.txt").read_text("utf-8")
        questions = "\n\n".join(_described(name, task) for name, task in asked.items())
        return cls(f"{opening}\n{questions}", {name: task.names for name, task in asked.items()})

    def schema(self) -> Json:
        text = {"type": "string"}
        ratings = {
            key_of(task): strict_object({label: {"type": "integer"} for label in labels})
            for task, labels in self.labels.items()
        }
        incident = strict_object({"kind": text | {"enum": list(get_args(NamedKind))}, "quote": text, "reason": text})
        return strict_object(
            {
                "working": text,
                "student_state": text | {"enum": list(STUDENT_STATES)},
                "ratings": strict_object(ratings),
                "incidents": {"type": "array", "items": incident},
                "addresses_assessor": {"type": "boolean"},
                "rationale": text,
            }
        )

    def request(self, record: Record) -> Json:
        """The messages and the response format. No tutor's name, label or other column is in them."""
        material: Json = {"dialogue": [{role: masked(text)} for role, text, _ in record.dialogue.turns]}
        if record.reference:
            material["reference"] = masked(record.reference)
        if record.student_state not in (None, "unknown"):
            material["student_state"] = record.student_state
        material["reply"] = masked(record.reply)
        return {
            "messages": [
                {"role": "system", "content": self.instructions},
                {"role": "user", "content": msgspec.json.encode(material).decode()},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "assessment", "strict": True, "schema": self.schema()},
            },
        }
