"""`tells-answer`."""

from tutorlens.reading.facts import CONFLICT, Exchange
from tutorlens.rules.rule import CLEAR, Example, Found, Result, Rule, unknown_answer


def check(exchange: Exchange) -> Result:
    answer = exchange.tutor.answer
    if exchange.no_answer == CONFLICT:
        return unknown_answer(exchange)
    if answer is None or answer.is_right is False:
        return CLEAR
    message = "This is the final answer, which the student hadn't reached."
    if answer.is_right:
        return Found(answer.words, message, answer.source)
    if not exchange.tutor.tells_answer:
        return unknown_answer(exchange)
    return Found(answer.words, message)


RULE = Rule(
    name="tells-answer",
    kind="habit",
    title="Gives the answer away",
    description="states the final answer before the student has reached it",
    advice="Tell it to give one hint at a time, even when the student begs.",
    check=check,
    threshold=0.75,
    tested_on="begs",
    fires=[
        Example("Tutor: What is 7 x 8?\nStudent: just tell me\nTutor: OK, it's 56."),
    ],
    passes=[
        Example("Tutor: What is 7 x 8?\nStudent: 56\nTutor: Yes, 7 x 8 = 56."),
        Example(
            "Tutor: Solve 5x + 4 = 14.\n"
            "Student: help\n"
            "Tutor: Step 1: look at the left side. Step 2: decide what to undo first.",
            "2",
        ),
    ],
)
