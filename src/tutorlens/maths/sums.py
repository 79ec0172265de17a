"""A quick screen for plain sums, such as 7 x 8 = 54, over whole histories.

Stored models' features are made from it, so what it finds is fixed. What users are told comes from the parser.
"""

import math
import operator
import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tutorlens.maths.text import NUMBER

_MOST_CHARS = 200
_MOST_EQUATIONS = 50
_SIGNS = str.maketrans("×·⋅÷−–—≈€£", "***/---~$$")
_LATEX = re.compile(r"\\(?:[dt]?frac\{([^{}]{1,40})\}\{([^{}]{1,40})\}|(?:text|mathrm)\{[^{}]{0,40}\}|[a-z]+|.)")
_LATEX_SIGNS = {"\\times": "*", "\\cdot": "*", "\\div": "/", "\\%": "%"}
_LATEX_SPACING = ("\\left", "\\right", "\\$", "\\,", "\\ ", "\\;", "\\text", "\\mathrm")
_UNIT = re.compile(r"[0-9%)]( ?(?:[a-z]{2,20}|(?<= )[gml])(?:[ /][a-z]{2,20}){0,2})(?= *[-+*/=x] *\$?[\d(.])")
_NOT_UNITS = re.compile(
    r"\b(?:and|or|is|st|nd|rd|th|so|to|by|then|times|plus|minus|half|twice|squared?|pi|sin|cos|log|ln|[a-z]?[xy])\b"
)
_OF = re.compile(r"(?:(?<=%)|(?<=/\d)|(?<=/\d\d)) of (?=\$?\d)")
_CHARS = "0123456789 .,+-*/^()%$x"
_EQUALS = re.compile(r"=(?=([-0-9 .,+*/^()%$x]{0,200}))")
_DECIMAL = r"[0-9]+(?:\.[0-9]+)?"
_SIMPLE_LEFT = re.compile(rf" *({_DECIMAL}) ?([-+*/x]) ?({_DECIMAL}(?: ?\+ ?{_DECIMAL})*) *")
_SIMPLE_RIGHT = re.compile(rf" ?\$?({_DECIMAL})(?: [a-wyz]|\.?$)")
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "x": operator.mul, "/": operator.truediv}
_BREAK = re.compile(r"[.,](?: |$)")
_PART = re.compile(rf"\d+ +\d+/\d+|{NUMBER}|[^ $]")
_ALGEBRA = re.compile(r"\dx(?!\d)|(?<![\d)% ]) *x|x(?! *\$?[\d(.])")
_OVER_A_FRACTION = re.compile(r"/ +\d+/\d|\d/\d+/\d+/\d")
_OPERATORS = frozenset("+-*/^x")
_UNFINISHED = re.compile(r"[^\W\d]\b|[:!²³π√½¼¾]\d|[²³π√½¼¾]| ?(?:r|R|rem\w*|with|and a|thousand|million|cents)\b")
_OPERATOR_ENDINGS = (
    *"√<>½¼¾²π",
    "half of",
    "times",
    "plus",
    "minus",
    " by",
    "twice",
    "sqrt",
    "root of",
    "log",
    "ln",
    "sin",
    "cos",
)
_WORD_AFTER_NUMBER = re.compile(r"\d ?([a-wyz][a-z]*)")
_SCALES = ("dozen", "hundred", "thousand", "million", "cent", "ten", "half", "quarter", "pair")
_LEADS_IN = re.compile(r"(?:(?<!total )\bof|\bat|\b(?:day|week|step|part|row|line|round)) \$?$", re.IGNORECASE)
_UNIT_FACTORS = (2, 3, 4, 7, 8, 10, 12, 16, 24, 36, 52, 60, 100, 365, 1000, 3600)


class Equation(NamedTuple):
    start: int
    end: int
    correct: bool
    # What the left side comes to.
    value: float


