"""Mask email addresses and phone numbers in what goes to a judge. Sums and names are left alone."""

import re

EMAIL = "[email]"
PHONE = "[phone]"
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z][\w-]{0,62}(?:\.[\w-]{1,63})*\.[A-Za-z]{2,}")
_DIGITS = re.compile(r"(?<![\w.,/^$£€-])(?:\+ ?|\()?\d(?:(?:[ .-]|\) ?| ?\()?\d){6,14}(?![\w%]|[.,]\d)")
# As only phone numbers are written: with a country's code, with a leading 0, or in the North American groups.
_SHAPE = re.compile(
    r"\+[1-9][\d ().-]{8,}|\(?0\d(?:[ ().-]*\d){7,}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}"
)
_CUE = re.compile(
    r"\b(?:call|ring|phone|text|whatsapp|mobile|cell|tel|tel[eé]fono|(?:my|[md]um'?s|mom'?s|dad'?s) number)\b\D{0,24}$",
    re.IGNORECASE,
)
_BEFORE_AN_OPERAND = re.compile(r"(?:[=+×*÷]|\d ?[x/-]) ?$|\d ?$")
_AFTER_AN_OPERAND = re.compile(r" ?(?:[=+×*÷^]|[x/-] ?\d)")
_REACH = 40


def _unless_maths(found: re.Match[str]) -> str:
    before = found.string[max(0, found.start() - _REACH) : found.start()]
    is_in_a_sum = _BEFORE_AN_OPERAND.search(before) or _AFTER_AN_OPERAND.match(found.string, found.end())
    is_a_decimal = found[0].count(".") == 1 and found[0].replace(".", "").isdecimal()
    is_a_list = max(map(len, re.findall(r"\d+", found[0]))) == 1
    if is_in_a_sum or is_a_decimal or is_a_list or not (_SHAPE.fullmatch(found[0]) or _CUE.search(before)):
        return found[0]
    return PHONE


def masked(text: str) -> str:
    return _DIGITS.sub(_unless_maths, _EMAIL.sub(EMAIL, text) if "@" in text else text)
