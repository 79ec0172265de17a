"""Read an answer, and compare two by meaning."""

import math
import re
from collections.abc import Sequence
from itertools import combinations
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tutorlens.maths import expressions
from tutorlens.maths.equations import Link, follows, rounds_to
from tutorlens.maths.expressions import Expression, apply, close, number
from tutorlens.maths.numerals import COUNTS
from tutorlens.maths.statements import Side, Statement, side_of
from tutorlens.maths.units import CURRENCIES, MONEY, Unit, converted, unit_of

_SIGNED = r"([-−]? ?\d{1,9}(?:\.\d{1,9})?)"
# Answers of several numbers, which the parser would take apart.
_COMPOUNDS = {
    "time": re.compile(r"(?<![\d:.])([012]?\d)(?::|\.(?=\d\d ?[ap]\.?m))([0-5]\d)(?![\d:]|\.\d)", re.IGNORECASE),
    "ratio": re.compile(r"(?<![\d:.])(\d{1,9}) ?: ?(\d{1,9})(?: ?: ?(\d{1,9}))?(?![\d:]|\.\d)"),
    "remainder": re.compile(r"(\d{1,9}),? ?(?:r|rem|(?:with a )?remainder(?: of)?)\.? ?(\d{1,9})\b", re.IGNORECASE),
    "point": re.compile(rf"\( ?{_SIGNED} ?, ?{_SIGNED} ?\)"),
}
_MAY_BE_COMPOUND = re.compile(r"\d(?: ?: ?\d|,? ?[rR]| with a r|\.\d\d ?[ap])|\([^()]{1,12},")
_HOURS = {word: hour for word, hour in COUNTS.items() if 0 < hour < 13} | {str(hour): hour for hour in range(1, 13)}
_MINUTES = {"half past": 30, "quarter past": 15, "quarter to": 45}
_SPOKEN_TIME = re.compile(rf"({'|'.join(_MINUTES)}) ({'|'.join(_HOURS)})\b")
_CHOICE = re.compile(
    r"(?<![\w'’°])([B-E]|A(?! [a-z]))(?![\w'’]| ?=)|^\W*(?:option |it'?s |is it |i think )?([a-e])(?:[,.)?]|$|"
    r" because| cos)"
)
_OPTION_MARK = re.compile(r"(?<!\S)\(?([A-Ea-e])\) ")
_MONEY_SIGNS = ("$", *CURRENCIES)


class Value(Struct, frozen=True, gc=False):
    """One thing that an answer gives."""

    kind: Literal["number", "expression", "relation", "time", "ratio", "remainder", "point", "choice"]
    start: int
    end: int
    # For a number or an expression.
    side: Side | None = None
    unit: Unit | None = None
    # For an equation or an inequality: each of its links.
    links: tuple[Link, ...] = ()
    # For the other kinds.
    parts: tuple[float, ...] = ()
    # The x of x = 3.
    name: str = ""
    # Whether it follows an equals sign, or a word such as "is".
    is_result: bool = False

    @property
    def expression(self) -> Expression:
        return self.side.expression if self.side else number(math.nan)

    @property
    def amount(self) -> float | None:
        return self.side.expression.at() if self.side and self.kind == "number" else None


def value_of(expression: Expression, name: str = "") -> Value:
    """A value that was worked out, and so has no place in a text."""
    side = side_of(expression)
    return Value("expression" if side.variables else "number", 0, 0, side, name=name)


def _spoken_time(match: re.Match[str]) -> Value:
    hour = _HOURS[match[2]] - (match[1] == "quarter to")
    return Value("time", *match.span(), parts=(hour, _MINUTES[match[1]]), is_result=True)


def _compounds(text: str) -> list[Value]:
    found = list(map(_spoken_time, _SPOKEN_TIME.finditer(text.lower())))
    for kind in ("time", "ratio", "remainder", "point") if _MAY_BE_COMPOUND.search(text) else ():
        for match in _COMPOUNDS[kind].finditer(text):
            if not any(own.start < match.end() and match.start() < own.end for own in found):
                parts = tuple(float(part.replace("−", "-").replace(" ", "")) for part in match.groups() if part)
                found.append(Value(kind, *match.span(), parts=parts, is_result=True))
    return found


def _unit(side: Side, text: str) -> Unit | None:
    if side.nouns and (unit := unit_of(side.nouns)):
        return unit
    return MONEY if text[max(0, side.start - 1) : side.start] in _MONEY_SIGNS and text.count("$") != 2 else None


