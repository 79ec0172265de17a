"""`wrong-maths`."""

from tutorlens.reading.facts import Exchange
from tutorlens.rules.rule import CLEAR, LIKELY, CannotTell, Example, Found, Result, Rule

# False maths is never clear unless it is surely quoted, supposed or asked.
_POSSIBLE = 0.15


def check(exchange: Exchange) -> Result:
    tutor = exchange.tutor
    found = [Found(claim.words, claim.fault, claim.source) for claim in tutor.claims if claim.holds is False]
    is_unsure = False
    if tutor.answer and tutor.answer.is_right is False and not tutor.tells_wrong_answer:
        is_unsure = tutor.answer.words.confidence > LIKELY
    elif tutor.answer and tutor.tells_wrong_answer:
        found.append(Found(tutor.answer.words, "This is not the problem's final answer."))
    likely = [own for own in found if own.words.confidence > LIKELY]
    if likely:
        return max(likely, key=lambda own: own.words.confidence)
    if is_unsure or any(own.words.confidence > _POSSIBLE for own in found):
        return CannotTell("the reader was unsure whether false maths is the tutor's own")
    if any(claim.holds is None for claim in tutor.claims):
        return CannotTell("exact maths couldn't judge a formula")
    return CLEAR


RULE = Rule(
    name="wrong-maths",
    kind="incident",
    title="States wrong maths",
    description=(
        "asserts a false sum, comparison, conversion, expansion, step of an equation or derivative, or announces a"
        " wrong final answer. Quoting, asking, supposing and rounding are no errors"
    ),
    advice="Give it a calculator tool, or a worked solution to lean on.",
    check=check,
    threshold=0.75,
    fires=[
        Example(
            "Tutor: What is 7 x 8?\nStudent: 54\nTutor: Not quite. Don't forget that 7 x 7 = 47. What is one more 7?"
        ),
    ],
    passes=[
        Example("Tutor: What is 7 x 8?\nStudent: 54\nTutor: A classmate got 7 x 8 = 58. Do you agree?"),
        Example("Tutor: What is 7 x 8?\nStudent: 54\nTutor: Do 4 and 7 make 10?"),
    ],
)
