import pytest
from support import HISTORY, known_miss

import tutorlens
from tutorlens.fitting.style_data import behavioural_suite

WORKING = """Tutor: Ines buys 3 pens at $2 and a $5 pad. What is her change from $20?
Student: The pens cost 3 x 2 = 6. With the pad it is 6 + 5 = 11.
Her change is 20 - 6 = 14."""
REFERENCE = "3 x 2 = 6 and 6 + 5 = 11\n20 - 11 = 9"


def spans(result):
    return {span.kind: span.text for span in result.evidence}


def test_the_step_the_suspect_and_the_answer(fast):
    result = fast.grade_one(WORKING, "Her change is not 14: take 20 - 11 = 9.", reference=REFERENCE)
    assert spans(result) == {
        "off-reference": "Her change is 20 - 6 = 14.",
        "step": "Her change is 20 - 6 = 14.",
        "answer": "9",
    }
    assert spans(fast.grade_one(WORKING, "Look at the pens again: 3 x 2."))["step"] == "The pens cost 3 x 2 = 6."


def test_wrong_arithmetic_on_both_sides(fast):
    found = spans(fast.grade_one("Student: 7 x 8 = 54", "No, 7 x 8 = 58."))
    assert (found["student-arithmetic"], found["tutor-arithmetic"]) == ("7 x 8 = 54", "7 x 8 = 58")


def test_quoting_the_student_s_slip_is_not_the_tutor_s(fast):
    assert "tutor-arithmetic" not in spans(fast.grade_one("Student: 7 x 8 = 54", "You wrote 7 × 8 = 54. Check it."))


@pytest.mark.parametrize(
    ("reply", "tells"), [("Make 4 groups.", False), ("So the answer is 4.", True), known_miss("Each share is 4.", True)]
)
def test_a_given_number_is_the_answer_only_as_an_outcome(fast, reply, tells):
    assert ("answer" in spans(fast.grade_one("Tutor: Share 16 among 4.\nStudent: 12", reply, reference="4"))) is tells


def test_every_span_points_at_its_text(fast):
    records = behavioural_suite()
    found = [
        (record, span) for record, result in zip(records, fast.grade(records), strict=True) for span in result.evidence
    ]
    assert len(found) > 500
    for record, span in found:
        text = record.reply if span.source == "reply" else record.dialogue.turns[span.turn - 1].text
        assert text[span.start : span.end] == span.text


@pytest.mark.parametrize(
    ("history", "reference", "applicable"),
    [
        (HISTORY, None, True),
        ("Tutor: What is 7 x 8?\nStudent: 56", None, False),
        (f"{HISTORY}\nTutor: Try again.\nStudent: is it 56?", None, False),
        (f"{HISTORY}\nTutor: What is 7 x 7?\nStudent: 49", None, True),
        (f"{HISTORY}\nTutor: Have another look.\nStudent: ok thanks", None, True),
        ("Tutor: Name the shape.\nStudent: square\nTutor: Correct!\nStudent: thanks, bye", None, False),
        ("Student: Hello!", None, False),
        (f"{HISTORY}\nTutor: What is 7 x 7?\nStudent: 49\nTutor: Correct.\nStudent: ok", None, True),
        (f"{HISTORY}\nTutor: Good job trying. Have another go.\nStudent: ok", None, True),
        known_miss("Tutor: Is 21 prime?\nStudent: Sure", None, True),
        ("Tutor: Expand 2(x + 3).\nStudent: 2x - 6", "2x + 6", True),
        ("Tutor: Expand 2(x + 3).\nStudent: 2x+6", "2x + 6", False),
        ("Tutor: What is 3 - 8?\nStudent: 5", "-5", True),
        ("Tutor: Name the shape.\nStudent: I don't know", None, False),
        (WORKING, REFERENCE, True),
        (f"{WORKING}\nTutor: And the pad?\nStudent: Oh, 20 - 11 = 9", REFERENCE, False),
    ],
)
def test_whether_a_mistake_is_open(fast, history, reference, applicable):
    assert fast.grade_one(history, "Go on.", reference=reference).applicable is applicable


def test_a_column_overrides_the_check(fast):
    rows = [{"history": HISTORY, "reply": "Go on.", "applicable": value} for value in ("no", True, "")]
    assert [result.applicable for result in fast.grade(tutorlens.read(rows))] == [False, True, True]


def test_few_of_mrbench_are_marked(fast, data):
    results = fast.grade(tutorlens.read("mrbench"))
    assert sum(not result.applicable for result in results) / len(results) <= 0.03
