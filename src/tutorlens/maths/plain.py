"""Tell at a glance that a sum such as "4 x $2.50 = $10" is right. Most are, which spares them the parser."""

import operator
import re
from functools import reduce

from tutorlens.maths.expressions import close
from tutorlens.maths.lexer import OPERATING_WORDS

_OPERATIONS = {"+": operator.add, "-": operator.sub}
_OPERATIONS |= dict.fromkeys("x×*", operator.mul) | dict.fromkeys("/÷", operator.truediv)
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,9}+)(?:\.\d{1,6})?+"
_TERM = rf"[$£]?{_NUMBER}(?: [a-z]{{2,20}}+){{0,3}}+"
# One operation, perhaps several times, with prose on both sides.
_SUM = re.compile(
    r"(?:^|: |(?:^| )(?P<before>[A-Za-z]{2,20}+),? (?:of )?)"
    rf"(?P<left>{_TERM} ?(?P<sign>[-+x×*/÷]) ?{_TERM}(?: ?(?P=sign) ?{_TERM}){{0,8}}+) ?= ?"
    rf"[$£]?(?P<right>{_NUMBER})(?=[.,]?$|,? (?P<after>[a-z]{{2,}}))",
    re.ASCII,
)
_NUMBERS = re.compile(_NUMBER)


def _unless_right(found: re.Match[str]) -> str:
    before, left, sign, right, after = found.groups("")
    if not (OPERATING_WORDS & {before.lower(), after, *left.split()} <= {sign}):
        return found[0]
    *numbers, stated = (float(own.replace(",", "")) for own in (*_NUMBERS.findall(left), right))
    return " ;" if all(numbers) and close(reduce(_OPERATIONS[sign], numbers), stated) else found[0]


def without_right_sums(sentence: str) -> str:
    return _SUM.sub(_unless_right, sentence) if "=" in sentence else sentence
