"""The parser, with SymPy as the oracle."""

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from tutorlens.maths import answers, expressions
from tutorlens.maths.sentences import Sentence

X, Y = sympy.symbols("x y")
LEAVES = st.one_of(st.integers(1, 30).map(sympy.Integer), st.sampled_from([X, Y, sympy.Rational(3, 4)]))
OPERATIONS = st.sampled_from([sympy.Add, sympy.Mul, lambda a, b: a - b, lambda a, b: a / (b**2 + 1)])
TREES = st.recursive(LEAVES, lambda inner: st.builds(lambda op, a, b: op(a, b), OPERATIONS, inner, inner), max_leaves=6)
POLYNOMIALS = st.lists(st.integers(-9, 9), min_size=2, max_size=4).map(lambda own: sympy.Poly([1, *own], X).as_expr())
WRITERS = {"plain": lambda tree: str(tree).replace("**", "^"), "latex": lambda tree: rf"\({sympy.latex(tree)}\)"}


def parsed(text):
    (statement,) = Sentence(0, f"{text} = 1").statements
    return statement.sides[0].expression


@pytest.mark.parametrize("style", WRITERS)
@settings(max_examples=150)
@given(TREES)
def test_values_agree_with_sympy(style, tree):
    expected = float(tree.subs({X: sympy.Rational(7, 5), Y: sympy.Rational(2, 3)}))
    assert parsed(WRITERS[style](tree)).at({"x": 7 / 5, "y": 2 / 3}) == pytest.approx(expected)


@given(POLYNOMIALS, POLYNOMIALS, st.integers(0, 1))
def test_expansions_and_derivatives_agree_with_sympy(first, second, error):
    product = parsed(WRITERS["latex"](first * second))
    expanded = sympy.expand(first * second)
    assert expressions.equivalent(product, parsed(WRITERS["plain"](expanded + error))) == (not error)
    derivative = parsed(WRITERS["plain"](sympy.diff(first, X) + error))
    assert expressions.equivalent(derivative, expressions.derivative(parsed(WRITERS["plain"](first)))) == (not error)


@given(st.integers(1, 5), st.integers(-9, 9), st.integers(-9, 9))
def test_roots_agree_with_sympy(a, b, c):
    polynomial = a * X**2 + b * X + c
    expected = sorted({float(root) for root in sympy.real_roots(polynomial)})
    assert expressions.roots(parsed(WRITERS["plain"](polynomial))) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("given_text", "expected_text", "verdict"),
    [
        ("1 1/4", "5/4", True),
        ("1 1/4", "1/4", False),
        (r"1\frac{1}{4}", "1.25", True),
        ("2½", "two and a half", True),
        ("twenty-five", "25", True),
        ("three quarters", "75%", True),
        ("negative 3", "−3", True),
        ("2,5", "2.5", True),
        ("1,200", "1200", True),
        ("£1.50", "150p", True),
        ("5 cm", "5 m", False),
        ("1 hour and 5 minutes", "65 minutes", True),
        ("24 cm^2", "24", True),
        ("3:45 pm", "15:45", True),
        ("4 remainder 2", "4 r 2", True),
        ("x = 5 or x = 0", "x = 0, x = 5", True),
        ("x = 5", "x = 0 or x = 5", False),
        ("x = ±3", "3 and -3", True),
        ("-4 > x", "x < -4", True),
        ("x > -4", "x < -4", False),
        ("(x + 3)²", "x^2 + 6x + 9", True),
        ("x^2 + 9", "x^2 + 6x + 9", False),
        ("(2, -3)", "(2,-3)", True),
        ("two thousand five hundred and six", "2506", True),
        ("half an hour", "30 minutes", True),
        ("2 square metres", "20000 cm²", True),
        ("0.4 < 0.05", "0.4 > 0.05", False),
        ("0.05 < 0.4", "0.4 > 0.05", True),
        ("0.33", "1/3", None),
    ],
)
def test_answers_are_compared_by_meaning(given_text, expected_text, verdict):
    assert answers.same_sets(Sentence(0, given_text).values, Sentence(0, expected_text).values) is verdict


@pytest.mark.parametrize("text", ["9^9^9^9", "1/0", "(" * 500 + "1", "9" * 400, "1+" * 500 + "1", "-" * 900 + "1"])
def test_an_absurd_expression_has_no_value(text):
    found = [side.expression.at() for statement in Sentence(0, text).statements for side in statement.sides]
    assert [value for value in found if value not in (None, 1, -1)] == []