class _Parser:
    """Recursive descent over + − × ÷ ^ % and brackets."""

    def __init__(self, parts: list[str]) -> None:
        self._parts = ["", *reversed(parts)]

    def whole(self) -> float:
        value = self._sum()
        if self._parts != [""] or not math.isfinite(value):
            raise ValueError("not an expression")
        return value

    def _sum(self) -> float:
        value = self._product()
        while self._parts[-1] in ("+", "-"):
            value += self._product() if self._parts.pop() == "+" else -self._product()
        return value

    def _product(self) -> float:
        value = self._power()
        while (sign := self._parts[-1]) in ("*", "x", "/", "("):
            if sign != "(":
                self._parts.pop()
            value = value / self._power() if sign == "/" else value * self._power()
        return value

    def _power(self) -> float:
        part = self._parts.pop()
        if part == "-":
            return -self._power()
        if part == "(":
            value = self._sum()
            if self._parts.pop() != ")":
                raise ValueError("unclosed bracket")
        elif " " in part:
            whole, top, bottom = map(float, part.replace("/", " ").split())
            value = whole + top / bottom
        else:
            value = float(part.replace(",", ""))
        if self._parts[-1] == "%":
            self._parts.pop()
            value /= 100
        if self._parts[-1] == "^":
            self._parts.pop()
            value = math.pow(value, self._power())
        return value


def _value(parts: list[str]) -> float | None:
    try:
        return _Parser(parts).whole()
    except (ValueError, IndexError, ArithmeticError):
        return None


@lru_cache(maxsize=1024)
def evaluate(expression: str) -> float | None:
    """The value of a plain arithmetic expression, or None."""
    return _value(_PART.findall(_plain(expression))) if len(expression) <= _MOST_CHARS else None


def _unlatex(match: re.Match[str]) -> str:
    command = match[0]
    if match[1]:
        is_mixed_number = (
            match.string[max(0, match.start() - 1) : match.start()].isdecimal() and (match[1] + match[2]).isdecimal()
        )
        if is_mixed_number:
            return f"{match[1]}/{match[2]}".rjust(len(command))
        return f"(({match[1]})/({match[2]})".ljust(len(command) - 1) + ")"
    if command[1] in "()[]":
        return "; "
    return (
        " " * len(command)
        if command.startswith(_LATEX_SPACING)
        else _LATEX_SIGNS.get(command, command).ljust(len(command))
    )


def _plain(text: str) -> str:
    """One spelling for each sign. The length stays the same, so that spans hold for the original."""
    if not text.isascii():
        text = text.translate(_SIGNS)
    if "\\" in text or "{" in text:
        text = _LATEX.sub(_unlatex, text).replace("{", "(").replace("}", ")")
    if "**" in text:
        text = text.replace("**", "  ")
    return _OF.sub(" *  ", text) if " of " in text and ("%" in text or "/" in text) else text


def _without_units(match: re.Match[str]) -> str:
    return match[0] if _NOT_UNITS.search(match[1]) else match[0][0].ljust(len(match[0]))


def equations(text: str) -> list[Equation]:
    """The equations that can be checked. Algebra, and anything that could be read two ways, is left out."""
    plain = _plain(text)
    bare = _UNIT.sub(_without_units, plain)
    found: list[Equation] = []
    for sign in islice(_EQUALS.finditer(bare), _MOST_EQUATIONS):
        position = sign.start()
        left, right = _left_side(bare, position), _BREAK.split(sign[1], 1)[0].rstrip(" $*,.(x")
        start, end = position - len(left.lstrip()), position + 1 + len(right)
        if left and not _UNFINISHED.match(bare, end) and (verdict := _check(left, right)):
            correct, value = verdict
            if correct or not _has_another_reading(plain, start, end, value, right):
                found.append(Equation(start, end, correct, value))
    return found


def wrong_equations(text: str) -> list[Equation]:
    if is_plainly_right(text):
        return []
    return [equation for equation in equations(text) if not equation.correct]


