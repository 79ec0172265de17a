"""Solve equations and inequalities."""

from tutorlens.maths import expressions
from tutorlens.maths.answers import Value, value_of
from tutorlens.maths.equations import Link
from tutorlens.maths.expressions import Expression, apply, close, number, variable
from tutorlens.maths.lexer import Token
from tutorlens.maths.statements import side_of

_TURNED = {"<": ">", ">": "<", "≤": "≥", "≥": "≤"}


def _top_and_bottom(expression: Expression) -> tuple[Expression, ...]:
    return expression.operands if expression.operation in ("/", "÷") else (expression, number(1))


def roots(link: Link) -> list[float]:
    """Of an equation in one variable that is linear or quadratic, as it stands or once multiplied across."""
    found = expressions.roots(link.difference)
    if found is None:
        (a, b), (c, d) = _top_and_bottom(link.left.expression), _top_and_bottom(link.right.expression)
        crossed = expressions.roots(apply("-", apply("*", a, d), apply("*", b, c))) or []
        found = [root for root in crossed if link.difference.at(dict.fromkeys(link.variables, root)) is not None]
    return found


def inequality(link: Link) -> list[Value]:
    """The solved form of a linear one."""
    coefficients = expressions.quadratic(link.difference)
    if not coefficients or coefficients[0] or not coefficients[1]:
        return []
    _, slope, constant = coefficients
    (name,) = link.variables
    sign = Token("relation", link.relation.text if slope > 0 else _TURNED[link.relation.text], 0, 0)
    return [Value("relation", 0, 0, links=(Link(side_of(variable(name)), sign, side_of(number(-constant / slope))),))]


def _linear(link: Link, names: list[str]) -> tuple[float, float, float] | None:
    """The a, b and c of ax + by + c = 0."""
    points = ((0, 0), (1, 0), (0, 1), (2.5, -3.5))
    values = [link.difference.at(dict(zip(names, point, strict=True))) for point in points]
    if None in values:
        return None
    c, along, up, other = (value or 0.0 for value in values)
    a, b = along - c, up - c
    return (a, b, c) if close(2.5 * a - 3.5 * b + c, other, 1e-9) else None


def simultaneous(first: Link, second: Link) -> list[Value]:
    """For two linear equations in two variables."""
    names = sorted(first.variables | second.variables)
    if len(names) != 2 or not (one := _linear(first, names)) or not (other := _linear(second, names)):
        return []
    (a, b, c), (d, e, f) = one, other
    determinant = a * e - b * d
    if close(determinant, 0, 1e-9):
        return []
    found = ((b * f - c * e) / determinant, (c * d - a * f) / determinant)
    return [value_of(number(value), name) for name, value in zip(names, found, strict=True)]
