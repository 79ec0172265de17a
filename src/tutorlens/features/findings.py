"""What the exact checks find in a reply and its dialogue."""

from typing import NamedTuple

from tutorlens.core.records import Record, StudentState
from tutorlens.maths.attempts import read_attempt
from tutorlens.maths.claims import FalseClaim, false_claims
from tutorlens.maths.mistakes import standing
from tutorlens.maths.reveals import StatedAnswer, stated_answer
from tutorlens.maths.sentences import Sentence, sentences
from tutorlens.maths.working import Working


class Findings(NamedTuple):
    sentences: list[Sentence]
    state: StudentState
    has_solved: bool
    has_open_mistake: bool
    # Whether the student's last turn is only a greeting, thanks or "ok".
    is_courtesy: bool
    false_claims: list[FalseClaim]
    # None also where the student has already reached it, since repeating it gives nothing away.
    answer: StatedAnswer | None


def find(record: Record, working: Working) -> Findings:
    state, has_solved, has_open_mistake = standing(working)
    if record.student_state not in (None, state):
        state = record.student_state or state
        has_solved = False
        has_open_mistake = state in ("wrong", "unknown")
    if record.applicable is not None:
        has_open_mistake = record.applicable
        if record.applicable and not record.student_state and state == "no attempt":
            state = "unknown"
    is_courtesy = state == "no attempt" and read_attempt(working.turns[-1].text, False).is_courtesy
    parts = sentences(record.reply)
    answer = None if has_solved else stated_answer(parts, working)
    return Findings(parts, state, has_solved, has_open_mistake, is_courtesy, false_claims(parts, working), answer)
