"""Which of a log's tool steps were never followed by a reply."""

from collections import Counter, OrderedDict

TOOL_STEP = "a tool step with no reply"
# A reply may stand this many rows before its tool step, as in a log with the newest first.
_REACH = 10_000

# A tutor, and the hash of what the student had seen.
_Turn = tuple[str | None, str]


class ToolSteps:
    def __init__(self) -> None:
        self._waiting: set[_Turn] = set()
        self._answered: OrderedDict[_Turn, None] = OrderedDict()

    def add_step(self, tutor: str | None, history: str) -> None:
        if (tutor, history) not in self._answered:
            self._waiting.add((tutor, history))

    def add_reply(self, tutor: str | None, history: str) -> None:
        self._waiting.discard((tutor, history))
        self._answered[tutor, history] = None
        if len(self._answered) > _REACH:
            self._answered.popitem(last=False)

    def unanswered(self) -> Counter[str | None]:
        return Counter(tutor for tutor, _ in self._waiting)
