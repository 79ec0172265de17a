"""Write the lessons of `check-judge` from the held-out briefs: python -m tools.known_lessons"""

import json

from tools import labelled
from tutorlens.auditing.trial import KNOWN_LESSONS

_FROM_EACH_BRIEF = 20


def text() -> str:
    rows = [
        {
            "id": lesson.name,
            "faults": [[number, rule] for number, turn in enumerate(lesson.turns, 1) for rule in sorted(turn.faults)],
            "messages": [{"role": turn.role, "content": turn.text} for turn in lesson.turns],
        }
        for lessons in labelled.briefs("test").values()
        for lesson in lessons[:_FROM_EACH_BRIEF]
    ]
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


if __name__ == "__main__":
    KNOWN_LESSONS.write_text(text(), "utf-8")
