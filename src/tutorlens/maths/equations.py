"""Check what a statement says: arithmetic, identities, and whether one equation follows from another."""

import math
from collections.abc import Iterator, Mapping

from msgspec import Struct

from tutorlens.maths import expressions
from tutorlens.maths.expressions import Expression, apply, close
from tutorlens.maths.lexer import Token
from tutorlens.maths.statements import Side, Statement
from tutorlens.maths.units import FACTORS, UNITS, converted, unit_of

_ORDER = {"<": float.__lt__, ">": float.__gt__, "≤": float.__le__, "≥": float.__ge__}
_COMMONEST_FACTORS = (12, 60, 100, 1000)
_SCALE_WORDS = frozenset({"dozen", "dozens", "pair", "pairs", "tens", "hundreds", "thousands", "ones", "k"})
# With this many figures, a number may well have been rounded before it was used, as in 0.13333 × 60 = 8.
_FIGURES_OF_A_ROUNDED_NUMBER = 3


class Link(Struct, frozen=True, gc=False):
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
    is_division = link.left.expression.operation in ("/", "÷", "sqrt") or "%" in link.right.expression.operations()
    may_round = decimals > 1 or (not is_exact and (decimals > 0 or is_division))
    scale = 100 if link.right.expression.operation == "%" else 1
    return may_round and rounds_to(value * scale, stated * scale, decimals)


def _runs_on(link: Link, value: float) -> bool:
    """Whether the right side goes on from the left's value, as in 3 + 4 = 7 × 2. Brackets say that it doesn't."""
    if link.left.first.text == link.right.first.text == "(":
        return False
    opening = link.right.expression
    while len(opening.operands) == 2:
        opening = opening.operands[0]
        if (own := opening.at()) is not None and close(value, own):
            return True
    return False


def _has_another_reading(link: Link, value: float, stated: float) -> bool:
    """People chain steps, use % loosely, change units on the way, and write 50 - 10% for 45."""
    left, right = link.left, link.right
    if not right.is_plain_number and _runs_on(link, value):
        return True
    if right.expression.operation == "/" and value > 1 and close(value, right.expression.numbers()[0]):
        return not left.is_plain_number
    if right.first.count is not None and close(value, right.first.count):  # 6 + 2 = 8 quarters
        return True
    if "log" in link.difference.operations() or _may_be_algebra(left) or _may_be_algebra(right):
        return True
    if "%" in link.difference.operations() and (close(value, stated * 100) or close(value * 100, stated)):
        return "%" in link.right.expression.operations() and (not left.is_plain_number or _is_division(link))
    if len({"%" in term.operations() for term in link.left.expression.terms()}) > 1:
        return True
    nouns = {UNITS.get(noun, noun.removesuffix("s")) for noun in (*link.left.nouns, *link.right.nouns)}
    if not _SCALE_WORDS.isdisjoint(link.left.nouns + link.right.nouns):
        return True
    measures = [UNITS[noun].dimension for noun in set(link.left.nouns) if noun in UNITS]
    mixes_money = measures == ["money"] and len(link.left.nouns) < len(link.left.expression.terms())  # $1 - 65 cents
    if len(measures) > len(set(measures)) or mixes_money:
        return True
    ratio = max(abs(value / stated), abs(stated / value)) if value and stated else 0
    keeps_unit = bool(link.left.nouns and link.right.nouns and len(nouns) == 1)
    factors = FACTORS if measures else _COMMONEST_FACTORS
    return bool(nouns) and not keeps_unit and any(close(ratio, factor, 1e-6) for factor in factors)


def _may_be_algebra(side: Side) -> bool:
    """Whether what was read as a unit may be a variable, as the m of 9m² + 12."""
    letters = [noun for noun in side.nouns if len(noun) == 1]
    return 0 < len(letters) < len(side.expression.terms())


def conversion_holds(amount: float, nouns: tuple[str, ...], right: Side) -> bool | None:
    """For a plain conversion, such as 3 km = 3000 m. A day and a week may be working ones."""
    source, target = unit_of(nouns), unit_of(right.nouns)
    value = converted(amount, source, target)
    stated = right.expression.at()
    if value is None or stated is None or source == target:
        return None
    if close(value, stated, 1e-9) or (right.decimals > 0 and rounds_to(value, stated, right.decimals)):
        return True
    return None if source == UNITS["day"] or (source == UNITS["week"] and close(stated, 5 * amount)) else False


def _comparison_holds(link: Link, value: float, stated: float) -> bool | None:
    left, right = link.left, link.right
    if left.nouns != right.nouns:
        in_one_unit = converted(value, unit_of(left.nouns), unit_of(right.nouns))
        return None if in_one_unit is None else _ORDER[link.relation.text](round(in_one_unit, 9), stated)
    if _may_be_algebra(left) or _may_be_algebra(right):
        return None
    return _ORDER[link.relation.text](round(value, 12), round(stated, 12))


def arithmetic_holds(link: Link, value: float | None) -> bool | None:
    """For a link with no variable, whose left side has this value. None where it claims nothing that can be checked."""
    stated = link.right.expression.at()
    if value is None or stated is None or link.relation.text == "≠":
        return None
    if link.relation.text in _ORDER:
        return _comparison_holds(link, value, stated)
    if (link.left.nouns or (link.right.nouns and not _is_division(link))) and link.left.is_plain_number:
        holds = conversion_holds(value, link.left.nouns, link.right)
        return holds if holds or link.relation.text == "=" else None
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
    if left in ("/", "%") or (link.left.first.count and link.left.first.value % 1):
        is_decimal_part = link.right.decimals > 0 and (right.at() or 0) < 1
        return right.operation in ("/", "%") or is_decimal_part or _is_division(link)
    is_fraction = right.operation in ("/", "%") or bool(link.right.first.count and right.value % 1)
    is_decimal = link.left.decimals > 0 and is_fraction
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
    if "i" in link.variables or not link.difference.operations().isdisjoint(("sin", "cos", "tan", "ln")):
        return None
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
    terms = left.terms()
    before = expressions.quadratic(left)
    after = expressions.quadratic(right)
    if before and after and before[0] and before[0] == after[0] and len(terms) > 3:
        return True
    return len(terms) > 1 and len(right.terms()) == 1 and all(expressions.proportion(term, right) for term in terms)


def _looks_like_a_power_rule(left: Expression, right: Expression) -> bool:
    """One term on each side, with two powers or two variables combined on the left."""
    if "+" in left.operations() | right.operations() or "-" in left.operations() | right.operations():
        return False
    operations = [part.operation for part in left.parts()]
    raises_product = left.operation == "^" and left.operands[0].operation == "*"
    return operations.count("variable") > 1 or operations.count("^") > 1 or raises_product


def follows(link: Link, earlier: Link) -> bool | None:
    """Whether an equation or inequality is a sound step from an earlier one in the same variables."""
    if not link.variables or link.variables != earlier.variables or link.is_inequality != earlier.is_inequality:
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
