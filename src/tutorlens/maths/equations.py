"""Check what a statement says: arithmetic, identities, and whether one equation follows from another."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tutorlens.maths import expressions
from tutorlens.maths.expressions import Expression, apply, close
from tutorlens.maths.lexer import Token
from tutorlens.maths.statements import Side, Statement
from tutorlens.maths.units import FACTORS, UNITS

_ORDER = {"<": float.__lt__, ">": float.__gt__, "≤": float.__le__, "≥": float.__ge__}
_COMMONEST_FACTORS = (12, 60, 100, 1000)
_SCALE_WORDS = frozenset({"dozen", "dozens", "pair", "pairs", "tens", "hundreds", "thousands", "ones", "k"})
# With this many figures, a number may well have been rounded before it was used, as in 0.13333 × 60 = 8.
_FIGURES_OF_A_ROUNDED_NUMBER = 3


class Link(NamedTuple):
    """Two neighbouring sides of a statement."""

    left: Side
    relation: Token
    right: Side

    @property
    def variables(self) -> frozenset[str]:
        return self.left.variables | self.right.variables

    @property
    def difference(self) -> Expression:
        return apply("-", self.left.expression, self.right.expression)

    @property
    def is_equation(self) -> bool:
        return self.relation.text == "=" and not self.relation.spoken

    @property
    def is_inequality(self) -> bool:
        return self.relation.text in _ORDER

    def numbers(self) -> list[float]:
        return sorted(self.difference.numbers())


def links(statement: Statement) -> Iterator[Link]:
    """Those whose sides are whole and can be read in one way only."""
    last = len(statement.relations) - 1
    for position, relation in enumerate(statement.relations):
        left, right = statement.sides[position : position + 2]
        is_whole = (position > 0 or statement.opens_cleanly) and (position < last or statement.closes_cleanly)
        if is_whole and not left.is_ambiguous and not right.is_ambiguous:
            yield Link(left, relation, right)


def rounds_to(exact: float, stated: float, decimals: int) -> bool:
    """Rounded or cut off."""
    return abs(exact - stated) < 0.99 * 10.0**-decimals


def _slack(expression: Expression) -> float:
    """How far off, as a share, the result may be because of numbers that were rounded before they were used."""
    shares = [0.002 if value == math.pi else 0.0 for value in expression.numbers()]
    for value in expression.numbers():
        decimals = f"{value:.12g}".partition(".")[2]
        repeats = len(decimals) > 1 and decimals[-2:] in ("33", "66", "67")
        if value and (len(decimals.lstrip("0")) >= _FIGURES_OF_A_ROUNDED_NUMBER or repeats):
            shares.append(10.0 ** -len(decimals) / value)
    return sum(shares)


def _may_be_rounded(link: Link, value: float, stated: float) -> bool:
    """Rounding is plausible for money or after a division, but 2.5 × 3 = 7 and 1/2 + 1/3 = 1 are mistakes."""
    if link.relation.text == "≈":
        return abs(value - stated) <= 0.25 * abs(value) + 0.01
    if abs(value - stated) <= _slack(link.left.expression) * abs(value):
        return True
    if link.right.expression.operation == "/" or close(value, round(value)):
        return False
    decimals = link.right.decimals
    is_exact = all(part.operation in ("+", "-", "*", "number", "negative") for part in link.left.expression.parts())
    is_division = link.left.expression.operation in ("/", "÷", "sqrt") or "%" in _operations(link.right.expression)
    may_round = decimals > 1 or (not is_exact and (decimals > 0 or is_division))
    scale = 100 if link.right.expression.operation == "%" else 1
    return may_round and rounds_to(value * scale, stated * scale, decimals)


def _operations(expression: Expression) -> set[str]:
    return {part.operation for part in expression.parts()}


def _first_operand(expression: Expression) -> Expression:
    while len(expression.operands) == 2:
        expression = expression.operands[0]
    return expression


def _has_another_reading(link: Link, value: float, stated: float) -> bool:
    """People chain steps (3 + 4 = 7 × 2), use % loosely, change units on the way, and write 50 - 10% for 45."""
    chained = None if link.right.is_plain_number else _first_operand(link.right.expression).at()
    if chained is not None and close(value, chained):
        return True
    if link.right.expression.operation == "/" and value > 1 and close(value, link.right.expression.numbers()[0]):
        return not link.left.is_plain_number
    operations = _operations(link.difference)
    if "%" in operations and (close(value, stated * 100) or close(value * 100, stated)):
        return "%" in _operations(link.right.expression) and not link.left.is_plain_number
    if len({"%" in _operations(term) for term in _terms(link.left.expression)}) > 1:
        return True
    nouns = {UNITS.get(noun, noun.removesuffix("s")) for noun in (*link.left.nouns, *link.right.nouns)}
    if not _SCALE_WORDS.isdisjoint(link.left.nouns + link.right.nouns):
        return True
    measures = [UNITS[noun].dimension for noun in set(link.left.nouns) if noun in UNITS]
    mixes_money = measures == ["money"] and len(link.left.nouns) < len(_terms(link.left.expression))  # $1 - 65 cents
    if len(measures) > len(set(measures)) or mixes_money:
        return True
    ratio = max(abs(value / stated), abs(stated / value)) if value and stated else 0
    keeps_unit = bool(link.left.nouns and link.right.nouns and len(nouns) == 1)
    factors = FACTORS if measures else _COMMONEST_FACTORS
    return bool(nouns) and not keeps_unit and any(close(ratio, factor, 1e-6) for factor in factors)


def _converts(link: Link) -> bool | None:
    """For a plain conversion, such as 3 km = 3000 m."""
    if len(link.left.nouns) != 1 or len(link.right.nouns) != 1:
        return None
    left = UNITS.get(link.left.nouns[0])
    right = UNITS.get(link.right.nouns[0])
    if not left or not right or left == right or left.dimension != right.dimension or "day" in link.left.nouns[0]:
        return None
    value = (link.left.expression.at() or 0) * left.size / right.size
    stated = link.right.expression.at() or 0
    return close(value, stated, 1e-9) or (link.right.decimals > 0 and rounds_to(value, stated, link.right.decimals))


def arithmetic_holds(link: Link) -> bool | None:
    """For a link with no variable. None where it claims nothing that can be checked."""
    value = link.left.expression.at()
    stated = link.right.expression.at()
    if value is None or stated is None or link.relation.text == "≠":
        return None
    if link.is_inequality:
        is_comparable = link.left.nouns == link.right.nouns
        return _ORDER[link.relation.text](float(value), float(stated)) if is_comparable else None
    if link.left.is_plain_number and (link.left.nouns or (link.right.nouns and not _is_division(link))):
        return _converts(link)
    if close(value, stated):
        return True
    if link.left.is_plain_number:
        if not _is_rewriting(link):
            return None
    elif link.relation.spoken and not link.right.is_plain_number:
        return None
    if _may_be_rounded(link, value, stated):
        return True
    return None if _has_another_reading(link, value, stated) else False


def _is_rewriting(link: Link) -> bool:
    """Whether a plain number is said to equal another form of itself, and not to stand for an amount (10% = 5)."""
    left = link.left.expression.operation
    right = link.right.expression
    if link.relation.text == "becomes" and not (left == right.operation == "/"):
        return False
    if left in ("/", "%"):
        is_decimal_part = link.right.decimals > 0 and (right.at() or 0) < 1
        return right.operation in ("/", "%") or is_decimal_part or _is_division(link)
    is_decimal = link.left.decimals > 0 and right.operation in ("/", "%")
    return is_decimal or (not link.right.is_plain_number and not link.relation.spoken)


def _is_division(link: Link) -> bool:
    found = link.left.expression
    return found.operation == "/" and abs(found.at() or 0) > 1


def _has_brackets(expression: Expression) -> bool:
    return any(
        part.operation in ("*", "^", "negative") and any(inner.operation in "+-" for inner in part.operands)
        for part in expression.parts()
    )


def identity_holds(link: Link) -> bool | None:
    """For an expansion or a simplification. None for what may be an equation to solve, such as 3x + 4 = 2x + 9."""
    if link.relation.text not in ("=", "becomes") or not link.left.variables or not link.right.variables:
        return None
    left = link.left.expression
    right = link.right.expression
    if "variable" in (left.operation, right.operation) or not link.right.variables <= link.left.variables:
        return None
    same = expressions.equivalent(left, right)
    if same is not False:
        return same
    is_claim = _looks_expanded(link) or _looks_collected(left, right) or _looks_like_a_power_rule(left, right)
    return False if is_claim else None


def _looks_expanded(link: Link) -> bool:
    """Brackets on one side alone, and the same highest term on both: an equation to solve wouldn't lose that."""
    if _has_brackets(link.left.expression) == _has_brackets(link.right.expression):
        return False
    if link.relation.spoken or len(link.variables) > 1:
        return link.left.variables == link.right.variables
    left = expressions.quadratic(link.left.expression)
    difference = expressions.quadratic(link.difference)
    return bool(left and difference and not difference[0 if left[0] else 1])


