"""Mask email addresses and phone numbers in what goes to a judge. Sums and names are left alone."""

import re

EMAIL = "[email]"
PHONE = "[phone]"
_EMAIL = re.compile(r"(?<![\w.+À-ɏ-])[\w.+À-ɏ-]{1,64}@[A-Za-z][\w-]{0,62}(?:\.[\w-]{1,63})*\.[A-Za-z]{2,}", re.ASCII)
_DIGITS = re.compile(r"(?<![\w.,^$£€-])(?:\+ ?|\()?\d(?:(?:[ .–-]|\) ?| ?\()?\d){7,14}(?![\w%]|[.,:]\d)", re.ASCII)
# As only phone numbers are written: with a country's code, with a leading 0, or in the North American groups.
_SHAPE = re.compile(r"\+[1-9](?:\D*\d){9,}|\(?0[1-9](?:\D*\d){7,9}|(?:1\D)?(?:\(\d{3}\) ?|\d{3}[.–-])\d{3}\D\d{4}")
_PHONE_CUE = re.compile(
    r"(?:\b(?:call|ring|phone|text|whatsapp|mobile|cell|tel|tel[eé]fono|(?:my|[md]um'?s|mom'?s|dad'?s) number)\b"
    r"|手机|电话)\D{0,24}$",
    re.IGNORECASE,
)
_AS_MATHS = re.compile(r"[01 ]+|\d+\.\d+|\d{1,3}(?: \d{3}){1,2}|(?:\d[ -])+\d")
_AFTER_MATHS = re.compile(
    r"(?:[=+×*÷]|\b\d{1,6} ?[x/-]|\d|\b(?:what is|what's|calculate|work out|evaluate)) ?$", re.IGNORECASE
)
_BEFORE_A_SIGN = re.compile(r" ?[=+×*÷^]")
_BEFORE_MATHS = re.compile(r" ?[x/-] ?\d{1,6}\b(?![ .–-]\d)| is -?\d")
_REACH = 40


def _unless_maths(found: re.Match[str]) -> str:
    before = found.string[max(0, found.start() - _REACH) : found.start()]
    if _AS_MATHS.fullmatch(found[0]) or _BEFORE_A_SIGN.match(found.string, found.end()):
        return found[0]
    is_in_a_sum = _AFTER_MATHS.search(before) or _BEFORE_MATHS.match(found.string, found.end())
    return PHONE if _PHONE_CUE.search(before) or (_SHAPE.fullmatch(found[0]) and not is_in_a_sum) else found[0]


def masked(text: str) -> str:
    return _DIGITS.sub(_unless_maths, _EMAIL.sub(EMAIL, text) if "@" in text else text)
