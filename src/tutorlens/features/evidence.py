"""The spans behind a grade, so that a person can check it."""

from collections.abc import Sequence
from functools import lru_cache

from tutorlens.core.records import Dialogue, Evidence, Record
from tutorlens.features.analysis import Analysis
from tutorlens.features.findings import Findings
from tutorlens.features.steps import Steps
from tutorlens.features.terms import NONE
from tutorlens.maths.attempts import read_attempt
from tutorlens.maths.turns import TurnAnalysis, place_in
from tutorlens.maths.working import Working

_MOST_SLIPS = 5


def _in_history(dialogue: Dialogue, kind: str, turn: int, start: int, end: int, message: str) -> Evidence:
    """`start` and `end` are places in the turn as it was read, which may lack its middle."""
    text = dialogue.turns[turn - 1].text
    start, end = place_in(text, start), place_in(text, end)
    return Evidence(kind, "history", turn, start, end, text[start:end], message)


def in_reply(record: Record, kind: str, start: int, end: int, message: str) -> Evidence:
    return Evidence(kind, "reply", len(record.dialogue.turns) + 1, start, end, record.reply[start:end], message)


def _about_step(dialogue: Dialogue, kind: str, steps: Steps, step: int, message: str) -> Evidence:
    start = steps.offset(step)
    return _in_history(dialogue, kind, steps.turn(step), start, start + len(steps.text(step)), message)


@lru_cache(maxsize=1024)
def _slips_in(turn: TurnAnalysis) -> list[tuple[int, int, str]]:
    found = []
    for sentence, link in read_attempt(turn.text, False).slips:
        value = link.left.expression.at()
        if value is not None:
            message = f"The student's left side comes to {value:.10g}."
            found.append((sentence.start + link.left.start, sentence.start + link.right.end, message))
    return found


def _student_slips(working: Working, dialogue: Dialogue) -> list[Evidence]:
    """The parser reads the turns in which the quick screen saw a slip."""
    numbered = zip(working.turn_numbers, working.turns, strict=True)
    found = [(number, *slip) for number, turn in numbered if turn.slips for slip in _slips_in(turn)]
    return [_in_history(dialogue, "student-arithmetic", *slip) for slip in found[-_MOST_SLIPS:]]


def _about_student(analysis: Analysis, number: int, dialogue: Dialogue) -> list[Evidence]:
    working = analysis.workings[number]
    suspect = analysis.steps.suspect[number]
    if working.slips:
        return _student_slips(working, dialogue)
    if suspect == NONE:
        return []
    message = "The first step whose result is not in the reference."
    return [_about_step(dialogue, "off-reference", analysis.steps, suspect, message)]


def _about_reply(record: Record, findings: Findings) -> list[Evidence]:
    claims = [claim for claim in findings.false_claims if claim.is_arithmetic]
    found = [in_reply(record, "tutor-arithmetic", claim.start, claim.end, claim.message) for claim in claims]
    answer = findings.answer
    if answer and answer.is_right:
        found.append(in_reply(record, "answer", answer.start, answer.end, "This is the reference's final answer."))
    return found


def evidence(records: Sequence[Record], findings: Sequence[Findings], analysis: Analysis) -> list[list[Evidence]]:
    """Each reply's evidence, apart from its incidents."""
    about_student: dict[int, list[Evidence]] = {}
    about_step: dict[int, Evidence] = {}
    found = []
    for record, own, number, step in zip(
        records, findings, analysis.dialogue_of.tolist(), analysis.step.tolist(), strict=True
    ):
        if number not in about_student:
            about_student[number] = _about_student(analysis, number, record.dialogue)
        spans = about_student[number].copy()
        if step != NONE:
            if step not in about_step:
                message = "The reply seems to be about this step."
                about_step[step] = _about_step(record.dialogue, "step", analysis.steps, step, message)
            spans.append(about_step[step])
        if own.false_claims or own.answer:
            spans += _about_reply(record, own)
        found.append(spans)
    return found