def _looks_collected(left: Expression, right: Expression) -> bool:
    """Like terms on the left, and one such term on the right; or a quadratic's four terms, tidied."""
    terms = _terms(left)
    before = expressions.quadratic(left)
    after = expressions.quadratic(right)
    if before and after and before[0] and before[0] == after[0] and len(terms) > 3:
        return True
    return len(terms) > 1 and len(_terms(right)) == 1 and all(expressions.proportion(term, right) for term in terms)


def _looks_like_a_power_rule(left: Expression, right: Expression) -> bool:
    """One term on each side, with two powers or two variables combined on the left."""
    if "+" in _operations(left) | _operations(right) or "-" in _operations(left) | _operations(right):
        return False
    operations = [part.operation for part in left.parts()]
    raises_product = left.operation == "^" and left.operands[0].operation == "*"
    return operations.count("variable") > 1 or operations.count("^") > 1 or raises_product


def _terms(expression: Expression) -> list[Expression]:
    if expression.operation in ("+", "-"):
        return [term for operand in expression.operands for term in _terms(operand)]
    return [expression]


def follows(link: Link, earlier: Link) -> bool | None:
    """Whether an equation or inequality is a sound step from an earlier one in the same variables."""
    if link.variables != earlier.variables or link.is_inequality != earlier.is_inequality:
        return None
    factor = expressions.proportion(link.difference, earlier.difference)
    if link.is_inequality:
        if factor is None:
            is_linear = all((expressions.quadratic(own.difference) or (1,))[0] == 0 for own in (link, earlier))
            return False if is_linear else None
        signs = link.relation.text + earlier.relation.text
        same_way = signs in ("<<", ">>", "≤≤", "≥≥")
        turned = signs in ("<>", "><", "≤≥", "≥≤")
        return same_way if factor > 0 else turned
    if factor is not None:
        return True
    if len(link.variables) != 1:
        return None
    (name,) = link.variables
    for solved, other in ((link, earlier), (earlier, link)):
        found = expressions.roots(solved.difference)
        if found:
            verdicts = [satisfies(other, name, root, solved.right.decimals) for root in found]
            return True if any(verdicts) else None if None in verdicts else False
    return None


def holds_at(link: Link, solution: Mapping[str, float]) -> bool | None:
    """Whether an equation is true for these values of its variables."""
    left = link.left.expression.at(solution)
    right = link.right.expression.at(solution)
    if left is None or right is None or not link.is_equation:
        return None
    return close(left, right, 1e-9) or (None if close(left, right, 0.02) else False)


def satisfies(link: Link, name: str, value: float, decimals: int = 0) -> bool | None:
    """Whether a value solves an equation, exactly or as rounded to `decimals` places."""
    left = link.left.expression.at({name: value})
    right = link.right.expression.at({name: value})
    if left is None or right is None:
        return None
    if close(left, right, 1e-9):
        return True
    step = 10.0**-decimals
    around = [link.difference.at({name: value + offset}) or 0 for offset in (-0.99 * step, 0.99 * step)]
    return decimals > 0 and around[0] * around[1] < 0
