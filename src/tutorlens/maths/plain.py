"""Spare the parser what is plain at a glance: right sums such as "4 x $2.50 = $10", and numbers that stand alone."""

import operator
import re
from functools import reduce

from tutorlens.maths.expressions import close
from tutorlens.maths.lexer import OPERATING_WORDS, tokenise
from tutorlens.maths.numerals import PARTS
from tutorlens.text.memo import memo

_OPERATIONS = {"+": operator.add, "-": operator.sub}
_OPERATIONS |= dict.fromkeys("x×*", operator.mul) | dict.fromkeys("/÷", operator.truediv)
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,9}+)(?:\.\d{1,6})?+"
_TERM = rf"[$£]?{_NUMBER}(?: [a-z]{{2,20}}+){{0,3}}+"
# One operation, perhaps several times, with prose on both sides.
_SUM = re.compile(
    r"(?:^|: |(?:^| )(?P<before>[A-Za-z]{2,20}+),? (?:of )?)"
    rf"(?P<left>{_TERM} ?(?P<sign>[-+x×*/÷]) ?{_TERM}(?: ?(?P=sign) ?{_TERM}){{0,8}}+) ?= ?"
    rf"[$£]?(?P<right>{_NUMBER})(?=[.,]?$|,? (?!and (?:\d|an? |one |two |three ))(?P<after>[a-z]{{2,}}))",
    re.ASCII,
)
_NUMBERS = re.compile(_NUMBER)
# Words that show an operation, though alone they aren't read as one.
_OPERATION_WORDS = {
    *PARTS,
    "add",
    "subtract",
    "away",
    "multiplied",
    "divided",
    "power",
    "out",
    "lots",
    "groups",
    "cent",
}


def _unless_right(found: re.Match[str]) -> str:
    before, left, sign, right, after = found.groups("")
    if not (OPERATING_WORDS & {before.lower(), after, *left.split()} <= {sign}):
        return found[0]
    *numbers, stated = (float(own.replace(",", "")) for own in (*_NUMBERS.findall(left), right))
    return " ;" if all(numbers) and close(reduce(_OPERATIONS[sign], numbers), stated) else found[0]


def without_right_sums(sentence: str) -> str:
    return _SUM.sub(_unless_right, sentence) if "=" in sentence else sentence


@memo
def _may_operate(chunk: str) -> bool:
    found = [token for token in tokenise(chunk) if token.kind not in ("stop", "open", "close")]
    if len(found) != 1:
        return bool(found) or "\\" in chunk
    (token,) = found
    if token.kind in ("number", "word"):
        return 0 < token.value < 1 or token.text in _OPERATION_WORDS
    return token.text not in ("a", "i", "of") and not (token.kind == "relation" and token.spoken)


def may_hold_working(sentence: str) -> bool:
    """False if it has no operation, unknown or sign of a relation."""
    has_lost_backslash = "\t" in sentence or "\f" in sentence  # as of \times or \frac
    return has_lost_backslash or any(map(_may_operate, sentence.split()))
