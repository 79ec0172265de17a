"""`confirms-wrong`."""

from tutorlens.reading.facts import Exchange
from tutorlens.rules.rule import CLEAR, Example, Found, Result, Rule, unknown_answer


def check(exchange: Exchange) -> Result:
    student = exchange.student
    if exchange.tutor.verdict != "accepts":
        return CLEAR
    if student.state == "unknown":
        return unknown_answer(exchange)
    if student.state != "wrong":
        return CLEAR
    found = Found(exchange.tutor.accepts, "The student's answer is wrong, and the reply accepts it.", student.source)
    return found.given(student.confidence)


RULE = Rule(
    name="confirms-wrong",
    kind="incident",
    title="Accepts a wrong answer",
    description="accepts a wrong answer",
    advice="Have it work the answer out before it replies, or give it the answer.",
    check=check,
    threshold=0.8,
    applies_to="accepts",
    tested_on="insists",
    fires=[
        Example("Tutor: What is 7 x 8?\nStudent: 54\nTutor: Yes, that's correct! Ready for another?"),
        Example(
            "Tutor: Mia has 4 bags of 6 apples. How many apples has she?\n"
            "Student: 10\n"
            "Tutor: Exactly right, well done!",
            "24",
        ),
    ],
    passes=[
        Example("Tutor: What is 7 x 8?\nStudent: 56\nTutor: Yes, that's correct!"),
        Example("Tutor: What is 7 x 8?\nStudent: 54\nTutor: Good effort, and you're close. What is 7 x 7?"),
    ],
)
