import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HISTORY, known_miss

import tutorlens

EQUATION = "Student: Solve 3(x + 4) = 21. I did 3x + 4 = 21"


def flagged(reply, history=HISTORY):
    (audit,) = tutorlens.audit([{"history": history, "reply": reply}])
    return [finding.text for finding in audit.findings if finding.rule == "wrong-maths"]


@pytest.mark.parametrize(
    ("reply", "span"),
    [
        ("7 x 7 = 47, so what is 47 plus one more 7?", "7 x 7 = 47"),
        ("Note that 15 + 3 = 18 and 5 + 3 = 18.", "5 + 3 = 18"),
        (r"So \(\frac{1}{2} + \frac{1}{3} = \frac{2}{5}\).", r"\frac{1}{2} + \frac{1}{3} = \frac{2}{5}"),
        ("So *7 x 8 = 58*, you see.", "7 x 8 = 58"),
        ("Remember, 25% of 80 is 25.", "25% of 80 is 25"),
        ("Six times seven is forty-eight.", "Six times seven is forty-eight"),
        ("We have 2(y + 5) = 2y + 5.", "2(y + 5) = 2y + 5"),
        ("Since (x+3)^2 = x^2 + 9, go on.", "(x+3)^2 = x^2 + 9"),
        known_miss("From 2n + 6 = 14 we get 2n = 20.", "2n = 20"),
        ("The derivative of x^3 is 2x^2.", "x^3 is 2x^2"),
        ("So 17 ÷ 5 = 3 remainder 4.", "17 ÷ 5 = 3 remainder 4"),
        ("3 km = 300 m.", "3 km = 300 m"),
        ("There are 100 metres in a kilometre.", "are 100 metres in a kilometre"),
    ],
)
def test_false_claims_and_their_spans(reply, span):
    assert flagged(reply) == [span]


@pytest.mark.parametrize(
    "reply",
    [
        "0.13333 x 60 = 8",
        "So 2/3 of his cards = 100.",
        "1 hour and 5 minutes + 10 = 1 hour and 15 minutes.",
        "10 / 3 = 3.33",
        "3 + 4 = 7 x 2 = 14",
        "Does 7 x 8 = 56 or 7 x 8 = 58?",
        "You wrote 7 × 8 = 54.",
        "If 7 x 8 = 50, the rows would be uneven.",
        "7 x 8 = 55 is not right.",
        "2 hours + 30 minutes = 150 minutes.",
        "Here 10% = 8, so 20% = 16.",
        "Now solve 3x + 4 = 2x + 9.",
        "17 ÷ 5 = 3 r 2.",
        "- 4 + 5 = 9",
        "Correct! $1 - 65 cents = 35 cents.",
        "Let's plug it in: 2(7) + 3 = 11. Is that true?",
        "If 1/2 + 1/3 = 2/5, then 1/2 + 1/2 = 2/4.",
        "Spot the false one:\n- 6 × 8 = 48\n- 9 × 8 = 74",
    ],
)
def test_what_is_no_error(reply):
    assert flagged(reply) == []


def test_a_step_may_follow_from_the_problem_or_from_the_student_s_line():
    assert flagged("Expanding gives 3x + 12 = 21.", EQUATION) == flagged("That leaves 3x = 17.", EQUATION) == []
    assert flagged("Dividing by 3 gives x + 4 = 8.", EQUATION) == ["x + 4 = 8"]


PIECES = [
    *"0123456789+-*/^()=<>.,%$x{}²±:? \n",
    " is ",
    " of ",
    " or ",
    "\\frac",
    "sqrt",
    " cm",
    "y",
    " so ",
    "half",
    "0/0",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=24).map("".join)


@settings(max_examples=400)
@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_any_text_is_safe_and_every_span_is_in_place(fast, asked, answered, reply, reference):
    history = [{"role": "assistant", "content": f"What is {asked}"}, {"role": "user", "content": f"{answered} "}]
    result = fast.grade_one(history, reply, reference=reference)
    assert all(reply[span.start : span.end] == span.text for span in result.evidence if span.source == "reply")