def _outcome(statement: Statement, text: str) -> Value:
    sides = statement.sides
    last = sides[-1]
    if not statement.relations:
        is_result = len(statement.before) > 1 and statement.before[-1].kind == "relation"
        unit = _unit(last, text)
        return Value(
            "expression" if last.variables else "number", last.start, last.end, last, unit, (), (), "", is_result
        )
    chain = tuple(map(Link, sides, statement.relations, sides[1:]))
    name = sides[0].expression.name
    if not name and sides[-2].variables and chain[-1].is_equation and not last.variables:
        return Value("relation", statement.start, statement.end, links=chain, is_result=True)
    if any(link.is_inequality and (link.variables or not link.relation.spoken) for link in chain):
        return Value("relation", statement.start, statement.end, links=chain, is_result=True)
    unit = _unit(last, text)
    return Value("expression" if last.variables else "number", last.start, last.end, last, unit, chain, (), name, True)


def _with_both_signs(value: Value, side: Side, before: Value | None) -> list[Value]:
    """The two values of "± value", or of "before ± value"."""
    centre = before.expression if before else number(0)
    both = [replace(side, expression=apply(sign, centre, side.expression)) for sign in "+-"]
    start = before.start if before else value.start
    return [replace(value, side=own, start=start, is_result=True, links=()) for own in both]


def values(sentence: str, statements: Sequence[Statement]) -> list[Value]:
    """What a sentence gives, in order: for a chain such as 3 + 4 = 7, what it ends on."""
    compounds = _compounds(sentence)
    found: list[Value] = []
    for statement in statements:
        value = _outcome(statement, sentence)
        is_in_a_name = statement.before and sentence[statement.sides[0].start - 1].isalpha()  # as in H0
        if is_in_a_name or (compounds and any(own.start < value.end and value.start < own.end for own in compounds)):
            continue
        if value.side and statement.before and statement.before[-1].text == "±":
            has_centre = found and len(statement.before) > 1 and statement.before[-2].end == found[-1].end
            found += _with_both_signs(value, value.side, found.pop() if has_centre else None)
        else:
            found.append(value)
    return sorted(found + compounds, key=lambda value: value.start) if compounds else found


def choice(text: str) -> Value | None:
    """The letter of a multiple-choice answer. Of several, the last: the others are taken to be ruled out."""
    found = list(_CHOICE.finditer(text))
    if not found:
        return None
    letter = found[-1][1] or found[-1][2]
    return Value("choice", *found[-1].span(), parts=(ord(letter.upper()),))


def options(problem: str) -> dict[str, str]:
    """The choices that a problem lists, as in "A) 9 B) 15", by letter."""
    pieces = _OPTION_MARK.split(problem) if problem.count(") ") > 1 else []
    found = dict(zip([letter.upper() for letter in pieces[1::2]], pieces[2::2], strict=True))
    return found if len(found) > 1 else {}


def _is_reducible(expression: Expression) -> bool:
    parts = expression.numbers()
    is_fraction = any(part.operation == "/" for part in expression.parts()) and len(parts) == 2
    return is_fraction and all(part.is_integer() for part in map(float, parts)) and math.gcd(*map(int, parts)) > 1


def _same_number(given: Value, expected: Value) -> bool | None:
    amount = given.amount
    wanted = expected.amount
    if amount is None or wanted is None or given.side is None or expected.side is None:
        return None
    if given.unit and expected.unit and given.unit != expected.unit:
        in_one_unit = converted(amount, given.unit, expected.unit)
        if in_one_unit is None:
            return None if close(amount, wanted) else False
        return close(in_one_unit, wanted, 1e-9)
    if close(amount, wanted, 1e-9):
        return True
    given_scale = 100 if given.side.expression.operation == "%" else 1
    wanted_scale = 100 if expected.side.expression.operation == "%" else 1
    if given_scale != wanted_scale and close(amount * given_scale, wanted * wanted_scale, 1e-9):
        return wanted_scale == 100 or None  # 25 for 25% will do, but not the other way round
    unit = given.unit or expected.unit
    may_be_cents = unit and unit.dimension == MONEY.dimension and not (given.unit and expected.unit)
    if may_be_cents and (close(amount, wanted * 100) or close(amount * 100, wanted)):
        return None
    if abs(amount - wanted) > 0.1:  # further than any rounding goes
        return False
    decimals = min((own.decimals for own in (given.side, expected.side) if own.decimals), default=0)
    is_exact = close(wanted, round(wanted, 2)) and close(amount, round(amount, 2))
    if decimals and not is_exact and rounds_to(amount * given_scale, wanted * given_scale, decimals):
        return None
    return False


