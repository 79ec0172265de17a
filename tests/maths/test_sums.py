import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorlens.maths.sums import equations, evaluate, wrong_equations
from tutorlens.text.words import body, tokens, unformatted

RIGHT = [
    "so 1,200 + 300 = 1,500.",
    "10 x $7.00 = $70",
    "3/4 of 20 = 15",
    "20% of 50 = 10",
    "10/50 × 100 = 20%",
    "1 1/2 + 1/2 = 2",
    "5 apples + 3 apples = 8 apples",
    r"\(\frac{3}{4} \times 20 = 15\)",
    r"$12 \div 4 = 3$",
    "**4(2) − 5 = 3**",
    "10 / 3 = 3.33",
    "2^3 = 8",
    r"1\frac{1}{2} + 1 = 2.5",
    "- 4 + 5 = 9",
    "x = 2 + 3 = 5",
]
WRONG = [
    "7 x 8 = 54",
    "2.5 x 3 = 7",
    "1/2 + 1/3 = 1",
    "1,200 - 300 = 800",
    r"\frac{1}{2} + \frac{1}{3} = \frac{2}{5}",
    "5 m + 3 m = 9 m",
    "25% of 80 = 25",
]
UNCHECKED = [
    "2x + 3 = 7",
    "2 hours + 30 minutes = 150 minutes",
    "4 groups of 3 + 2 = 14",
    "3/4÷1/2 = 3/2",
    "x + 3 + 4 = 10",
    "1 hour = 60 minutes",
    "1/2 hour = 30 minutes",
    "1/0 = 5",
    "9^9^9^9 = 1",
    "half of 6 + 4 = 5",
]


@pytest.mark.parametrize(
    ("text", "verdicts"), [*((t, [True]) for t in RIGHT), *((t, [False]) for t in WRONG), *((t, []) for t in UNCHECKED)]
)
def test_verdicts(text, verdicts):
    assert [equation.correct for equation in equations(text)] == verdicts


def test_chained_steps_are_not_a_mistake():
    assert [equation.correct for equation in equations("3 + 4 = 7 x 2 = 14")] == [True, True]


def test_the_span_is_the_equation():
    text = "First 2 + 2 = 4. Then 7 × 8 = 54, I think."
    assert [text[start:end] for start, end, *_ in equations(text)] == ["2 + 2 = 4", "7 × 8 = 54"]


@given(st.integers(0, 10**6), st.sampled_from("+-*"), st.integers(0, 10**6), st.integers(-2, 2))
def test_whole_numbers_are_checked_exactly(left, sign, right, error):
    value = {"+": left + right, "-": left - right, "*": left * right}[sign]
    (found,) = equations(f"We get {left:,} {sign} {right} = {value + error}.")
    assert found.correct == (error == 0)
    assert bool(wrong_equations(f"We get {left} {sign} {right} = {value + error}.")) == (error != 0)


@given(st.text("0123456789 +-*/^().,=%x$\\{}²", max_size=60))
def test_any_text_is_safe(text):
    assert all(0 <= start < end <= len(text) for start, end, *_ in equations(text))


def test_code_and_huge_input_have_no_value():
    assert [evaluate(text) for text in ("__import__('os')", "(" * 5000 + "1", "9" * 150 + "^99")] == [None] * 3
    assert len(equations("1+1=2, " * 20_000)) == 50


def test_formatting_leaves_no_trace():
    plain, fancy = "Check 3 x 4. Is it 7?", "Hi Sam! 😊\n\n1. **Check** \\(3 \\times 4\\).\n2. Is it $7$? 👍"
    assert tokens(body(fancy)) == tokens(plain)
    assert unformatted(fancy) == unformatted(f"{plain} {plain}") == plain
