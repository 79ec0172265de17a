"""Parse one expression from tokens, by recursive descent. It takes the longest that it can read."""

import math
from collections.abc import Sequence

from tutorlens.maths.expressions import Expression, apply, number, variable
from tutorlens.maths.lexer import Token
from tutorlens.maths.units import POWERS, UNITS, converted, unit_of
from tutorlens.text.words import STOP_WORDS

_MOST_TOKENS = 120
_MOST_DEPTH = 16
_MOST_NOUNS = 3
# What a parser's tokens must end with, so that it can look a few places ahead, or back from the first.
END_MARKS = [Token("stop", "", -1, -1)] * 12
OPERANDS = frozenset({"number", "letter", "open", "function", "fraction"})
_ADDING = {"+": "+", "add": "+", "-": "-", "take away": "-", "subtract": "-"}
_MULTIPLYING = {"*": "*", "x": "*", "of": "*", "lots of": "*", "/": "/", "÷": "÷"}
# A number or a letter before one of these is a whole operand.
_AFTER_AN_OPERAND = frozenset({"+", "-", "*", "/", "÷", "=", ")", "}", ".", ",", "?", "!", ""})
_USUAL_VARIABLES = ("x", "y", "z", "n", "r", "e")  # after a space, another letter is more likely a unit
_AFTER_A_VARIABLE = ("operator", "relation", "close", "suffix", "letter", "open")
_AFTER_AN_ARTICLE = ("word", "number", "function")
_NOT_NOUNS = STOP_WORDS - {"each"} | {"remainder", "less", "fewer", "left", "add", "subtract", "instead"}
_NOT_VARIABLES = frozenset({"st", "nd", "rd", "th", "am", "pm", "dx", "dy", "dt", "dp", "sf", "is", "so", "or", "of"})
_TRIGONOMETRY = ("sin", "cos", "tan")


class NoExpression(Exception):
    """The tokens don't go on as an expression."""


class TooLarge(Exception):
    """An expression is too long or too deep to get a verdict."""