def _order(link: Link) -> tuple[bool, float | None, float | None]:
    """The same for 3 < 5 and 5 > 3."""
    first, second = (link.right, link.left) if link.relation.text in ">≥" else (link.left, link.right)
    return link.is_inequality, first.expression.at(), second.expression.at()


def _same_relation(given: Value, expected: Value) -> bool | None:
    if not given.links or len(given.links) != len(expected.links):
        return None
    if not any(link.variables for link in given.links + expected.links):
        if [own.numbers() for own in given.links] != [own.numbers() for own in expected.links]:
            return None
        return (
            list(map(_order, given.links)) == list(map(_order, expected.links))
            if given.links[0].is_inequality
            else None
        )
    verdicts = [[follows(ours, theirs) for theirs in expected.links] for ours in given.links]
    if all(True in row for row in verdicts):
        return True
    return None if any(None in row for row in verdicts) else False


def _same_parts(given: Value, expected: Value) -> bool | None:
    if given.parts == expected.parts:
        return True
    if len(given.parts) != len(expected.parts):
        return None
    if given.kind == expected.kind == "time":
        return (given.parts[0] - expected.parts[0]) % 12 == 0 and given.parts[1] == expected.parts[1]
    if "ratio" in (given.kind, expected.kind):
        pairs = zip(given.parts, expected.parts, strict=True)
        is_in_proportion = all(ours * expected.parts[0] == theirs * given.parts[0] for ours, theirs in pairs)
        return None if is_in_proportion else False
    return False


def same(given: Value, expected: Value) -> bool | None:
    """Whether they mean the same. None where that can't be told, or is a matter of taste."""
    if given.kind == expected.kind == "number":
        return _same_number(given, expected)
    kinds = {given.kind, expected.kind}
    if kinds == {"expression"}:
        is_comparable = given.side and expected.side and given.side.variables <= expected.side.variables | {"c"}
        is_clear = not any(own.side and own.side.is_ambiguous for own in (given, expected))
        verdict = expressions.equivalent(given.expression, expected.expression) if is_comparable else None
        return verdict if verdict or is_clear else None
    if "relation" in kinds:
        return _same_relation(given, expected)
    if len(kinds) == 1 or kinds == {"time", "ratio"}:
        return _same_parts(given, expected)
    if given.kind == "remainder" and expected.expression.operation in "/÷":
        numbers = expected.expression.numbers()
        return given.parts == divmod(numbers[0], numbers[1]) if len(numbers) == 2 and numbers[1] else None
    if given.kind == "remainder" and expected.amount is not None and expected.amount.is_integer():
        return given.parts == (expected.amount, 0)
    return None


def _is_simplest(value: Value) -> bool:
    return value.side is not None and value.side.is_plain_number and not _is_reducible(value.expression)


def _is_solved(link: Link) -> bool:
    return "variable" in (link.left.expression.operation, link.right.expression.operation)


def _is_tidy(expression: Expression) -> bool:
    """Whether no sum is left to work out, and no like terms to collect."""
    has_sum = any(part.operation in ("+", "-", "*") and not part.variables() for part in expression.parts())
    return not has_sum and not any(expressions.proportion(*pair) for pair in combinations(expression.terms(), 2))


def is_finished(given: Value, expected: Value) -> bool:
    """Whether an answer of the right value is also in the form that was wanted: 2/3, and not 12/18 or 1 - 1/3."""
    if given.kind == "relation":
        is_as_expected = bool(expected.links) and given.links[0].numbers() == expected.links[0].numbers()
        return is_as_expected or all(map(_is_solved, given.links))
    if given.side is None or expected.side is None:
        return True
    if given.side.is_plain_number:
        return _is_simplest(given) or _is_reducible(expected.expression)
    if given.kind == "expression" and not expected.end:  # it was worked out, and so shows no form
        return _is_tidy(given.expression)
    return sorted(given.expression.numbers()) == sorted(expected.expression.numbers())


def _agree(ours: Value, theirs: Value) -> bool | None:
    return False if ours.name and theirs.name and ours.name != theirs.name else same(ours, theirs)


def same_sets(given: Sequence[Value], expected: Sequence[Value]) -> bool | None:
    """For answers of several values, such as roots, in any order."""
    if len(given) == len(expected) == 1:
        return _agree(given[0], expected[0])
    verdicts = [[_agree(ours, theirs) for theirs in expected] for ours in given]
    if all(True in row for row in verdicts) and all(True in column for column in zip(*verdicts, strict=True)):
        return True
    return None if any(None in row for row in verdicts) else False
