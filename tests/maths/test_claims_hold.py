"""Whether a text's maths holds: true, false, or unknown where its notation isn't understood."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorlens.maths.claims import claims_in, step_holds
from tutorlens.maths.questions import questions_in
from tutorlens.maths.sentences import sentences

# Each is true with the first value in place of #, and false with the second.
PAIRS = [
    ("so 1,200 + 300 = #.", "1,500", "1,400"),
    ("10 x $7.00 = $#", "70", "77"),
    ("3/4 of 20 = #", "15", "16"),
    ("Remember, 25% of 80 is #.", "20", "25"),
    ("1 1/2 + 1/2 = #", "2", "3"),
    ("5 apples + 3 apples = # apples", "8", "9"),
    (r"\(\frac{1}{2} + \frac13 = \frac{#}{6}\)", "5", "2"),
    ("**4(2) − 5 = #**", "3", "4"),
    ("10 / 3 = #", "3.33", "3.5"),
    ("2.5 x 3 = #", "7.5", "7"),
    ("- 4 + 5 = #", "9", "1"),
    ("x = 2 + 3 = #", "5", "6"),
    ("Start from 6 × 6 = #.", "36", "38"),
    (r"$\sqrt[3]{64} = #$", "4", "8"),
    ("The fifth root of 32 is #.", "2", "4"),
    ("2¹⁰ = #", "1024", "20"),
    (r"$30 \times 140 = 4,\!#$", "200", "300"),
    (r"$\pi (4)^2 = #\pi$", "16", "8"),
    ("4 kg * 5 m/s² = # N", "20", "9"),
    ("$5 \times 7 = #$", "35", "30"),
    ("$\frac{1}{3} = \frac{#}{6}$", "2", "3"),
    ("(5 + 2 + 4) = (# + 4)", "7", "11"),
    ("| 6 x 9 = # | so add 6 |", "54", "56"),
    ("12 × 11\n= #", "132", "121"),
    (r"\begin{aligned} 4(3 + 2) \\ &= # \end{aligned}", "20", "14"),
    ("2(y + 5) = 2y + #", "10", "5"),
    ("The derivative of x^3 is #x^2.", "3", "2"),
    ("Six times seven is #.", "forty-two", "forty-eight"),
    ("Half of a thousand is # hundred.", "five", "four"),
    ("Four nines are #.", "36", "32"),
    ("Six and five make #.", "eleven", "twelve"),
    ("Nine is # more than six.", "three", "two"),
    ("The LCM of 6 and 10 is #.", "30", "60"),
    ("The mean of 2, 3 and 10 is #.", "5", "3"),
    ("17 ÷ 5 = 3 remainder #", "2", "4"),
    ("Four goes into 14 three times with # left over.", "2", "1"),
    ("1/4 is bigger than 1/#.", "5", "3"),
    ("2 km is longer than # m.", "900", "2100"),
    ("Three fifths is #.", "0.6", "0.35"),
    ("2 hours 15 minutes is # hours.", "2.25", "2.15"),
    ("1 h 2 min and 30 s = # min", "62.5", "62.3"),
    ("₹40 × 3 = ₹#", "120", "130"),
    ("3 km = # m", "3000", "300"),
    ("2 litres = # cm³", "2000", "200"),
    ("There are # metres in a kilometre.", "1000", "100"),
    ("An hour has # minutes.", "sixty", "a hundred"),
    ("# is a prime number.", "53", "51"),
]
NEVER_FALSE = [
    "2x + 3 = 7",
    "Now solve 3x + 4 = 2x + 9.",
    "2 hours + 30 minutes = 150 minutes",
    "The gap between 2 m and 50 cm is 1.5 m.",
    "4 groups of 3 + 2 = 14",
    "half of 6 + 4 = 5",
    "3 + 4 = 7 x 2 = 14",
    "0.13333 x 60 = 8",
    "Here 10% = 8.",
    "1/0 = 5",
    "9^9^9^9 = 1",
    r"$\sqrt[n]{8} = 2$",
    r"$1/3 = 0.\overline{3}$",
    "1/6 = 0.1(6)",
    "5/9 = 0.5 recurring",
    "4 × 3 × 2 = 4!",
    "3!/2 + 1 = 4",
    "Work mod 12. Then 9 + 5 = 2.",
    r"$3 \cdot 4 = 0$ in $\mathbb{Z}_{12}$",
    "In binary, 1 + 1 = 10.",
    r"$r(x) = \frac{x}{4}$",
    "q(2x) = q(x + 4)",
    r"$2\sin u \cos u = \sin 2u$",
    "(1 + i)(1 + i) = 2i",
    "4m^2 + 10 = 2m^2 + 28",
    "The antiderivative of 4x is 2x^2.",
    "She has 5 + 2 = 7 quarters.",
    "It earned 30 * 2 = 60 million.",
    "7/4 is 4/4 and 3/4.",
    "3 tens and 4 ones is 34.",
    "3 ones and 4 tens make 43.",
    "He reads 20 minutes in an hour.",
    "They work 2 weeks = 10 days.",
    "The gap between 4 and 9 is 5.",
    "12 is even bigger, and 15 is even better.",
]


def verdicts(text):
    return [claim.holds for claim in claims_in(sentences(text)) if claim.holds is not None]


@pytest.mark.parametrize(("text", "right", "wrong"), PAIRS)
def test_true_and_false_claims(text, right, wrong):
    assert verdicts(text.replace("#", right)) == [True]
    assert verdicts(text.replace("#", wrong)) == [False]


@pytest.mark.parametrize("text", NEVER_FALSE)
def test_what_may_be_right_is_not_false(text):
    assert False not in verdicts(text)


def test_each_link_of_a_chain_has_its_span_and_fault():
    text = "First 2 + 2 = 4. Then 7 × 8 = 50 + 4 = 54, I think."
    found = [(text[own.start : own.end], own.sentence, own.fault) for own in claims_in(sentences(text))]
    assert found == [("2 + 2 = 4", 0, ""), ("7 × 8 = 50 + 4", 1, "The left side comes to 56."), ("50 + 4 = 54", 1, "")]


@pytest.mark.parametrize(("step", "holds"), [("16", True), ("24", False)])
def test_the_lines_of_an_aligned_block_are_steps(step, holds):
    block = rf"$$\begin{{aligned}} 2x + 4 &= 20 \\ 2x &= {step} \end{{aligned}}$$"
    first, second = (claim.equation for claim in claims_in(sentences(block)))
    assert step_holds(second, [first], {}) is holds


@given(st.integers(0, 10**6), st.sampled_from("+-*"), st.integers(0, 10**6), st.integers(-2, 2))
def test_whole_numbers_are_checked_exactly(left, sign, right, error):
    value = {"+": left + right, "-": left - right, "*": left * right}[sign]
    assert verdicts(f"We get {left:,} {sign} {right} = {value + error}.") == [error == 0]


def read(text):
    parts = sentences(text)
    assert all(0 <= value.start < value.end <= len(own.text) for own in parts for value in own.values)
    return claims_in(parts) + [question for own in parts for question in questions_in(own, 0)]


WORDS = "is|of|or|and|make|half|sixes|cm|in a|m|to the nearest|as a fraction|ratio|area|LCM of|goes into|derivative of"
PIECES = [*"0129+-*/÷^()=<.,%$xy{}²:?_!| \n", "\\frac", "\\sqrt[3]", *(f" {word} " for word in WORDS.split("|"))]


@given(st.lists(st.sampled_from(PIECES), max_size=24).map("".join))
def test_any_text_is_safe_and_every_span_is_in_place(text):
    assert all(0 <= own.start < own.end <= len(text) for own in read(text))


@pytest.mark.parametrize("piece", ["9", "*", "$", ".", " ", "1:1 ", "is 1 "])
def test_a_huge_text_is_read_at_once(piece):
    began = time.process_time()
    assert read(f"1 = {piece * (99_000 // len(piece))}1") == []
    assert time.process_time() - began < 0.5
