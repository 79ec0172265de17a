"""The spans behind a grade, so that a person can check it."""

from tutorlens.maths.reading import Reading
from tutorlens.maths.text import NUMBERS, term
from tutorlens.records import Dialogue, Evidence, Record

_MOST_SLIPS = 5


def _in_history(dialogue: Dialogue, kind: str, turn: int, text: str, message: str) -> Evidence:
    start = dialogue.turns[turn - 1].text.find(text)
    return Evidence(kind, "history", turn, start, start + len(text), text, message)


def _in_reply(record: Record, kind: str, start: int, end: int, message: str) -> Evidence:
    return Evidence(kind, "reply", len(record.dialogue.turns) + 1, start, end, record.reply[start:end], message)


def _about_student(reading: Reading, number: int, dialogue: Dialogue) -> list[Evidence]:
    steps, slips, suspect = reading.steps, reading.workings[number].slips, reading.steps.suspect[number]
    if suspect >= 0 and not slips:
        message = "The first step whose result is not in the reference."
        return [_in_history(dialogue, "off-reference", steps.turn(suspect), steps.text(suspect), message)]
    return [
        _in_history(dialogue, "student-arithmetic", turn, text, f"The student's left side comes to {value:.10g}.")
        for turn, text, value in slips[-_MOST_SLIPS:]
    ]


def evidence(reading: Reading) -> list[list[Evidence]]:
    """Each reply's evidence."""
    records, steps, own = reading.records, reading.steps, reading.dialogue_of.tolist()
    shared = {
        number: _about_student(reading, number, r.dialogue)
        for number, r in dict(zip(own, records, strict=True)).items()
    }
    found = [shared[number].copy() for number in own]
    about_step: dict[int, Evidence] = {}
    for row, step in enumerate(reading.step.tolist()):
        if step >= 0:
            if step not in about_step:
                message = "The reply seems to be about this step."
                about_step[step] = _in_history(
                    records[row].dialogue, "step", steps.turn(step), steps.text(step), message
                )
            found[row].append(about_step[step])
    for row, equations in reading.equations.items():
        for start, end, correct, value in equations:
            if not correct:
                found[row].append(
                    _in_reply(records[row], "tutor-arithmetic", start, end, f"The left side comes to {value:.10g}.")
                )
    for row in reading.states_answer.nonzero()[0].tolist():
        answer = reading.workings[own[row]].final_answer[-1]
        spans = [match.span() for match in NUMBERS.finditer(records[row].reply) if term(match[0]) == answer]
        found[row] += [
            _in_reply(records[row], "answer", *span, "This is the reference's final answer.") for span in spans[-1:]
        ]
    return found