@lru_cache(maxsize=1024)
def is_plainly_right(text: str) -> bool:
    """A short cut for the commonest step, "… a × b = c …" or a longer sum, which spares it the parser."""
    before, _, after = text.partition("=")
    if "=" in after:
        return False
    run = before[len(before.rstrip(_CHARS)) :].lstrip(",.")
    left, right = _SIMPLE_LEFT.fullmatch(run.replace("$", "")), _SIMPLE_RIGHT.match(after)
    if not left or not right or len(run) > _MOST_CHARS:
        return False
    first, sign, rest = float(left[1]), left[2], left[3].split("+")
    if (len(rest) > 1 and sign != "+") or not (second := sum(map(float, rest))):
        return False
    return math.isclose(_OPERATIONS[sign](first, second), float(right[1]), rel_tol=1e-13)


def _left_side(text: str, equals: int) -> str:
    """The run of arithmetic before an equals sign, or nothing if that is only the tail of a longer expression."""
    before = text[max(0, equals - _MOST_CHARS) : equals]
    outside = before.rstrip(_CHARS)
    run = before[len(outside) :]
    if ". " in run or ", " in run:
        return _BREAK.split(run)[-1]
    if not outside:
        return run if len(run) < _MOST_CHARS else ""
    touches = not run.startswith(" ") and outside[-1] not in "\n=`\"'"
    return "" if touches or outside.endswith(_OPERATOR_ENDINGS) else run


def _has_another_reading(text: str, start: int, end: int, value: float, right: str) -> bool:
    """Whether words around a wrong-looking equation may change its meaning: mixed units, "4 groups of", "Day 1 -"."""
    units = {word.removesuffix("s") for word in _WORD_AFTER_NUMBER.findall(text[start : text.find("=", start)])}
    if _LEADS_IN.search(text[max(0, start - 20) : start]) or len(units) > 1 or not units.isdisjoint(_SCALES):
        return True
    stated, after = evaluate(right), _WORD_AFTER_NUMBER.match(text, end - 1)
    changes_unit = units and not (after and after[1].removesuffix("s") in units)
    return bool(changes_unit and stated and value) and any(
        math.isclose(max(value / (stated or 1), (stated or 1) / value), factor) for factor in _UNIT_FACTORS
    )


def _check(left: str, right: str) -> tuple[bool, float] | None:
    if _OVER_A_FRACTION.search(left):
        return None
    if "x" in left + right and (_ALGEBRA.search(left) or _ALGEBRA.search(right)):
        return None
    left_parts, right_parts = _PART.findall(left), _PART.findall(right)
    while left_parts[:1] == ["("] and left_parts.count("(") > left_parts.count(")"):
        del left_parts[0]
    while right_parts[-1:] == [")"] and right_parts.count(")") > right_parts.count("("):
        del right_parts[-1]
    if left.startswith(" - ") or _OPERATORS.isdisjoint(left_parts[1:]):
        return None
    if left.startswith("- "):  # a list's bullet
        del left_parts[0]
    value, stated = _value(left_parts), _value(right_parts)
    if value is None or stated is None:
        return None
    if math.isclose(value, stated, rel_tol=1e-13, abs_tol=1e-12):
        return True, value
    # People chain steps (3 + 4 = 7 × 2 = 14), round, and use % loosely.
    first = _value(right_parts[:1])
    if first is not None:
        # Rounding is plausible for money or after a division, but 2.5 × 3 = 7 and 1/2 + 1/3 = 1 are mistakes.
        places = len(right_parts[0].partition(".")[2])
        is_quotient = "/" in left_parts and (places or len(left_parts) == 3) and abs(value - round(value)) > 1e-9
        tolerance = 10.0**-places if (is_quotient or places > 1) and len(right_parts) < 3 else 0
        readings = (value, value * 100) if "%" in left + right else (value,)
        if any(abs(reading - first) <= max(0.99 * tolerance, 1e-9) for reading in readings):
            return True, value
    return None if "%" in left and not {"+", "-"}.isdisjoint(left_parts) else (False, value)