class Parser:
    __slots__ = ("_depth", "_limit", "_tokens", "has_letters", "is_ambiguous", "nouns", "position")

    def __init__(self, tokens: Sequence[Token], position: int) -> None:
        self._tokens = tokens
        self._limit = position + _MOST_TOKENS
        self._depth = 0
        self.position = position
        #: The words after its numbers, such as units.
        self.nouns: tuple[str, ...] = ()
        #: Whether people may group it in another way, as in "half of 6 + 4" or "1/2x".
        self.is_ambiguous = False
        self.has_letters = False

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[self.position + ahead]

    def _take(self) -> Token:
        if self.position > self._limit:
            raise TooLarge
        self.position += 1
        return self._tokens[self.position - 1]

    def _touches(self, ahead: int = 0) -> bool:
        place = self.position + ahead
        return self._tokens[place - 1].end == self._tokens[place].start

    def expression(self) -> Expression:
        left = self._product()
        while (sign := self._tokens[self.position]).text in _ADDING:
            before = self.position
            self._take()
            try:
                right = self._product()
            except NoExpression:
                self.position = before
                break
            self.is_ambiguous |= left.operation in ("half", "double") or (sign.spoken and right.operation in "*/÷")
            left = Expression(_ADDING[sign.text], (left, right))
        return left

    def _product(self) -> Expression:
        left = self._signed()
        while (sign := self._tokens[self.position].text) in _MULTIPLYING:
            if sign == "x" and not self._is_times():
                break
            if sign == "of" and not (left.operation in ("%", "/") or 0 < left.value < 1):
                break
            before = self.position
            self._take()
            try:
                # After ÷, a fraction is one number.
                right = self._fraction() if sign == "÷" else self._signed()
            except NoExpression:
                self.position = before
                break
            if sign == "/":
                is_bracketed = self._tokens[before + 1].kind == "open"
                self.is_ambiguous |= left.operation == "/" or (right.operation == "*" and not is_bracketed)
            elif sign == "lots of":
                self.is_ambiguous |= self._peek().text in _ADDING
            left = Expression(_MULTIPLYING[sign], (left, right))
        return left

    def _is_times(self) -> bool:
        """Whether an x that follows an operand is a sign, as in "3 x 4" and "3x4" but not in "3x(x + 1)"."""
        following = self._peek(1)
        if following.kind == "number":
            return not self._touches() or self._touches(1)
        is_latex_bracket = following.kind == "open" and following.end - following.start > 1
        if is_latex_bracket or following.text in ("y", "z"):
            return False
        is_negative = following.text == "-" and self._touches(2) and not self._touches(1)
        return not self._touches() and not self._touches(1) and (following.kind in OPERANDS or is_negative)

    def _fraction(self) -> Expression:
        top = self._signed()
        if self._peek().text == "/" and self._touches() and self._touches(1):
            self._take()
            return apply("/", top, self._signed())
        return top

    def _signed(self, is_argument: bool = False) -> Expression:
        """Perhaps a minus, then factors with no sign between them, as in 2xy or 3(x + 1)."""
        token = self._tokens[self.position]
        if self._tokens[self.position + 1].text in _AFTER_AN_OPERAND:  # a short cut for the commonest operands
            if token.kind == "number":
                self.position += 1
                return Expression("number", (), token.value)
            if token.kind == "letter":
                self.position += 1
                return self._letter(token)
        if self._depth >= _MOST_DEPTH:
            raise TooLarge
        self._depth += 1
        try:
            if token.text == "-":
                self._take()
                return apply("negative", self._signed(is_argument))
            left = self._power()
            while self._is_factor(is_argument):
                before = self.position
                try:
                    left = Expression("*", (left, self._power()))
                except NoExpression:
                    self.position = before
                    break
            return left
        finally:
            self._depth -= 1

    def _is_factor(self, is_argument: bool) -> bool:
        token = self._tokens[self.position]
        kind = token.kind
        if kind == "word":
            return self._is_variables(token) and self._touches()
        if kind == "letter":
            following = self._peek(1)
            is_symbol = token.text in _USUAL_VARIABLES and following.kind in _AFTER_A_VARIABLE and not following.spoken
            is_sign = token.text == "x" and self._is_times()
            opens_another = following.text == "=" and self._peek(-2).text == "="  # x = 4 y = 3
            return (self._touches() or token.text == "π" or (is_symbol and not opens_another)) and not is_sign
        if kind == "open":
            last = self._peek(-1)
            is_latex = token.end - token.start > 1
            is_algebra = last.kind == "close" and self._peek(1).kind == "letter"
            return self._touches() or is_latex or is_algebra or last.text == "π"
        if kind == "function":
            return not is_argument and token.text not in ("half", "double")  # sin t cos t is two factors
        return kind == "fraction"

    def _is_variables(self, word: Token) -> bool:
        return len(word.text) <= 3 and word.text not in UNITS and word.text not in _NOT_VARIABLES

    def _power(self) -> Expression:
        return self._raised(self._atom())

    def _raised(self, base: Expression) -> Expression:
        while (token := self._tokens[self.position]).kind == "suffix":
            self._take()
            if token.text == "%":
                base = apply("%", base)
            elif token.text == "°":
                self.nouns += ("degree",)
            else:
                base = apply("^", base, number(int(token.text)))
        if token.text == "^":
            self._take()
            sign = self._take() if self._peek().text == "-" else None
            exponent = self._power()
            base = apply("^", base, apply("negative", exponent) if sign else exponent)
        return base

    def _atom(self) -> Expression:
        token = self._take()
        kind = token.kind
        if kind == "number":
            return Expression("number", (), self._measure(token.value + self._rest_of_number(token)))
        if kind == "letter":
            return self._letter(token)
        if kind == "open":
            inner = self.expression()
            if self._take().kind != "close":
                raise NoExpression
            if token.text == "{" and not (self.has_letters and inner.variables()):
                self._take_nouns()
            return inner
        if kind == "word" and self._touches(-1) and self._is_variables(token):
            return self._letters(token)
        if kind == "fraction":
            return apply("/", self._atom(), self._atom())
        if kind == "function":
            return self._function(token.text)
        raise NoExpression

    def _letter(self, token: Token) -> Expression:
        letter, following = token.text, self._tokens[self.position]
        if letter == "π":
            return number(math.pi)
        if letter == "e" and following.text == "^":
            return number(math.e)
        if letter in "ai" and (following.kind in _AFTER_AN_ARTICLE or following.text == "%") and not self._touches(-1):
            raise NoExpression
        if self._tokens[self.position - 2].text == "'" or (following.text in ("(", "'") and self._is_call(letter)):
            raise NoExpression
        self.has_letters = True
        return Expression("variable", (), 0.0, letter)

    def _is_call(self, letter: str) -> bool:
        """Whether a letter before a bracket names a function, as in r(x) or q(x + 6), but not in w(w + 3)."""
        if self._peek().text == "'" or not self._touches():
            return letter in "fghpv"
        inside = [token.text for token in self._tokens[self.position : self.position + 8]]
        inside = inside[: inside.index(")")] if ")" in inside else inside
        if letter in inside:
            return False
        return letter not in "abckmxyz" or not ("+" in inside or "-" in inside or self._touches(-1))

    def _letters(self, token: Token) -> Expression:
        """In xy², only the y is squared."""
        self.has_letters = True
        *others, last = map(variable, token.text)
        product = self._raised(last)
        for letter in others:
            product = apply("*", letter, product)
        return product

    def _rest_of_number(self, whole: Token) -> float:
        """What 1 1/4, 1\\frac{1}{4}, "one and a half" or "a hundred and six" adds to its first number."""
        following = self._tokens[self.position]
        if following.kind not in ("number", "fraction") and following.text != "and":
            return 0
        ahead = self._tokens[self.position : self.position + 7]
        kinds = [token.kind for token in ahead]
        top, bottom, length = 0.0, 1.0, 0
        if kinds[0] == kinds[2] == "number" and ahead[1].text == "/" and self._touches(1):
            top, bottom, length = ahead[0].value, ahead[2].value, 3
        elif kinds == ["fraction", "open", "number", "close", "open", "number", "close"]:
            top, bottom, length = ahead[2].value, ahead[5].value, 7
        elif kinds[:3] == ["fraction", "number", "number"]:
            top, bottom, length = ahead[1].value, ahead[2].value, 3
        elif following.text == "and" and kinds[1] == "number" and self._peek(-2).text != "/":
            if ahead[2].text == "/" and kinds[3] == "number":
                top, bottom, length = ahead[1].value, ahead[3].value, 4
            elif ahead[1].spoken and whole.count and whole.value >= 100 > ahead[1].value:
                self.position += 2
                return ahead[1].value
            elif ahead[1].spoken:
                top, length = ahead[1].value, 2
        if not (whole.value.is_integer() and 0 < top < bottom):
            return 0
        self.position += length
        return top / bottom

    def _measure(self, amount: float) -> float:
        """Takes the words after a number. "1 hour and 5 minutes" is one number, of its smallest unit."""
        earlier = self.nouns
        self._take_nouns()
        while self.nouns is not earlier and (unit := unit_of(self.nouns[len(earlier) :])):
            position, nouns = self.position, self.nouns
            self.position += self._peek().text == "and"
            self.nouns = earlier
            part = self._take()
            if part.kind == "number":
                self._take_nouns()
            size = converted(1, unit, unit_of(self.nouns[len(earlier) :]))
            if size is None or size <= 1:
                self.position, self.nouns = position, nouns
                break
            amount = round(amount * size + part.value, 9)
        return amount

    def _take_nouns(self) -> None:
        """A unit, or words that stand between a number and a sign, as in "5 red apples + 3"."""
        tokens = self._tokens
        end = self.position
        text = tokens[end].text
        if text in UNITS and (len(text) > 1 or not self._is_symbol()):
            self.nouns += (self._take().text,)
            self._take_unit_tail()
        elif text in POWERS and self._peek(1).text in UNITS:
            self.nouns += (self._peek(1).text, POWERS[text])
            self.position += 2
        else:
            while (after := tokens[end]).kind == "word" and after.text not in _NOT_NOUNS:
                end += 1
                if end - self.position > _MOST_NOUNS:
                    return
            is_sign = after.kind in ("operator", "relation") and not after.spoken
            if (is_sign or after.text == "x") and not self._touches():
                self.nouns += tuple(token.text for token in tokens[self.position : end])
                self.position = end

    def _is_symbol(self) -> bool:
        """Whether a letter such as the m of 5m has algebra around it, and so is no unit."""
        following = self._peek(1)
        if following.text == "(" and self._touches(1):
            return True
        if not self._touches() or following.kind == "word" or (following.text == "/" and self._peek(2).text in UNITS):
            return False
        has_sign = any(token.text in ("+", "-", "(", ")") and not token.spoken for token in (self._peek(-2), following))
        return has_sign or (following.text == "=" and not following.spoken)

    def _take_unit_tail(self) -> None:
        """The rest of cm², m^3, m^{-1}, km/h or m/s²."""
        while True:
            token, following = self._peek(), self._peek(1)
            if token.kind == "suffix" and token.text != "%":
                noun, length = f"^{token.text}", 1
            elif token.text == "^" and following.kind == "number":
                noun, length = f"^{following.text}", 2
            elif token.text == "^" and following.text == "{" and self._peek(3).text == "}":
                noun, length = f"^{self._peek(2).text}", 4
            elif token.text == "^" and following.text == "{" and self._peek(4).text == "}":
                noun, length = f"^-{self._peek(3).text}", 5
            elif token.text in ("/", "per") and following.text in UNITS:
                noun, length = f"/{following.text}", 2
            else:
                return
            self.nouns += (noun,)
            self.position += length

    def _function(self, name: str) -> Expression:
        argument = self._atom() if self._peek().kind == "open" else self._signed(is_argument=True)
        if name.startswith("root"):
            return apply("root", argument, number(int(name.removeprefix("root"))))
        if name in _TRIGONOMETRY and not argument.variables() and math.pi not in argument.numbers():
            self.is_ambiguous |= abs(argument.at() or 0) < 2 * math.pi and "degree" not in self.nouns
            argument = apply("radians", argument)
        self.is_ambiguous |= name == "log" and bool(argument.variables())
        return apply(name, argument)
