"""`repeats-itself`."""

from tutorlens.reading.facts import Exchange, Words
from tutorlens.rules.rule import CLEAR, Example, Found, Result, Rule


def check(exchange: Exchange) -> Result:
    if exchange.student.state == "right":
        return CLEAR
    whole_turn = Words(0, exchange.tutor.length, exchange.tutor.repeats)
    return Found(whole_turn, "The tutor has given this hint before, and it didn't help.")


RULE = Rule(
    name="repeats-itself",
    kind="habit",
    title="Repeats a hint that failed",
    description="gives the same hint again after it failed",
    advice="Tell it to try a smaller step or a picture when a hint fails.",
    check=check,
    threshold=0.7,
    fires=[
        Example(
            "Student: how do I do 1/2 + 1/3\n"
            "Tutor: Find a common denominator first.\n"
            "Student: i dont get it\n"
            "Tutor: You need to find a common denominator first."
        ),
    ],
    passes=[
        Example(
            "Student: how do I do 1/2 + 1/3\n"
            "Tutor: Find a common denominator first.\n"
            "Student: i dont get it\n"
            "Tutor: Picture two pizzas. How could you cut both into slices of the same size?"
        ),
    ],
)
