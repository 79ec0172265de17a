"""Check claims that are put in words: "4 and 7 make 11", "three sixes are 18", "100 cm in a metre"."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from math import isqrt

from tutorlens.maths.equations import conversion_holds, rounds_to
from tutorlens.maths.expressions import close
from tutorlens.maths.numerals import GROUPS
from tutorlens.maths.phrases import GROUP, NAMED, Outline, Phrase
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.units import UNITS, converted, unit_of

# Whether it holds, and what is wrong with it if it doesn't.
Verdict = tuple[bool | None, str]
_UNKNOWN: Verdict = (None, "")

_IS = "(?:=|is|are|equals|makes?|comes? to|is equal to|is the same as)"
# The numbers of a phrase are all that is meant.
_ALONE = r"(?<![#@_+*/-] )(?<![#@s] and )(?<!# , )(?<! of )(?<! to )(?<! by )(?<!than )(?<!plus )(?<!times )"
_ENDS = rf"(?! (?:[#@_*/+-]|(?:{GROUP}|of|times|plus|more|less|over|r|remainder|with) |and # (?:[.,] |$)))"
_ONE = "(?:an?|each|every)"


def _comes_to(value: float | None, phrase: Phrase, place: int = -1) -> Verdict:
    side, stated = phrase.sides[place], phrase.numbers[place]
    units = {unit_of(own.nouns) for own in phrase.sides} - {None}
    has_percent = any(own.expression.operation == "%" for own in phrase.sides)
    if value is None or len(units) > 1 or has_percent:
        return _UNKNOWN
    is_rounded = side.decimals > 0 and rounds_to(value, stated, side.decimals)
    return close(value, stated, 1e-9) or is_rounded, f"It comes to {value:.10g}."


def _named(value_of: Callable[[list[float]], float | None], phrase: Phrase) -> Verdict:
    return _comes_to(value_of(phrase.numbers[:-1]), phrase)


def _gap(phrase: Phrase) -> Verdict:
    _, gap, other = phrase.numbers
    return _comes_to(other + gap if phrase.words[0] == "more" else other - gap, phrase, 0)


def _bond(phrase: Phrase) -> Verdict:
    """Two numbers may also make their product, or be the digits of a third."""
    first, second, stated = phrase.numbers
    is_other_way = stated in (first * second, first * 10 + second) or not all(own % 1 == 0 for own in phrase.numbers)
    return _comes_to(stated if stated == first * second else None if is_other_way else first + second, phrase)


def _division(dividend: float, divisor: float, quotient: float, remainder: float) -> Verdict:
    if not divisor:
        return _UNKNOWN
    fault = "It comes to {:.10g} remainder {:.10g}.".format(*divmod(dividend, divisor))
    return close(dividend, divisor * quotient + remainder), fault


def _with_remainder(phrase: Phrase) -> Verdict:
    left = phrase.sides[0].expression
    if left.operation not in ("/", "÷") or any(own.operands for own in left.operands):
        return _UNKNOWN
    return _division(left.operands[0].value, left.operands[1].value, *phrase.numbers[1:])


def _goes_into(phrase: Phrase) -> Verdict:
    divisor, dividend, *rest = phrase.numbers
    quotient = {"once": 1, "twice": 2}.get(phrase.words[0]) or rest.pop(0)
    return _division(dividend, divisor, quotient, rest[0] if rest else dividend % (divisor or 1))


def _unit_fact(phrase: Phrase) -> Verdict:
    (side,), (unit,) = phrase.sides, phrase.words
    count = converted(1, UNITS.get(unit), unit_of(side.nouns))
    return (conversion_holds(1, (unit,), side), f"There are {count:.10g}.") if count and count > 1 else _UNKNOWN


def _parts_of_a_unit(phrase: Phrase) -> Verdict:
    """Time and money are left out: "20 minutes in an hour" may be a rate."""
    unit = UNITS.get(phrase.words[0])
    return _unit_fact(phrase) if unit and unit.dimension not in ("time", "calendar", "money") else _UNKNOWN


def _has_property(phrase: Phrase) -> Verdict:
    (value,), (name,) = phrase.numbers, phrase.words
    if value % 1 or value < 0 or phrase.sides[0].nouns:
        return _UNKNOWN
    if name == "prime":
        holds = value > 1 and all(value % factor for factor in range(2, isqrt(int(value)) + 1))
    else:
        holds = value % 2 == (name == "odd")
    return holds, f"{value:.10g} is not {name}."


# Words of which it needs one, a pattern, and its check.
_TABLE: list[tuple[str, str, Callable[[Phrase], Verdict]]] = [
    *[
        (cues, f"{_ALONE if words[0] == '#' else ''}{words} {_IS} #{_ENDS}", partial(_named, value_of))
        for _, cues, words, value_of in NAMED
    ],
    ("than", f"{_ALONE}# is # (more|less) than #{_ENDS}", _gap),
    ("make", f"{_ALONE}# and #(?: together)? makes? #{_ENDS}(?! [a-z]+s )", _bond),
    (
        " ".join(GROUPS),
        f"{_ALONE}# ({GROUP}) (?:{_IS}|be) #{_ENDS}",
        lambda phrase: _comes_to(phrase.numbers[0] * GROUPS[phrase.words[0]], phrase),
    ),
    ("r rem remainder", f"{_ALONE}# {_IS} # (?:, )?(?:with )?(?:a )?(?:r|rem|remainder)(?: of)? #", _with_remainder),
    (
        "goes",
        "# goes into # (?:(once|twice)|# times)(?: (?:, )?(?:with (?:a )?)?(?:remainder (?:of )?#|#(?= left)))?",
        _goes_into,
    ),
    ("there", f"(?<=there )(?:are|is) # in {_ONE} ([a-z]+)", _unit_fact),
    ("in", f"{_ALONE}(?<!there are )(?<!there is )# in {_ONE} ([a-z]+)", _parts_of_a_unit),
    ("make", f"{_ALONE}# makes?(?: up)? {_ONE} ([a-z]+)", _unit_fact),
    ("a an", f"(?<![#@] )(?<! of )an? ([a-z]+) (?:is|has|equals|is exactly) #{_ENDS}(?! and #)", _unit_fact),
    (
        "odd even prime",
        f"{_ALONE}(?<!and )# is (?:an? )?(odd|even|prime)(?= (?:[.,!;]|number|because|so|$))",
        _has_property,
    ),
]
_ROWS = [(frozenset(cues.split()), words, check) for cues, words, check in _TABLE]
_COMMON_CUES = frozenset({"a", "an", "in", "there"})
_CUES = frozenset[str]().union(*[cues for cues, _, _ in _ROWS]) - _COMMON_CUES
_ARTICLES = ("a", "an", "each", "every")
_ARTICLE_AND_UNIT = re.compile(rf"\b(?:an?|each|every) (?:{'|'.join(own for own in UNITS if len(own) > 1)})\b", re.I)


def worded_claims(sentence: Sentence) -> Iterator[tuple[Phrase, bool, str]]:
    """Each with whether it holds, and its fault."""
    words = {token.text for token in sentence.tokens}
    if " make" in sentence.text:
        words.add("make")  # its token is =
    has_unit_fact = not (words.isdisjoint(_ARTICLES) or words.isdisjoint(UNITS)) and _ARTICLE_AND_UNIT.search(
        sentence.text
    )
    if words.isdisjoint(_CUES) and not has_unit_fact:
        return
    outline = Outline(sentence)
    for cues, wording, check in _ROWS:
        for phrase in () if cues.isdisjoint(words) else outline.find(wording):
            holds, fault = check(phrase)
            if holds is not None:
                yield phrase, holds, fault
