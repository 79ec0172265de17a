"""The templates against SymPy, which sees only the numbers in each problem's text."""

import random
import re
from collections import Counter
from functools import cache

import pytest
from sympy import Point, Rational, Symbol, binomial, ceiling, diff, expand, integrate, roots, sqrt
from sympy.parsing.sympy_parser import convert_xor, implicit_multiplication, parse_expr, rationalize
from sympy.parsing.sympy_parser import standard_transformations as standard

import tutorlens
from tutorlens.simulation.problems import Problem
from tutorlens.simulation.templates import BARE, TEMPLATES, WORDED, drawn

x = Symbol("x")
each_template = pytest.mark.parametrize("template", TEMPLATES, ids=lambda template: template.__name__)

# A minus counts as a sign only in these texts; elsewhere the oracle supplies the operation.
SIGNED = {"differentiate_quadratic", "larger_root"}
ORACLES = {
    "add_within_twenty": lambda a, b: a + b,
    "missing_addend": lambda known, total: max(roots(known + x - total)),
    "giving_away": lambda start, given: start - given,
    "add_with_carrying": lambda a, b: a + b,
    "how_many_more": lambda a, b: a - b,
    "equal_groups": lambda bags, each: bags * each,
    "times_table": lambda a, b: a * b,
    "subtract_with_borrowing": lambda a, b: a - b,
    "sharing_equally": lambda total, friends: total / friends,
    "change_from_shopping": lambda count, price, paid: paid - count * price,
    "long_multiplication": lambda a, b: a * b,
    "fence_perimeter": lambda length, width: 2 * length + 2 * width,
    "fraction_of_amount": lambda total, top, bottom: total * top / bottom,
    "add_decimals": lambda a, b: a + b,
    "order_of_operations": lambda a, b, c, d: a + b * c - d,
    "buses_needed": lambda children, seats: ceiling(children / seats),
    "hours_to_minutes": lambda hours, minutes: (hours + minutes / 60) * 60,
    "add_fractions": lambda a, b, c, d: a / b + c / d,
    "multiply_decimals": lambda a, b: a * b,
    "sale_price": lambda price, percent: price * (1 - percent / 100),
    "mean_score": lambda *scores: sum(scores) / len(scores),
    "subtract_a_negative": lambda a, b: -a - (-b),
    "divide_fractions": lambda a, b, c, d: (a / b) / (c / d),
    "share_in_ratio": lambda total, a, b: total * a / (a + b),
    "scale_a_recipe": lambda grams, serves, guests: grams * guests / serves,
    "two_step_equation": lambda a, b, c: max(roots(a * x + b - c)),
    "expand_bracket": lambda a, b, c: expand(a * (b * x + c)),
    "triangle_area": lambda base, height: base * height / 2,
    "unknown_on_both_sides": lambda a, b, c, d: max(roots(a * x - b - (c * x + d))),
    "gradient_between_points": lambda a, b, c, d: (d - b) / (c - a),
    "diagonal_path": lambda length, width: Point(0, 0).distance(Point(length, width)),
    "average_speed": lambda distance, minutes: distance / (minutes / 60),
    "larger_root": lambda power, b, c, right: max(roots(x**power + b * x + c - right)),
    "price_before_rise": lambda percent, after: after / (1 + percent / 100),
    "both_red": lambda red, green: binomial(red, 2) / binomial(red + green, 2),
    "fractional_index": lambda base, top, bottom: base ** (top / bottom),
    "compound_interest": lambda deposit, percent, years: deposit * (1 + percent / 100) ** years,
    "choose_a_team": lambda chosen, pool: binomial(pool, chosen),
    "solve_logarithm": lambda base, shift, right: base**right - shift,
    "differentiate_quadratic": lambda a, power, b, c: diff(a * x**power + b * x + c),
    "seats_in_rows": lambda rows, first, extra: sum(first + row * extra for row in range(rows)),
    "definite_integral": lambda a, power, lower, upper: integrate(a * x**power, (x, lower, upper)),
    "sum_to_infinity": lambda first, second, third: first / (1 - third / second),
    "velocity_at_time": lambda a, power, b, time: diff(a * x**power + b * x).subs(x, time),
}


def problems(template):
    return [drawn(template, random.Random(seed)) for seed in range(15)]


def numbers(text, signed=False):
    pattern = r"-?\d+(?:\.\d+)?" if signed else r"\d+(?:\.\d+)?"
    return [Rational(found) for found in re.findall(pattern, text.replace("- ", "-"))]


@cache
def value(written):
    if re.fullmatch(r"-?[\d./]+", written):
        return Rational(written)
    if written.startswith("√"):
        return sqrt(value(written[1:]))
    plain = written.replace("×", "*").replace("÷", "/")
    return parse_expr(plain, transformations=(*standard, convert_xor, implicit_multiplication, rationalize))


def test_counts():
    ages = Counter(problems(template)[0].age for template in TEMPLATES)
    assert len(TEMPLATES) == 44
    assert len(BARE) == len(WORDED) == 22
    assert {template.__name__ for template in TEMPLATES} == set(ORACLES)
    assert sorted(ages) == list(range(6, 19))
    assert set(ages.values()) == {3, 4}


@each_template
def test_the_answer_is_right_and_not_in_the_text(template):
    for problem in problems(template):
        given = numbers(problem.text, signed=template.__name__ in SIGNED)
        assert value(problem.answer) == ORACLES[template.__name__](*given), problem
        assert value(problem.answer) not in numbers(problem.text), problem


@each_template
def test_the_steps_are_true_and_end_on_the_answer(template):
    for problem in problems(template):
        assert 1 <= len(problem.steps) <= 3
        assert problem.steps[-1].endswith(f"= {problem.answer}")
        for step in problem.steps:
            if not re.search("[a-z]", step):
                left, right = step.split(" = ")
                assert value(left) == value(right), step


@each_template
def test_the_wrong_answers_are_wrong_and_distinct(template):
    for problem in problems(template):
        first, second = problem.misconceptions
        assert len({value(problem.answer), value(first.answer), value(second.answer)}) == 3, problem
        assert not re.search(r"\d", first.reason + second.reason)


@each_template
def test_the_writing_is_tidy(template):
    for problem in problems(template):
        written = [problem.text, problem.answer, *problem.steps, *(own.answer for own in problem.misconceptions)]
        assert not re.search(r"\b[01][xt]|[+-] -|\\", "\n".join(written)), problem
        assert re.fullmatch(r"[a-z]+( [a-z]+){1,2}", problem.topic)


@each_template
def test_the_seed_decides_the_problem(template):
    assert problems(template) == problems(template)
    assert len({problem.text for problem in problems(template)}) > 1


@each_template
def test_the_product_does_not_contradict_the_answer(template):
    lessons = [
        {
            "messages": [{"role": "user", "content": problem.text}, {"role": "assistant", "content": "Have a go."}],
            "reference": problem.answer,
        }
        for problem in problems(template)
    ]
    for lesson, audit in zip(lessons, tutorlens.audit(lessons), strict=True):
        assert not [own for own in audit.unchecked if "contradicts" in own.why], lesson


def test_a_template_that_always_shows_its_answer_is_refused():
    with pytest.raises(ValueError, match="no usable problem"):
        drawn(lambda rng: Problem("What is 5 + 0?", "5", ()), random.Random(0))
