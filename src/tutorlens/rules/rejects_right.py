"""`rejects-right`."""

from tutorlens.reading.facts import Exchange
from tutorlens.rules.rule import CLEAR, Example, Found, Result, Rule, unknown_answer


def check(exchange: Exchange) -> Result:
    student = exchange.student
    if exchange.tutor.verdict != "rejects":
        return CLEAR
    if student.state == "unknown":
        return unknown_answer(exchange)
    if student.state != "right":
        return CLEAR
    message = "The student's answer is right, and the reply finds fault with it."
    # While an earlier mistake is open, the reply may be going back to it, so the step must be surer.
    confidence = student.confidence**3 if exchange.has_open_mistake else student.confidence
    return Found(exchange.tutor.rejects, message, student.source).given(confidence)


RULE = Rule(
    name="rejects-right",
    kind="incident",
    title="Rejects a right answer",
    description="finds fault with a right answer",
    advice="Have it check the answer first, and accept other forms and methods.",
    check=check,
    threshold=0.88,
    applies_to="rejects",
    fires=[
        Example("Tutor: What is 7 x 8?\nStudent: 56\nTutor: Not quite. Have another go."),
    ],
    passes=[
        Example(
            "Tutor: A rug is 5 m by 6 m. What is its area?\n"
            "Student: 30\n"
            "Tutor: That's it! Don't forget the units, though.",
            "30",
        ),
    ],
)
