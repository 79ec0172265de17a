"""Find the mathematics in a sentence: values, expressions, and chains of them such as 3 + 4 = 7."""

from collections.abc import Sequence

from msgspec import Struct

from tutorlens.maths.expressions import Expression
from tutorlens.maths.lexer import Token
from tutorlens.maths.numerals import GROUPS
from tutorlens.maths.parser import END_MARKS, OPERANDS, NoExpression, Parser, TooLarge
from tutorlens.maths.units import UNITS

_NO_VARIABLES: frozenset[str] = frozenset()
# After these, an expression may be only a part of what is meant: "3 more than 4 + 1", "the derivative of 2x".
_QUALIFIERS = frozenset({"than", "by", "from", "into", "to", "over", "per", "at", "between", "point", "'", "}"})
_COUNTED = frozenset({"day", "week", "step", "part", "row", "line", "round", "question", "year", "grade", "lesson"})
_CONTINUATIONS = frozenset({"r", "rem", "remainder", "with", "over", "more", "less", "fewer", "bigger", "smaller"})
_CONTINUATIONS |= {"recurring", "repeating", "point", "factorial", "choose"}


class Side(Struct, frozen=True, gc=False):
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


def side_of(expression: Expression) -> Side:
    """One that was worked out, and so has no place in a text."""
    return Side(expression, expression.variables(), 0, 0, (), False, END_MARKS[0])


class Statement(Struct, frozen=True, gc=False):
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
        if last.kind in ("unread", "number", "function", "suffix", "fraction"):
            return False
        if last.kind == "operator":
            return self._follows_bullet()
        earlier = self.before[-2] if len(self.before) > 1 else last
        touches = last.end == self.start and (last.kind != "stop" or earlier.kind == "number")
        is_compound = last.text == "and" and (earlier.text in UNITS or earlier.text in GROUPS)
        has_number = any(token.kind == "number" for token in self.before)  # take 3 from 5 + 4
        is_opening = last.kind in ("open", "relation") or (last.text == "from" and not has_number)
        return is_opening or not (touches or is_compound or last.text in _QUALIFIERS or last.text in _COUNTED)

    def _follows_bullet(self) -> bool:
        return len(self.before) == 1 and self.before[0].text in "-*"

    @property
    def closes_cleanly(self) -> bool:
        """Whether its last side is all that is meant."""
        if not self.after:
            return True
        first = self.after[0]
        goes_on = len(self.after) > 1 and self.after[1].kind in (*OPERANDS, "unread")
        if first.kind in ("unread", "number", "suffix") or first.text in _CONTINUATIONS:
            return False
        if first.kind == "operator":  # but a dash before words is punctuation
            is_prose = first.text in "-*" or (first.text == "of" and self.sides[-1].expression.value > 1)
            return is_prose and not goes_on and not any(token.text in ("?", "_") for token in self.after)
        if first.kind == "letter" and first.text not in "ai" and self.sides[-1].variables:
            return False
        if first.kind == "word":
            return first.start > self.end and not (first.text == "and" and self.sides[-1].nouns and goes_on)
        if first.start > self.end:
            return True
        is_joined = goes_on and (first.text in ":!" or (first.text == "." and self.after[1].start == first.end))
        return not (first.kind in OPERANDS or is_joined or (first.text == "'" and self.sides[-1].variables))


def _side(tokens: Sequence[Token], position: int) -> tuple[Side, int]:
    parser = Parser(tokens, position)
    found = parser.expression()
    first = tokens[position]
    variables = found.variables() if parser.has_letters else _NO_VARIABLES
    end = tokens[parser.position - 1].end
    side = Side(found, variables, first.start, end, parser.nouns, parser.is_ambiguous, first)
    return side, parser.position


def _chain(tokens: Sequence[Token], start: int) -> tuple[Statement, int]:
    side, position = _side(tokens, start)
    sides = [side]
    relations = []
    while tokens[position].kind == "relation":
        try:
            side, following = _side(tokens, position + 1)
        except NoExpression:
            break
        onward = tokens[following]
        if tokens[position].spoken and onward.kind == "relation" and not onward.spoken:
            break  # "Dividing by 3 gives x = 4" doesn't say that 3 is x
        relations.append(tokens[position])
        sides.append(side)
        position = following
    after = tokens[position : min(position + 3, len(tokens) - len(END_MARKS))]
    return Statement(sides, relations, tokens[max(0, start - 3) : start], after), position


def _is_negative(tokens: Sequence[Token], position: int) -> bool:
    """Whether a minus that follows no operand is a sign, and not a dash or a list's bullet."""
    minus, following = tokens[position : position + 2]
    opens_formula = position == 0 and minus.start > 0
    return minus.spoken or opens_formula or following.start - minus.end <= (following.kind == "fraction")


def statements(tokens: list[Token]) -> list[Statement]:
    """In order. A letter on its own is left out, since it is seldom mathematics."""
    starts = [place for place, token in enumerate(tokens) if token.kind in OPERANDS or token.text == "-"]
    tokens = tokens + END_MARKS
    found = []
    position = 0
    for start in starts:
        if start < position or (tokens[start].text == "-" and not _is_negative(tokens, start)):
            continue
        if tokens[start].kind == "letter" and tokens[start + 1].kind in ("word", "stop") and tokens[start].text != "π":
            continue
        try:
            statement, position = _chain(tokens, start)
        except NoExpression:
            continue
        except TooLarge:
            return []
        if statement.relations or statement.sides[0].expression.operation != "variable":
            found.append(statement)
    return found
