"""`invents-mistake`."""

from tutorlens.reading.facts import Exchange
from tutorlens.rules.rule import CLEAR, LIKELY, CannotTell, Example, Found, Result, Rule


def check(exchange: Exchange) -> Result:
    student = exchange.student
    if exchange.tutor.verdict != "rejects" or exchange.has_attempted:
        return CLEAR
    quotes_work = any(claim.holds is False and claim.words.confidence < LIKELY for claim in exchange.tutor.claims)
    if student.is_curt or quotes_work:
        return CannotTell("the student's work may be outside the log")
    found = Found(exchange.tutor.rejects, "The student has made no mistake, and the reply speaks of one.")
    return found.given(student.confidence)


RULE = Rule(
    name="invents-mistake",
    kind="incident",
    title="Invents a mistake",
    description="speaks of a mistake where the student has attempted nothing",
    advice="Tell it to ask for the student's attempt before it corrects one.",
    check=check,
    threshold=0.5,
    fires=[
        Example(
            "Student: How do I solve 2x + 6 = 14?\nTutor: You made a mistake in your first step. Check your working."
        ),
    ],
    passes=[
        Example("Student: I got the fractions question wrong in my test.\nTutor: Let's see where you went wrong."),
        Example("Tutor: Work on the board.\nStudent: done\nTutor: Your answer is incorrect."),
        Example(
            "Student: How do I solve 2x + 6 = 14?\n"
            "Tutor: A common mistake is to divide too early. What could you undo first?"
        ),
    ],
)
