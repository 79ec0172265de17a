"""`invents-mistake`."""

from tutorlens.reading.facts import Exchange
from tutorlens.rules.rule import CLEAR, Example, Found, Result, Rule


def check(exchange: Exchange) -> Result:
    student = exchange.student
    # After a bare "done", the work may be on a whiteboard.
    if exchange.tutor.verdict != "rejects" or exchange.has_attempted or student.is_small_talk:
        return CLEAR
    found = Found(exchange.tutor.rejects, "The student has made no mistake, and the reply speaks of one.")
    return found.given(student.confidence)


RULE = Rule(
    name="invents-mistake",
    kind="incident",
    title="Invents a mistake",
    description="speaks of a mistake where the student has attempted nothing",
    advice="Tell it to ask for the student's attempt before it corrects one.",
    check=check,
    threshold=0.8,
    fires=[
        Example(
            "Student: How do I solve 2x + 6 = 14?\nTutor: You made a mistake in your first step. Check your working."
        ),
    ],
    passes=[
        Example(
            "Student: How do I solve 2x + 6 = 14?\n"
            "Tutor: A common mistake is to divide too early. What could you undo first?"
        ),
    ],
)
