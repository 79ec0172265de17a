"""Expressions as trees, compared by meaning. Nothing is passed to `eval`, and what is too large has no value."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from msgspec import Struct

_LARGEST = 1e15  # floats hold whole numbers exactly up to here
# Two expressions that agree at these points are the same. Each variable takes them in its own proportion.
_POINTS = (0.7310, 1.3127, 2.1713, 3.4451)

_OPERATIONS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "÷": operator.truediv,  # unlike /, it never makes a fraction
    "^": math.pow,
    "negative": operator.neg,
    "%": lambda value: value / 100,
    "half": lambda value: value / 2,
    "double": lambda value: value * 2,
    "radians": math.radians,
    "sqrt": math.sqrt,
    "root": lambda value, n: -math.pow(-value, 1 / n) if value < 0 and n % 2 else math.pow(value, 1 / n),
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "ln": math.log,
    "log": math.log10,
}


class Expression(Struct, frozen=True, gc=False):
    """An operation on operands, or a leaf: "number" with its value, or "variable" with its name."""

    operation: str
    operands: tuple["Expression", ...] = ()
    value: float = 0.0
    name: str = ""

    def parts(self) -> Iterator["Expression"]:
        yield self
        for operand in self.operands:
            yield from operand.parts()

    def operations(self) -> set[str]:
        return {part.operation for part in self.parts()}

    def terms(self) -> list["Expression"]:
        if self.operation in ("+", "-"):
            return [term for operand in self.operands for term in operand.terms()]
        return [self]

    def variables(self) -> frozenset[str]:
        operands = self.operands
        if len(operands) == 2:
            return operands[0].variables() | operands[1].variables()
        return operands[0].variables() if operands else frozenset(self.name)

    def numbers(self) -> list[float]:
        if self.operation == "number":
            return [self.value]
        return [value for operand in self.operands for value in operand.numbers()]

    def at(self, values: Mapping[str, float] | None = None) -> float | None:
        """Its value, or None where it has none."""
        if self.operation == "number":
            return None if abs(self.value) > _LARGEST else self.value
        try:
            return self._value(values or {})
        except (ArithmeticError, ValueError, KeyError):
            return None

    def _value(self, values: Mapping[str, float]) -> float:
        operands = self.operands
        if not operands:
            result = values[self.name] if self.name else self.value
        elif len(operands) == 2:
            result = _OPERATIONS[self.operation](operands[0]._value(values), operands[1]._value(values))
        else:
            result = _OPERATIONS[self.operation](operands[0]._value(values))
        if abs(result) > _LARGEST:
            raise OverflowError
        return result


def number(value: float) -> Expression:
    return Expression("number", value=float(value))


def variable(name: str) -> Expression:
    return Expression("variable", name=name)


def apply(operation: str, *operands: Expression) -> Expression:
    return Expression(operation, operands)


def close(first: float, second: float, tolerance: float = 1e-12) -> bool:
    return math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance)


@lru_cache(maxsize=256)
def _points(names: frozenset[str]) -> list[dict[str, float]]:
    ordered = sorted(names)
    return [{name: point ** (1 + place / 3) + place / 7 for place, name in enumerate(ordered)} for point in _POINTS]


def _samples(first: Expression, second: Expression) -> list[tuple[float, float]]:
    """Both values at each point where both have one, if those are enough to judge by."""
    pairs = [(first.at(point), second.at(point)) for point in _points(first.variables() | second.variables())]
    defined = [(one, other) for one, other in pairs if one is not None and other is not None]
    return defined if len(defined) > 1 else []


def equivalent(first: Expression, second: Expression) -> bool | None:
    samples = _samples(first, second)
    return all(close(one, other, 1e-9) for one, other in samples) if samples else None


def proportion(first: Expression, second: Expression) -> float | None:
    """The constant, other than 0, that `second` is multiplied by to give `first`."""
    samples = _samples(first, second)
    if not samples or any(close(one, 0) or close(other, 0) for one, other in samples):
        return None
    ratios = [one / other for one, other in samples]
    return ratios[0] if all(close(ratio, ratios[0], 1e-9) for ratio in ratios) else None


def derivative(function: Expression) -> Expression | None:
    """Of a function of one variable. It is not tidied."""
    if not function.variables():
        return number(0)
    if not function.operands:
        return number(1)
    slopes = [slope for slope in map(derivative, function.operands) if slope is not None]
    if len(slopes) < len(function.operands) or len(function.variables()) > 1:
        return None
    u, v, du, dv = function.operands[0], function.operands[-1], slopes[0], slopes[-1]
    match function.operation:
        case "+" | "-" | "negative":
            return apply(function.operation, *slopes)
        case "*":
            return apply("+", apply("*", du, v), apply("*", u, dv))
        case "/":
            return apply("/", apply("-", du, apply("*", function, dv)), v)
        case "^" if not v.variables():
            return apply("*", apply("*", v, du), apply("^", u, apply("-", v, number(1))))
        case "^" if not u.variables():
            return apply("*", apply("*", function, dv), apply("ln", u))
    divisors = {"sqrt": apply("double", function), "ln": u, "tan": apply("^", apply("cos", u), number(2))}
    factors = {"sin": apply("cos", u), "cos": apply("negative", apply("sin", u))}
    if function.operation in divisors:
        return apply("/", du, divisors[function.operation])
    return apply("*", du, factors[function.operation]) if function.operation in factors else None


def quadratic(expression: Expression) -> tuple[float, float, float] | None:
    """The a, b and c for which it is ax² + bx + c in its one variable."""
    names = expression.variables()
    if len(names) != 1:
        return None
    (name,) = names
    values = [expression.at({name: point}) for point in (-1, 0, 1, *_POINTS[1:3])]
    if None in values:
        return None
    below, c, above, *others = (value or 0.0 for value in values)
    a = round((above + below) / 2 - c, 10)
    b = round((above - below) / 2, 10)
    fits = all(close(a * x * x + b * x + c, value, 1e-8) for x, value in zip(_POINTS[1:3], others, strict=True))
    return (a, b, c) if fits else None


def roots(expression: Expression) -> list[float] | None:
    """Where a linear or quadratic expression in one variable is 0."""
    coefficients = quadratic(expression)
    if coefficients is None:
        return None
    a, b, c = coefficients
    if not a:
        return [-c / b] if b else None
    discriminant = round(b * b - 4 * a * c, 9)
    if discriminant < 0:
        return []
    return sorted({(-b + sign * math.sqrt(discriminant)) / (2 * a) for sign in (-1, 1)})
