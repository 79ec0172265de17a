"""What a text's maths says, and whether it holds. Whether the writer asserts it is not decided here."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tutorlens.maths import expressions
from tutorlens.maths.equations import Link, arithmetic_holds, follows, holds_at, identity_holds, links
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.statements import Statement
from tutorlens.maths.units import UNITS

_MAY_CLAIM = re.compile(
    r"[=<>≈≤≥]|\\[lg]e|[\d)²³%xy*$}][ *$\\),]{0,8}(?:\w{1,20} )?(?:is|equals|makes?|gives|comes|would|will|becomes|"
    r"which|simplifies|reduces|expands|leaves|to get|turns|factor\w*|in an?|in one|in 1)\b|(?:squared|"
    r"cubed|two|three|four|five|six|seven|eight|nine|ten) (?:is|makes?)\b|s are \d"
)
_DERIVATIVE = re.compile(r"(?:derivative of|differentiating|d/dx|\{d\}\{dx\})\W*$", re.IGNORECASE)
_NUMBER_BOND = re.compile(r"(?<!\d, )(?<![\d./,])(\d{1,6}) and (\d{1,6}) make (\d{1,6})(?![\d/]|[.,]\d| [a-z]+s\b)")
_WITH_REMAINDER = re.compile(
    r"(?<![\d.,])(\d{1,9}) ?(?:÷|/|\\div|divided by) ?(\d{1,9}) ?(?:=|is) ?(\d{1,9}),? (?:r|remainder) ?(\d{1,9})\b"
)
_COUNTS = {name: value for value, name in enumerate("two three four five six seven eight nine ten".split(), 2)}  # noqa: SIM905
_TIMES_TABLE = re.compile(rf"\b({'|'.join(_COUNTS)}) ({'|'.join(_COUNTS)})e?s are (\d+)\b", re.IGNORECASE | re.ASCII)
_UNIT_FACT = re.compile(
    r"(?<![\d,])(\d[\d,]{0,12})\W{1,4}([a-z]+)\W{1,3}(?:in|makes?(?: up)?) (?:a|an|one|1|each|every)\W{1,3}([a-z]+)"
)
_DIFFERENT = "The two sides are not the same."


class Claim(NamedTuple):
    """A relation between two sides. `start` and `end` are places in the whole text."""

    # The position of its sentence.
    sentence: int
    start: int
    end: int
    # None where it can't be judged by itself.
    holds: bool | None
    # What is wrong with it, if it doesn't hold.
    fault: str = ""
    # What its left side comes to, if it is a sum with no variable.
    value: float | None = None
    # Set for an equation or inequality with unknowns, which holds only if it follows from another.
    equation: Link | None = None


def _shown(value: float | None) -> str:
    return f"{value or 0:.10g}"


def _sum(link: Link) -> Claim:
    value = link.left.expression.at()
    holds = arithmetic_holds(link)
    if holds is not False:
        fault = ""
    elif link.is_inequality:
        fault = "This comparison is false."
    elif link.left.expression.operation == "number":
        fault = _DIFFERENT
    else:
        fault = f"The left side comes to {_shown(value)}."
    return Claim(0, link.left.start, link.right.end, holds, fault, value)


def _in_statement(statement: Statement, text: str) -> Iterator[Claim]:
    if _DERIVATIVE.search(text, max(0, statement.start - 30), statement.start):
        left, right = statement.sides[:2]
        is_clear = statement.closes_cleanly and left.expression.operation != "variable"
        holds = expressions.is_derivative(right.expression, left.expression) if is_clear else None
        yield Claim(0, left.start, right.end, holds, "That is not the derivative.")
        return
    for link in links(statement):
        is_written = not link.relation.spoken
        if not link.variables:
            claim = _sum(link)
            if claim.holds is not None or is_written:
                yield claim
        elif (identity := identity_holds(link)) is not None or is_written:
            is_condition = identity is not True and (link.is_equation or link.is_inequality)
            yield Claim(0, link.left.start, link.right.end, identity, _DIFFERENT, None, link if is_condition else None)


def _in_words(text: str) -> Iterator[Claim]:
    """ "4 and 7 make 10", and "100 metres in a kilometre"."""
    for division in _WITH_REMAINDER.finditer(text):
        dividend, divisor, quotient, remainder = map(int, division.groups())
        if divisor:
            fault = "It comes to {} remainder {}.".format(*divmod(dividend, divisor))
            yield Claim(0, *division.span(), dividend == divisor * quotient + remainder, fault)
    for bond in _NUMBER_BOND.finditer(text):
        first, second, stated = map(int, bond.groups())
        yield Claim(0, *bond.span(), stated in (first + second, first * second), f"They make {first + second}.")
    for row in _TIMES_TABLE.finditer(text):
        product = _COUNTS[row[1].casefold()] * _COUNTS[row[2].casefold()]
        yield Claim(0, *row.span(), row[3] == str(product), f"They are {product}.")
    for fact in _UNIT_FACT.finditer(text):
        small = UNITS.get(fact[2])
        large = UNITS.get(fact[3])
        if small and large and small.dimension == large.dimension and small.size < large.size:
            count = large.size / small.size
            holds = expressions.close(count, float(fact[1].replace(",", "")), 1e-9)
            yield Claim(0, *fact.span(), holds, f"There are {_shown(count)}.")


def claims_in(sentences: Sequence[Sentence]) -> list[Claim]:
    """Those of one text, in order."""
    found = []
    for position, sentence in enumerate(sentences):
        text = sentence.text
        if _MAY_CLAIM.search(text):
            own = [claim for part in sentence.statements if part.relations for claim in _in_statement(part, text)]
            for claim in (*own, *_in_words(text)):
                start = sentence.start + claim.start
                found.append(claim._replace(sentence=position, start=start, end=sentence.start + claim.end))
    return found


def step_holds(equation: Link, earlier: Sequence[Link], solution: Mapping[str, float]) -> bool | None:
    """Whether it follows from any earlier equation, or is true of the problem's solution."""
    verdicts = [follows(equation, own) for own in earlier]
    verdicts.append(holds_at(equation, solution))
    if True in verdicts:
        return True
    return False if False in verdicts else None
