"""What a text may be asking, where its own maths gives the answer: "3/4 of 28", "2x + 6 = 14".

Which of these is really asked is not decided here.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tutorlens.maths import expressions
from tutorlens.maths.answers import Value, value_of
from tutorlens.maths.equations import links
from tutorlens.maths.expressions import Expression, number
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.statements import Statement

_MAY_COMPUTE = re.compile(r"[\d^²³]|\b(?:times|plus|minus|divided|double|half|take|add)")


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


def _in_statement(statement: Statement) -> Iterator[Question]:
    if not statement.relations:
        (side,) = statement.sides
        is_number = side.is_plain_number and side.expression.operation != "/"
        if not (is_number or side.is_ambiguous) and statement.opens_cleanly:
            kind = "expression" if side.variables else "fraction" if side.is_plain_number else "sum"
            value = side.expression.at()
            answer = value_of(side.expression if value is None else number(value))
            yield Question(0, side.start, side.end, kind, [answer], side.expression)
        return
    for link in links(statement):
        if len(link.variables) == 1 and link.is_equation and link.left.expression.operation != "variable":
            (name,) = link.variables
            if roots := expressions.roots(link.difference):
                answer = [value_of(number(root), name) for root in roots]
                yield Question(0, link.left.start, link.right.end, "equation", answer)


def questions_in(sentence: Sentence, position: int) -> list[Question]:
    """`position` is the sentence's, in its text."""
    if not _MAY_COMPUTE.search(sentence.text):
        return []
    found = [question for statement in sentence.statements for question in _in_statement(statement)]
    offset = sentence.start
    return [own._replace(sentence=position, start=offset + own.start, end=offset + own.end) for own in found]
