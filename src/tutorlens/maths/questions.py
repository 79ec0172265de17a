"""What a text may be asking, where its own maths gives the answer: "3/4 of 28", "2x + 6 = 14".

Which of these is really asked is not decided here.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tutorlens.maths import expressions, solving
from tutorlens.maths.answers import Value, value_of
from tutorlens.maths.claims import DERIVATIVE
from tutorlens.maths.equations import Link, links
from tutorlens.maths.exercises import Exercise, exercises_in
from tutorlens.maths.expressions import Expression, number
from tutorlens.maths.numerals import GROUPS, PARTS
from tutorlens.maths.plain import may_hold_working
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.statements import Side, Statement
from tutorlens.maths.units import UNITS

_BLANK = re.compile(
    r"(?:\\?_)++(?![\w{])|[□☐⬜]|\\square|\[ ?\]|(?:(?<=[-+×x*÷=/{])|(?<=[-+×x*÷=] ))\?|\?(?= ?[-+×x*÷=/])"
)
# A sentence is cut at a question mark, even where that is a blank.
_REST_OF_THE_SUM = re.compile(r"(?: [-+×x*÷=][-+×x*÷=/\d ]{1,30})?")
# Like ≈, these words make many answers right.
_ESTIMATE = re.compile(r"\bestimat|\broughly\b|\bapproximate|\babout how (?:much|many)", re.IGNORECASE)
_UNKNOWN = "z"


class Question(NamedTuple):
    """`start` and `end` are places in the whole text."""

    # The position of its sentence.
    sentence: int
    start: int
    end: int
    # Such as "sum" or "equation".
    kind: str
    # One value, or several that belong together.
    answer: list[Value]
    # The expression as it was set, which is no answer to itself.
    posed: Expression | None = None


def _mixes_units(side: Side) -> bool:
    """The bare numbers of 1 hour + 30 minutes, or of 3 tens + 4 ones, don't give its value."""
    counts_groups = any(noun in GROUPS or noun in PARTS for noun in side.nouns)
    return counts_groups or len({UNITS[noun] for noun in side.nouns if noun in UNITS}) > 1


def _to_work_out(side: Side, kind: str) -> Iterator[Exercise]:
    if _mixes_units(side):
        return
    value = side.expression.at()
    if value is not None or side.variables:
        # 17 ÷ 5 is kept as it is, since 3 r 2 answers it too.
        is_kept = value is None or (
            side.expression.operation == "÷" and value % 1 and len(side.expression.numbers()) == 2
        )
        answer = value_of(side.expression if is_kept else number(value or 0))
        yield Exercise(side.start, side.end, kind, [answer], side.expression)


def _to_solve(link: Link) -> Iterator[Exercise]:
    start, end = link.left.start, link.right.end
    if not link.variables and link.right.is_plain_number and not link.left.is_plain_number:
        yield from _to_work_out(link.left, "worked sum")
    if len(link.variables) != 1 or link.left.expression.operation == "variable":
        return
    (name,) = link.variables
    if link.is_equation and (roots := solving.roots(link)):
        yield Exercise(start, end, "equation", [value_of(number(root), name) for root in roots])
    elif link.is_inequality and (solved := solving.inequality(link)):
        yield Exercise(start, end, "inequality", solved)


def _in_statement(statement: Statement, text: str) -> Iterator[Exercise]:
    side = statement.sides[-1]
    is_function = len(side.variables) == 1 and not side.is_ambiguous and not statement.sides[0].expression.operands
    if (is_function or not statement.relations) and DERIVATIVE.search(
        text, max(0, statement.start - 30), statement.start
    ):
        if slope := expressions.derivative(side.expression):
            value = slope.at()
            yield Exercise(side.start, side.end, "derivative", [value_of(slope if value is None else number(value))])
    elif not statement.relations:
        is_number = side.is_plain_number and side.expression.operation != "/"
        is_asked_about = bool(statement.before) and statement.before[-1].text == "in"  # the digits in 25 × 4
        if not (is_number or side.is_ambiguous or is_asked_about) and statement.opens_cleanly:
            yield from _to_work_out(
                side, "expression" if side.variables else "fraction" if side.is_plain_number else "sum"
            )
    elif len(statement.relations) == 1 or statement.relations[0].text not in "<>≤≥":
        for link in links(statement):
            yield from _to_solve(link)


def _across(statements: Sequence[Statement]) -> Iterator[Exercise]:
    """Those that take two statements: simultaneous equations, and 3x + 2 when x = 4."""
    equations = [link for own in statements for link in links(own) if link.variables and link.relation.text == "="]
    settings = [link for link in equations if link.left.expression.name and not link.right.variables]
    for first, second in pairwise(link for link in equations if link not in settings):
        if answer := solving.simultaneous(first, second):
            yield Exercise(first.left.start, second.right.end, "simultaneous", answer)
    values = {
        link.left.expression.name: value for link in settings if (value := link.right.expression.at()) is not None
    }
    for statement in statements if len(values) == len(settings) > 0 else ():
        side = statement.sides[-1]
        is_formula = not statement.relations or statement.sides[0].expression.name
        if (
            is_formula
            and side.variables
            and not side.is_ambiguous
            and (value := side.expression.at(values)) is not None
        ):
            start, end = min(side.start, settings[0].left.start), max(side.end, settings[-1].right.end)
            yield Exercise(start, end, "substitution", [value_of(number(value))])


def _blanks(sentence: Sentence) -> Iterator[Exercise]:
    """7 + _ = 10 is an equation, once its blank has a name."""
    lead = "? " if sentence.source.endswith("? ", 0, sentence.start) else ""
    rest = _REST_OF_THE_SUM.match(sentence.source, sentence.end) if sentence.text.endswith("?") else None
    text = f"{lead}{sentence.text}{rest[0] if rest else ''}"
    if "=" not in text or len(_BLANK.findall(text)) != 1:
        return
    filled = _BLANK.sub(lambda blank: _UNKNOWN.ljust(len(blank[0])), text).replace(f"x {_UNKNOWN}", f"* {_UNKNOWN}")
    for statement in Sentence(0, filled).statements:
        for link in links(statement):
            is_answer = link.right.expression.name == _UNKNOWN  # 6 × 7 = ? is found as a sum
            if link.variables == {_UNKNOWN} and link.is_equation and not is_answer and (roots := solving.roots(link)):
                start, end = link.left.start - len(lead), link.right.end - len(lead)
                yield Exercise(start, end, "blank", [value_of(number(roots[-1]))])


def questions_in(sentence: Sentence, position: int, may_be_exercise: bool = True) -> list[Question]:
    """`position` is the sentence's, in its text."""
    if not sentence.may_hold_maths:
        return []
    statements = sentence.statements if may_hold_working(sentence.text) else []
    found = [own for statement in statements for own in _in_statement(statement, sentence.text)]
    if len(statements) > 1 and any(statement.sides[0].variables for statement in statements):
        found += _across(statements)
    if statements:
        found += _blanks(sentence)
    if may_be_exercise or statements:
        found += exercises_in(sentence)
    if found and _ESTIMATE.search(sentence.text):
        return []
    return [
        Question(position, sentence.start + own.start, sentence.start + own.end, own.kind, own.answer, own.posed)
        for own in found
    ]
