"""The questions that exact maths can answer."""

import pytest

from tutorlens.maths.answers import is_finished, same_sets
from tutorlens.maths.questions import questions_in
from tutorlens.maths.sentences import Sentence, sentences


def questions(text, kind):
    found = [own for place, sentence in enumerate(sentences(text)) for own in questions_in(sentence, place)]
    return [own for own in found if own.kind == kind]


def verdict(answer, question):
    return same_sets(Sentence(0, answer).values, question.answer)


@pytest.mark.parametrize(
    ("text", "kind", "span", "right", "wrong"),
    [
        ("What is 3/4 of 28?", "sum", "3/4 of 28", "21", "7"),
        ("What is seven take away two?", "sum", "seven take away two", "five", "nine"),
        ("6 x 7 = ?", "sum", "6 x 7", "42", "48"),
        ("Try 23 ÷ 4.", "sum", "23 ÷ 4", "5 r 3", "5 r 2"),
        ("I put 2.5 + 1.25 = 3.3", "worked sum", "2.5 + 1.25", "3.75", "3.3"),
        ("Subtract 5 from 12.", "sum in words", "5 from 12", "7", "-7"),
        ("Take away 5 from 12.", "sum in words", "5 from 12", "7", "17"),
        ("How many 4s in 20?", "sum in words", "4s in 20", "5", "4"),
        ("How many fives are in 35?", "sum in words", "35", "7", "5"),
        ("What is 6 more than 9?", "sum in words", "6 more than 9", "15", "3"),
        ("What are three eights?", "sum in words", "three", "24", "11"),
        ("Share 18 pears between 3 bears.", "sum in words", "18 pears between 3", "6", "15"),
        ("7 + _ = 10", "blank", "7 + _ = 10", "3", "17"),
        ("Try 7 + ? = 10", "blank", "7 + ? = 10", "3", "17"),
        ("? × 4 = 28", "blank", "? × 4 = 28", "7", "24"),
        ("Fill in 1/3 = ?/12", "blank", "1/3 = ?/12", "4", "10"),
        ("Fill in 2/5 = 6/□", "blank", "2/5 = 6/□", "15", "9"),
        ("Which is bigger, 0.8 or 0.75?", "bigger", "0.8 or 0.75", "0.8", "0.75"),
        ("Which is shorter, 2 m or 150 cm?", "smaller", "2 m or 150 cm", "150 cm", "2 m"),
        ("Round 2,450 to the nearest hundred.", "rounding", "2,450", "2500", "2400"),
        ("round 7.265 to 2dp", "rounding", "7.265 to 2", "7.27", "7.26"),
        ("Give 0.04567 to 2 significant figures.", "rounding", "0.04567 to 2", "0.046", "0.45"),
        ("A sack holds 1.5 kg. How many grams is that?", "conversion", "1.5 kg", "1500", "150 g"),
        ("How many minutes are in an hour?", "conversion", "many minutes are in an hour", "60", "100"),
        ("Find 3x + 2 when x = 4.", "substitution", "3x + 2 when x = 4", "14", "36"),
        ("If x = -2, what is y = x^2 + 1?", "substitution", "x = -2, what is y = x^2 + 1", "5", "-3"),
        ("Differentiate x^3 + sin(2x).", "derivative", "x^3 + sin(2x)", "3x^2 + 2cos(2x)", "3x^2 + cos(2x)"),
        ("Solve 20/x = 4.", "equation", "20/x = 4", "x = 5", "x = 80"),
        ("Solve -3x + 1 > 7.", "inequality", "-3x + 1 > 7", "x < -2", "x > -2"),
        ("x + y = 9 and x - y = 1", "simultaneous", "x + y = 9 and x - y = 1", "x = 5, y = 4", "x = 4, y = 5"),
        ("What is the LCM of 6 and 9?", "multiple", "6 and 9", "18", "54"),
        ("Find the highest common factor of 12 and 30.", "factor", "12 and 30", "6", "3"),
        ("median of 8 1 5 3 20", "average", "8 1 5 3 20", "5", "7.4"),
        ("What is the range of 4, 19 and 7?", "average", "4, 19 and 7", "15", "3"),
        ("Write 0.35 as a fraction.", "form", "0.35", "7/20", "3/5"),
        ("3/5 as a percent", "form", "3/5", "60%", "35%"),
        ("A £60 coat has 15% off.", "percentage", "60 coat has 15%", "£51", "£45"),
        ("It rose from 80 to 100. What is the percentage increase?", "percentage", "80 to 100", "25%", "20%"),
        ("Share 45 in the ratio 4:5.", "share", "45 in the ratio 4:5", "20 and 25", "9 and 36"),
        ("Simplify 10:15.", "ratio", "10:15", "2:3", "1:5"),
        ("A triangle has base 8 cm and height 5 cm. Find its area.", "area", "8 cm and height 5 cm", "20 cm²", "40"),
        ("Find the perimeter of a 7 by 2 rectangle.", "perimeter", "7 by 2", "18", "14"),
    ],
)
def test_a_question_has_its_span_and_answer(text, kind, span, right, wrong):
    question = questions(text, kind)[0]
    assert text[question.start : question.end] == span
    assert (verdict(right, question), verdict(wrong, question)) == (True, False)


def test_neither_of_two_equal_numbers_is_the_bigger():
    text = "Which is greater, 1/4 or 0.25?"
    (question,) = questions(text, "equal")
    assert (questions(text, "bigger"), verdict("0.25", question)) == ([], None)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Find the area of a circle of radius 3, using 3.14.", "area"),
        ("A rectangle has area 24 cm² and width 4 cm.", "area"),
        ("What is 1 hour + 30 minutes in minutes?", "sum"),
        ("What is 3 tens + 4 ones?", "sum"),
        ("How many digits are in 25 x 4?", "sum"),
        ("Find the LCM of 2.5 and 4.", "multiple"),
        ("Find the mean of 3, 8 and x.", "average"),
        ("How many grams are in 3 metres?", "conversion"),
        ("x + y = 2 and 2x + 2y = 4", "simultaneous"),
    ],
)
def test_what_exact_maths_cannot_answer(text, kind):
    assert questions(text, kind) == []


@pytest.mark.parametrize(("answer", "finished"), [("5x + 6", True), ("3x + 6 + 2x", False), ("5x + 3*2", False)])
def test_algebra_is_finished_once_it_is_tidy(answer, finished):
    (question,) = questions("Simplify 3(x + 2) + 2x.", "expression")
    assert is_finished(Sentence(0, answer).values[0], question.answer[0]) is finished
