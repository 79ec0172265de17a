"""Parse one expression from tokens, by recursive descent. It takes the longest that it can read."""

import math
from collections.abc import Sequence

from tutorlens.maths.expressions import Expression, apply, number, variable
from tutorlens.maths.lexer import Kind, Token
from tutorlens.text.words import STOP_WORDS
from tutorlens.maths.units import UNITS

_MOST_TOKENS = 120
_MOST_DEPTH = 16
_MOST_NOUNS = 3
# What a parser's tokens must end with, so that it can look a few places ahead, or back from the first.
END_MARKS = [Token(Kind.STOP, "", -1, -1)] * 12
_OPERANDS = (Kind.NUMBER, Kind.LETTER, Kind.OPEN, Kind.FUNCTION, Kind.FRACTION)
_USUAL_VARIABLES = ("x", "y", "z", "n", "r", "e")  # after a space, another letter is more likely a unit
_AFTER_A_VARIABLE = (Kind.OPERATOR, Kind.RELATION, Kind.CLOSE, Kind.SUFFIX, Kind.LETTER, Kind.OPEN)
_NOT_NOUNS = STOP_WORDS | {"remainder", "less", "fewer", "left", "add", "subtract", "gives", "get", "leaves", "instead"}
_NOT_VARIABLES = frozenset({"st", "nd", "rd", "th", "am", "pm", "dx", "dy", "dt", "is", "so", "or", "of"})
_TRIGONOMETRY = ("sin", "cos", "tan")


class NoExpression(Exception):
    """The tokens don't go on as an expression."""


class TooLarge(Exception):
    """An expression is too long or too deep to get a verdict."""


