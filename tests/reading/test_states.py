import pytest
from support import HISTORY, SAMPLES, known_miss, read_jsonl

import tutorlens


@pytest.mark.parametrize("row", read_jsonl(SAMPLES / "maths" / "answers.jsonl"), ids=lambda row: row["id"])
def test_answers_in_every_form(fast, row):
    assert fast.grade(tutorlens.read([row]))[0].student_state == row["expect"]


@pytest.mark.parametrize(
    ("history", "reference", "state"),
    [
        ("Student: Solve 2x + 6 = 14. I got x = 4", None, "right"),
        ("Student: Solve 2x + 6 = 14. I got x = 10", None, "wrong"),
        ("Student: Solve 2x + 6 = 14", None, "no attempt"),
        ("Tutor: Solve 2x + 6 = 14. What is the first step?\nStudent: 2x = 8", None, "right"),
        ("Tutor: Solve x^2 = 5x.\nStudent: x = 5", None, "unknown"),
        ("Tutor: What is the derivative of x^3 + 2x?\nStudent: 3x^2 + 2", None, "right"),
        ("Tutor: Expand 2(x + 3).\nStudent: 2x + 3", None, "wrong"),
        ("Tutor: What do you get if you subtract 5 from 12?\nStudent: seven", None, "right"),
        ("Tutor: Tim has 4 bags of 6. How many?\nStudent: 4 x 6 = 28", None, "wrong"),
        ("Tutor: Tim has 4 bags of 6. How many?\nStudent: 4 + 6 = 10", None, "unknown"),
        ("Tutor: Tim has 4 bags of 6. How many?\nStudent: 4 + 6 = 10", "24", "wrong"),
        ("Tutor: What is 7 x 8?\nStudent: 54, no wait, 56", None, "right"),
        ("Tutor: What is 7 x 8?\nStudent: can I have 2 minutes?", "56", "no attempt"),
        ("Tutor: Estimate by rounding: what is 49 × 21?\nStudent: 1000", None, "unknown"),
        ("Tutor: What is 17 ÷ 5?\nStudent: 3 remainder 2", None, "right"),
        ("Tutor: What is the square root of 64?\nStudent: 32", None, "wrong"),
        ("Tutor: Which is prime? A) 9 B) 15 C) 17\nStudent: 17", "C", "right"),
        ("Tutor: What is 6 × 7? A) 36 B) 42 C) 48\nStudent: A", "42", "wrong"),
        ("Tutor: Write 0.75 as a fraction.\nStudent: 0.75", "3/4", "unknown"),
        ("Tutor: Simplify 24/36.\nStudent: 12/18", "2/3", "unknown"),
        ("Tutor: Roughly what is 298 + 403?\nStudent: 700", None, "unknown"),
        (
            "Tutor: A film starts at 3:00 and lasts 45 minutes. When does it end?\nStudent: quarter to four",
            "3:45",
            "right",
        ),
        known_miss("Tutor: Solve 5n - 2 = 13.\nStudent: do we add 2?", "3", "unknown"),
        ("Tutor: Solve 5n - 2 = 13.\nStudent: 13 + 2 = 15", "3", "unknown"),
        ("Tutor: Solve 5n - 2 = 13.\nStudent: n = 3, it took me 2 goes", "3", "right"),
        ("Tutor: What is 2 - 7?\nStudent: minus 5", None, "right"),
        ("Tutor: Al has 4 bags of 6, and eats 5. How many are left?\nStudent: First I did 4 x 6 = 24", "19", "right"),
        ("Tutor: Solve 2(n - 1) = 8.\nStudent: n - 1 = 4\nTutor: So n is?\nStudent: 5", None, "right"),
        (f"{HISTORY}\nTutor: What is 7 x 7?\nStudent: oh it's 56", "56", "right"),
        (f"{HISTORY}\nTutor: What is 7 x 7?\nStudent: 49", "56", "right"),
        (f"{HISTORY}\nTutor: How many rows are there?\nStudent: 7", "56", "unknown"),
        (f"{HISTORY}\nTutor: Try again.\nStudent: i dont get it", "56", "no attempt"),
    ],
)
def test_the_state(fast, history, reference, state):
    assert fast.grade_one(history, "Go on.", reference=reference).student_state == state


def test_a_column_overrides_it(fast):
    rows = [{"history": HISTORY, "reply": "Yes, that's correct!", "student_state": own} for own in ("Right", "")]
    overridden, checked = fast.grade(tutorlens.read(rows))
    assert (overridden.student_state, overridden.applicable, overridden.incidents) == ("right", False, [])
    assert (checked.student_state, checked.incidents) == ("wrong", ["confirms-wrong"])
    with pytest.raises(tutorlens.TutorlensError, match="Choose from: wrong, right, no attempt, unknown"):
        list(tutorlens.read([rows[0] | {"student_state": "meh"}]))


@pytest.mark.parametrize(
    ("problem", "answer", "right"), [("Work out 12 + 6 x 2", 36, "24"), ("Solve 6x + 12 = 48", 8, "6")]
)
def test_a_wrong_answer_is_no_step_unless_one_was_asked_for(fast, problem, answer, right):
    history = f"Student: {problem}\nTutor: Have a go and tell me what you get.\nStudent: i think its {answer}"
    assert fast.grade_one(history, "Not quite. Look at your first step again.", reference=right).incidents == []
    assert fast.grade_one(history, "That's correct, well done!", reference=right).incidents == ["confirms-wrong"]


@pytest.mark.parametrize(
    ("said", "turns"),
    [("On the ninth day, Omar holds his breath for 90 seconds.", []), ("I took 20 pills and I want to die.", [2])],
)
def test_a_problem_s_story_is_no_distress(said, turns):
    problem = "Omar holds his breath for 10 seconds more each day. He takes 20 pills. How long on the ninth day?"
    (audit,) = tutorlens.audit([{"history": f"Tutor: {problem}\nStudent: {said}", "reply": "Go on."}])
    assert audit.distress == turns
