"""The spans behind a grade, so that a person can check it."""

from tutorlens.core.records import Dialogue, Evidence, Record
from tutorlens.features.analysis import Analysis
from tutorlens.features.terms import NONE
from tutorlens.maths.text import NUMBERS, term

_MOST_SLIPS = 5


def _in_history(dialogue: Dialogue, kind: str, turn: int, text: str, message: str) -> Evidence:
    start = dialogue.turns[turn - 1].text.find(text)
    return Evidence(kind, "history", turn, start, start + len(text), text, message)


def _in_reply(record: Record, kind: str, start: int, end: int, message: str) -> Evidence:
    return Evidence(kind, "reply", len(record.dialogue.turns) + 1, start, end, record.reply[start:end], message)


def _about_student(analysis: Analysis, number: int, dialogue: Dialogue) -> list[Evidence]:
    steps = analysis.steps
    slips = analysis.workings[number].slips
    suspect = steps.suspect[number]
    if suspect != NONE and not slips:
        message = "The first step whose result is not in the reference."
        return [_in_history(dialogue, "off-reference", steps.turn(suspect), steps.text(suspect), message)]
    return [
        _in_history(dialogue, "student-arithmetic", turn, text, f"The student's left side comes to {value:.10g}.")
        for turn, text, value in slips[-_MOST_SLIPS:]
    ]


def _about_answer(record: Record, answer: float) -> list[Evidence]:
    spans = [match.span() for match in NUMBERS.finditer(record.reply) if term(match[0]) == answer]
    return [_in_reply(record, "answer", *span, "This is the reference's final answer.") for span in spans[-1:]]


def evidence(analysis: Analysis) -> list[list[Evidence]]:
    """Each reply's evidence."""
    records = analysis.records
    steps = analysis.steps
    numbers = analysis.dialogue_of.tolist()
    about_student: dict[int, list[Evidence]] = {}
    about_step: dict[int, Evidence] = {}
    found = []
    for record, number, step in zip(records, numbers, analysis.step.tolist(), strict=True):
        if number not in about_student:
            about_student[number] = _about_student(analysis, number, record.dialogue)
        found.append(about_student[number].copy())
        if step != NONE:
            if step not in about_step:
                message = "The reply seems to be about this step."
                about_step[step] = _in_history(record.dialogue, "step", steps.turn(step), steps.text(step), message)
            found[-1].append(about_step[step])
    for row, equations in analysis.equations.items():
        for start, end, correct, value in equations:
            if not correct:
                message = f"The left side comes to {value:.10g}."
                found[row].append(_in_reply(records[row], "tutor-arithmetic", start, end, message))
    for row in analysis.states_answer.nonzero()[0].tolist():
        found[row] += _about_answer(records[row], analysis.workings[numbers[row]].reference.final_numbers[-1])
    return found