class Parser:
    def __init__(self, tokens: Sequence[Token], position: int) -> None:
        self._tokens = tokens
        self._start = position
        self._depth = 0
        self.position = position
        #: The words after its numbers, such as units.
        self.nouns: list[str] = []
        #: Whether people may group it in another way, as in "half of 6 + 4" or "1/2x".
        self.is_ambiguous = False

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[self.position + ahead]

    def _take(self) -> Token:
        if self.position - self._start > _MOST_TOKENS:
            raise TooLarge
        self.position += 1
        return self._peek(-1)

    def _touches(self, ahead: int = 0) -> bool:
        return self._peek(ahead - 1).end == self._peek(ahead).start

    def expression(self) -> Expression:
        left = self._product()
        while self._peek().kind is Kind.OPERATOR and self._peek().text in "+-":
            before = self.position
            sign = self._take()
            try:
                right = self._product()
            except NoExpression:
                self.position = before
                break
            self.is_ambiguous |= left.operation in ("half", "double") or (sign.spoken and right.operation in "*/÷")
            left = apply(sign.text, left, right)
        return left

    def _product(self) -> Expression:
        left = self._signed()
        while operation := self._multiplying_sign(left):
            before = self.position
            self._take()
            try:
                # After ÷, a fraction is one number.
                right = self._fraction() if operation == "÷" else self._signed()
            except NoExpression:
                self.position = before
                break
            is_over_product = operation == "/" and right.operation == "*" and self._peek(-1).kind is not Kind.CLOSE
            self.is_ambiguous |= is_over_product or (operation == "/" and left.operation == "/")
            self.is_ambiguous |= operation == "lots of" and self._peek().text in ("+", "-")
            left = apply(operation if operation in "/÷" else "*", left, right)
        return left

    def _multiplying_sign(self, left: Expression) -> str | None:
        token = self._peek()
        if token.kind is Kind.LETTER:
            return "*" if self._is_times() else None
        if token.kind is not Kind.OPERATOR:
            return None
        if token.text == "of":
            is_part = left.operation in ("%", "/") or 0 < left.value < 1
            return "*" if is_part else None
        return token.text if token.text in ("*", "/", "÷", "lots of") else None

    def _is_times(self) -> bool:
        """Whether an x that follows an operand is a sign, as in "3 x 4" and "3x4" but not in "3x(x + 1)"."""
        if self._peek().text != "x":
            return False
        following = self._peek(1)
        if following.kind is Kind.NUMBER:
            return not self._touches() or self._touches(1)
        is_latex_bracket = following.kind is Kind.OPEN and following.end - following.start > 1
        if is_latex_bracket or following.text in ("y", "z"):
            return False
        is_negative = following.text == "-" and self._touches(2) and not self._touches(1)
        return not self._touches() and not self._touches(1) and (following.kind in _OPERANDS or is_negative)

    def _fraction(self) -> Expression:
        top = self._signed()
        if self._peek().text == "/" and self._touches() and self._touches(1):
            self._take()
            return apply("/", top, self._signed())
        return top

    def _signed(self) -> Expression:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise TooLarge
        try:
            if self._peek().kind is Kind.OPERATOR and self._peek().text == "-":
                self._take()
                return apply("negative", self._signed())
            return self._juxtaposed()
        finally:
            self._depth -= 1

    def _juxtaposed(self) -> Expression:
        """Factors with no sign between them, as in 2xy or 3(x + 1)."""
        left = self._power()
        while self._is_factor():
            before = self.position
            try:
                left = apply("*", left, self._power())
            except NoExpression:
                self.position = before
                break
        return left

    def _is_factor(self) -> bool:
        token = self._peek()
        if token.kind is Kind.FUNCTION:
            return token.text not in ("half", "double")
        if token.kind is Kind.LETTER:
            is_spaced_symbol = (
                token.text in _USUAL_VARIABLES and self._peek(1).kind in _AFTER_A_VARIABLE and not self._peek(1).spoken
            )
            return (self._touches() or token.text == "π" or is_spaced_symbol) and not self._is_times()
        if token.kind is Kind.WORD:
            return self._touches() and self._is_variables(token)
        if token.kind is Kind.OPEN:
            is_latex = token.end - token.start > 1
            return (
                self._touches() or is_latex or (self._peek(-1).kind is Kind.CLOSE and self._peek(1).kind is Kind.LETTER)
            )
        return token.kind is Kind.FRACTION

    def _is_variables(self, word: Token) -> bool:
        return len(word.text) <= 3 and word.text not in UNITS and word.text not in _NOT_VARIABLES

    def _power(self) -> Expression:
        base = self._atom()
        while self._peek().kind is Kind.SUFFIX:
            suffix = self._take().text
            if suffix == "%":
                base = apply("%", base)
            elif suffix == "°":
                self.nouns.append("degree")
            else:
                base = apply("^", base, number(int(suffix)))
        if self._peek().text == "^":
            self._take()
            sign = self._take() if self._peek().text == "-" else None
            exponent = self._power()
            base = apply("^", base, apply("negative", exponent) if sign else exponent)
        return base

    def _atom(self) -> Expression:
        token = self._take()
        if token.kind is Kind.NUMBER:
            found = self._with_fraction(token)
            self._take_nouns()
            return found
        if token.kind is Kind.LETTER:
            return self._letter(token)
        if token.kind is Kind.WORD and self._touches(-1) and self._is_variables(token):
            return self._letters(token)
        if token.kind is Kind.OPEN:
            inner = self.expression()
            if self._take().kind is not Kind.CLOSE:
                raise NoExpression
            if token.text == "{" and not inner.variables():
                self._take_nouns()
            return inner
        if token.kind is Kind.FRACTION:
            return apply("/", self._atom(), self._atom())
        if token.kind is Kind.FUNCTION:
            return self._function(token.text)
        raise NoExpression

    def _letter(self, token: Token) -> Expression:
        if token.text == "π":
            return number(math.pi)
        if token.text == "e" and self._peek().text == "^":
            return number(math.e)
        is_call = token.text in "fghpv" and self._peek().text in ("(", "'")
        is_word = token.text in "ai" and self._peek().kind in (Kind.WORD, Kind.NUMBER, Kind.FUNCTION)
        if is_call or (is_word and not self._touches(-1)) or self._peek(-2).text == "'":
            raise NoExpression
        return variable(token.text)

    def _letters(self, token: Token) -> Expression:
        """In xy², only the y is squared."""
        *others, product = map(variable, token.text)
        if self._peek().text == "^":
            self._take()
            product = apply("^", product, self._atom())
        elif self._peek().kind is Kind.SUFFIX and self._peek().text.isdecimal():
            product = apply("^", product, number(int(self._take().text)))
        for letter in others:
            product = apply("*", letter, product)
        return product

    def _with_fraction(self, whole: Token) -> Expression:
        """A number, or a mixed number: 1 1/4, 1\\frac{1}{4} or "one and a half"."""
        if self._peek().kind not in (Kind.NUMBER, Kind.FRACTION) and self._peek().text != "and":
            return number(whole.value)
        ahead = self._tokens[self.position : self.position + 7]
        kinds = [token.kind for token in ahead]
        part = None
        if kinds[0] is Kind.NUMBER and ahead[1].text == "/" and kinds[2] is Kind.NUMBER and self._touches(1):
            part = (ahead[0].value, ahead[2].value, 3)
        elif kinds[0] is Kind.FRACTION and kinds[2] is kinds[5] is Kind.NUMBER and kinds[3] is kinds[6] is Kind.CLOSE:
            part = (ahead[2].value, ahead[5].value, 7)
        elif ahead[0].text == "and" and ahead[2].text == "/" and kinds[1] is kinds[3] is Kind.NUMBER:
            part = (ahead[1].value, ahead[3].value, 4) if self._peek(-2).text != "/" else None
        elif ahead[0].text == "and" and ahead[1].spoken and 0 < ahead[1].value < 1:
            part = (ahead[1].value, 1, 2)
        if part is None or not whole.value.is_integer() or not part[0] < part[1]:
            return number(whole.value)
        top, bottom, length = part
        self.position += length
        return number(whole.value + top / bottom)

    def _take_nouns(self) -> None:
        """A unit, or words that stand between a number and a sign, as in "5 red apples + 3"."""
        token = self._peek()
        is_variable = token.kind is Kind.LETTER and self._touches() and self._peek(1).kind is not Kind.WORD
        if token.text in UNITS and not (is_variable and self._among_symbols()):
            self.nouns.append(self._take().text)
            self._take_unit_tail()
            return
        count = 0
        while count < _MOST_NOUNS and self._is_noun(self._peek(count)):
            count += 1
        after = self._peek(count)
        is_sign = after.kind in (Kind.OPERATOR, Kind.RELATION) and not after.spoken
        if count and not self._touches() and (is_sign or after.text == "x"):
            self.nouns += [self._take().text for _ in range(count)]

    def _among_symbols(self) -> bool:
        """Whether a letter such as the m of 5m has algebra around it, and so is no unit."""
        is_ratio = self._peek(1).text == "/" and self._peek(2).text in UNITS
        near = (self._peek(-2), self._peek(1))
        has_sign = any(token.text in ("+", "-", "(", ")") and not token.spoken for token in near)
        return not is_ratio and (has_sign or self._peek(1).text == "=")

    def _is_noun(self, token: Token) -> bool:
        return token.kind is Kind.WORD and (token.text not in _NOT_NOUNS or token.text == "each")

    def _take_unit_tail(self) -> None:
        """The rest of cm², m^3 or km/h."""
        if self._peek().kind is Kind.SUFFIX and self._peek().text != "%":
            self.nouns.append(f"^{self._take().text}")
        elif self._peek().text == "^" and self._peek(1).kind is Kind.NUMBER:
            self.nouns.append(self._take().text + self._take().text)
        elif self._peek().text in ("/", "per") and self._peek(1).text in UNITS:
            self._take()
            self.nouns.append(f"/{self._take().text}")

    def _function(self, name: str) -> Expression:
        argument = self._atom() if self._peek().kind is Kind.OPEN else self._signed()
        if name in _TRIGONOMETRY and not argument.variables() and math.pi not in argument.numbers():
            self.is_ambiguous |= abs(argument.at() or 0) < 2 * math.pi and "degree" not in self.nouns
            argument = apply("radians", argument)
        self.is_ambiguous |= name == "log" and bool(argument.variables())
        return apply(name, argument)
