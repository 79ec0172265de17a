"""The spans behind a grade, so that a person can check it."""

from collections.abc import Sequence

from tutorlens.core.records import Dialogue, Evidence, Record
from tutorlens.features.analysis import Analysis
from tutorlens.features.steps import Steps
from tutorlens.features.terms import NONE
from tutorlens.reading.facts import TutorTurn

_MOST_SLIPS = 5


def _in_history(dialogue: Dialogue, kind: str, turn: int, start: int, end: int, message: str) -> Evidence:
    return Evidence(kind, "history", turn, start, end, dialogue.turns[turn - 1].text[start:end], message)


def in_reply(record: Record, kind: str, start: int, end: int, message: str) -> Evidence:
    return Evidence(kind, "reply", record.turn, start, end, record.reply[start:end], message)


def _about_step(dialogue: Dialogue, kind: str, steps: Steps, step: int, message: str) -> Evidence:
    sentence = steps.sentence(step)
    return _in_history(dialogue, kind, steps.turn(step), sentence.start, sentence.end, message)


def _about_student(analysis: Analysis, number: int, dialogue: Dialogue) -> list[Evidence]:
    found = []
    for turn, slip in analysis.histories[number].slips[-_MOST_SLIPS:]:
        message = f"The student's left side comes to {slip.value:.10g}."
        found.append(_in_history(dialogue, "student-arithmetic", turn.number, slip.start, slip.end, message))
    suspect = analysis.steps.suspect[number]
    if found or suspect == NONE:
        return found
    message = "The first step whose result is not in the reference."
    return [_about_step(dialogue, "off-reference", analysis.steps, suspect, message)]


def _about_reply(record: Record, tutor: TutorTurn) -> list[Evidence]:
    claims = [claim for claim in tutor.false_claims if claim.is_arithmetic]
    found = [in_reply(record, "tutor-arithmetic", *claim.words[:2], claim.fault) for claim in claims]
    if tutor.answer and tutor.tells_right_answer:
        found.append(in_reply(record, "answer", *tutor.answer.words[:2], "This is the problem's final answer."))
    return found


def evidence(records: Sequence[Record], tutors: Sequence[TutorTurn], analysis: Analysis) -> list[list[Evidence]]:
    """Each reply's evidence, apart from its incidents."""
    about_student: dict[int, list[Evidence]] = {}
    about_step: dict[int, Evidence] = {}
    found = []
    for record, tutor, number, step in zip(
        records, tutors, analysis.dialogue_of.tolist(), analysis.step.tolist(), strict=True
    ):
        if number not in about_student:
            about_student[number] = _about_student(analysis, number, record.dialogue)
        spans = about_student[number].copy()
        if step != NONE:
            if step not in about_step:
                message = "The reply seems to be about this step."
                about_step[step] = _about_step(record.dialogue, "step", analysis.steps, step, message)
            spans.append(about_step[step])
        if tutor.claims or tutor.answer:
            spans += _about_reply(record, tutor)
        found.append(spans)
    return found
