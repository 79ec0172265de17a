"""Read a reply against the student's working, and find the spans behind its grade."""

from tutorlens.maths import arithmetic
from tutorlens.maths.text import NUMBERS, reply_tokens, term
from tutorlens.maths.working import Step, Terms, Working, read_working
from tutorlens.records import Evidence, Record

_MOST_SPANS = 5


class Reading:
    __slots__ = ("equations", "numbers", "record", "sequence", "states_answer", "step", "terms", "tokens", "working")

    def __init__(self, record: Record) -> None:
        self.record = record
        self.working: Working = read_working(record.dialogue, record.reference)
        self.tokens = reply_tokens(record.reply)
        self.sequence = list(map(term, self.tokens))
        self.terms: Terms = set(self.sequence)
        self.terms.discard(None)
        self.numbers: Terms = {value for value in self.terms if isinstance(value, float)}
        self.equations = arithmetic.equations(record.reply)
        self.step = self._step_referred_to()
        self.states_answer = self._states_answer()

    def _step_referred_to(self) -> Step | None:
        """The step that shares most with the reply. Numbers count double, its result triple; ties go to the first."""
        terms, numbers = self.terms, self.numbers
        best, most = None, 2
        for step in self.working.steps:
            shared = len(terms & step.terms)
            if shared and numbers:
                shared += len(numbers & step.terms) + (step.result in numbers)
            if shared > most:
                best, most = step, shared
        return best

    def _states_answer(self) -> bool:
        """A number that the problem itself gives counts only as the outcome of something."""
        answer = self.working.final_answer
        if not answer or not self.numbers.issuperset(answer):
            return False
        if not self.working.problem.issuperset(answer):
            return True
        pairs = zip(self.tokens, self.sequence[1:], strict=False)
        return any(value == answer[0] and before in ("=", "is", "equals", "get") for before, value in pairs)

    def evidence(self) -> list[Evidence]:
        working, found = self.working, []
        for slip in working.slips[-_MOST_SPANS:]:
            message = f"The student's left side comes to {slip.value:g}."
            found += self._in_history("student-arithmetic", slip.turn, slip.text, message)
        if self.step:
            found += self._in_history("step", self.step.turn, self.step.text, "The reply seems to be about this step.")
        if working.suspect and not working.slips:
            message = "The first step whose result is not in the reference."
            found += self._in_history("off-reference", working.suspect.turn, working.suspect.text, message)
        for wrong in [equation for equation in self.equations if not equation.correct][:_MOST_SPANS]:
            message = f"The left side comes to {wrong.value:g}."
            found.append(self._in_reply("tutor-arithmetic", wrong.start, wrong.end, message))
        if self.states_answer:
            spans = [m.span() for m in NUMBERS.finditer(self.record.reply) if term(m[0]) == working.final_answer[-1]]
            found += [self._in_reply("answer", *span, "This is the reference's final answer.") for span in spans[-1:]]
        return found

    def _in_history(self, kind: str, turn: int, text: str, message: str) -> list[Evidence]:
        start = self.record.dialogue.turns[turn - 1].text.find(text)
        return [Evidence(kind, "history", turn, start, start + len(text), text, message)] if start >= 0 else []

    def _in_reply(self, kind: str, start: int, end: int, message: str) -> Evidence:
        turn = len(self.record.dialogue.turns) + 1
        return Evidence(kind, "reply", turn, start, end, self.record.reply[start:end], message)
