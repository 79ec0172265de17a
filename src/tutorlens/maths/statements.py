"""Find the mathematics in a sentence: values, expressions, and chains of them such as 3 + 4 = 7."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tutorlens.maths.expressions import Expression
from tutorlens.maths.lexer import Kind, Token, tokenise
from tutorlens.maths.parser import END_MARKS, NoExpression, Parser, TooLarge
from tutorlens.maths.units import UNITS

# A longer sentence is not read.
_MOST_CHARS = 1200
_MAY_HOLD_MATHS = re.compile(
    r"[\d=½⅓⅔¼¾π]|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|third|quarter|\w+teen"
    r"|(?:twen|thir|for|fif)ty|sixty|seventy|eighty|ninety)\b",
    re.IGNORECASE,
)
_STARTS = (Kind.NUMBER, Kind.LETTER, Kind.OPEN, Kind.FUNCTION, Kind.FRACTION)
# After these, an expression may be only a part of what is meant: "3 more than 4 + 1", "the derivative of 2x".
_QUALIFIERS = frozenset({"than", "by", "from", "into", "to", "over", "per", "at", "between", "'"})
_COUNTED = frozenset({"day", "week", "step", "part", "row", "line", "round", "question", "year", "grade", "lesson"})
_CONTINUATIONS = frozenset({"r", "rem", "remainder", "with", "over", "more", "less", "fewer", "bigger", "smaller"})


class Side(NamedTuple):
    expression: Expression
    variables: frozenset[str]
    start: int
    end: int
    nouns: tuple[str, ...]
    is_ambiguous: bool
    # Its first token, which for a plain number shows how it was written.
    first: Token

    @property
    def is_plain_number(self) -> bool:
        """A number, perhaps with a sign, as a fraction or as a percentage."""
        found = self.expression
        while found.operation in ("negative", "%"):
            found = found.operands[0]
        if found.operation == "/":
            top, bottom = found.operands
            top = top.operands[0] if top.operation == "negative" else top
            return top.operation == bottom.operation == "number"
        return found.operation == "number"

    @property
    def decimals(self) -> int:
        last = self.expression.numbers()[-1:]
        written = self.first.text if last == [self.first.value] else f"{last[0]:.12g}" if last else ""
        return len(written.partition(".")[2])


class Statement(NamedTuple):
    """Sides, with one relation between each two. A lone value has one side."""

    sides: list[Side]
    relations: list[Token]
    # The tokens next to it, up to three on each side.
    before: Sequence[Token]
    after: Sequence[Token]

    @property
    def start(self) -> int:
        return self.sides[0].start

    @property
    def end(self) -> int:
        return self.sides[-1].end

    @property
    def opens_cleanly(self) -> bool:
        """Whether its first side is all that is meant."""
        if not self.before:
            return True
        last = self.before[-1]
        if last.kind in (Kind.UNREAD, Kind.NUMBER, Kind.FUNCTION, Kind.SUFFIX, Kind.FRACTION):
            return False
        if last.kind is Kind.OPERATOR:
            return self._follows_bullet()
        earlier = self.before[-2] if len(self.before) > 1 else last
        touches = last.end == self.start and (last.kind is not Kind.STOP or earlier.kind is Kind.NUMBER)
        is_compound = last.text == "and" and earlier.text in UNITS
        is_opening = last.kind in (Kind.OPEN, Kind.RELATION) or (last.text == "from" and len(self.before) == 1)
        return is_opening or not (touches or is_compound or last.text in _QUALIFIERS or last.text in _COUNTED)

    def _follows_bullet(self) -> bool:
        return len(self.before) == 1 and self.before[0].text in "-*"

    @property
    def closes_cleanly(self) -> bool:
        """Whether its last side is all that is meant."""
        if not self.after:
            return True
        first = self.after[0]
        goes_on = len(self.after) > 1 and self.after[1].kind in (*_STARTS, Kind.UNREAD)
        if first.kind in (Kind.UNREAD, Kind.NUMBER, Kind.SUFFIX) or first.text in _CONTINUATIONS:
            return False
        if first.kind is Kind.OPERATOR:  # but a dash before words is punctuation
            is_prose = first.text in "-*" or (first.text == "of" and self.sides[-1].expression.value > 1)
            return is_prose and not goes_on and not any(token.text == "?" for token in self.after)
        if first.kind is Kind.LETTER and first.text not in "ai" and self.sides[-1].variables:
            return False
        if first.kind is Kind.WORD:
            return first.start > self.end and not (first.text == "and" and self.sides[-1].nouns and goes_on)
        return not (first.start == self.end and (first.kind in _STARTS or (first.text in ":!" and goes_on)))


def _side(tokens: Sequence[Token], position: int) -> tuple[Side, int]:
    parser = Parser(tokens, position)
    found = parser.expression()
    first = tokens[position]
    last = tokens[parser.position - 1]
    side = Side(found, found.variables(), first.start, last.end, tuple(parser.nouns), parser.is_ambiguous, first)
    return side, parser.position


def _chain(tokens: Sequence[Token], start: int) -> tuple[Statement, int]:
    side, position = _side(tokens, start)
    sides = [side]
    relations = []
    while tokens[position].kind is Kind.RELATION:
        try:
            side, following = _side(tokens, position + 1)
        except NoExpression:
            break
        onward = tokens[following]
        if tokens[position].spoken and onward.kind is Kind.RELATION and not onward.spoken:
            break  # "Dividing by 3 gives x = 4" doesn't say that 3 is x
        relations.append(tokens[position])
        sides.append(side)
        position = following
    after = tokens[position : min(position + 3, len(tokens) - len(END_MARKS))]
    return Statement(sides, relations, tokens[max(0, start - 3) : start], after), position


def _may_start(tokens: Sequence[Token], position: int) -> bool:
    token = tokens[position]
    if token.kind is Kind.OPERATOR and token.text == "-":
        opens_formula = position == 0 and token.start > 0  # unlike a list's bullet
        return (
            token.spoken
            or opens_formula
            or tokens[position + 1].start - token.end <= (tokens[position + 1].kind is Kind.FRACTION)
        )
    return token.kind in _STARTS


def statements(sentence: str) -> list[Statement]:
    """In order. A letter on its own is left out, since it is seldom mathematics."""
    if len(sentence) > _MOST_CHARS or not _MAY_HOLD_MATHS.search(sentence):
        return []
    tokens = tokenise(sentence)
    count = len(tokens)
    tokens += END_MARKS
    found = []
    position = 0
    while position < count:
        if tokens[position].kind is Kind.WORD or not _may_start(tokens, position):
            position += 1
            continue
        try:
            statement, position = _chain(tokens, position)
        except NoExpression:
            position += 1
            continue
        except TooLarge:
            return []
        if len(statement.sides) > 1 or statement.sides[0].expression.operation != "variable":
            found.append(statement)
    return found
