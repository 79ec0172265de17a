"""The table of exercises that are set in words, each with its answer."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from tutorlens.maths.answers import Value, value_of
from tutorlens.maths.equations import Link
from tutorlens.maths.expressions import Expression, apply, close, number
from tutorlens.maths.lexer import Token
from tutorlens.maths.numerals import GROUPS, PARTS, SCALES
from tutorlens.maths.phrases import GROUP, NAMED, Outline, Phrase
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.units import UNITS, Unit, converted, unit_of

# From a phrase and the words near it: each answer that may be wanted.
Solver = Callable[[Phrase, Sequence[str]], Iterator[list[Value]]]

_WORD = re.compile(r"[a-z]+|%")
_REACH = 60  # characters of the next sentence, which may say what is wanted
_PLACES = {"whole": 1, "integer": 1, "one": 1, **SCALES} | {word: 1 / size for word, size in PARTS.items()}
_LARGEST_BOTTOM = 1000


def _measure(amount: float, unit: Unit | None = None) -> list[Value]:
    return [replace(value_of(number(round(amount, 10))), unit=unit)]


def _percentage(share: float) -> list[Value]:
    return [value_of(apply("%", number(round(share * 100, 10))))]


def _calculated(formula: Callable[[list[float]], float | None], phrase: Phrase, _: object) -> Iterator[list[Value]]:
    is_one_unit = len({unit_of(side.nouns) for side in phrase.sides} - {None}) < 2
    has_percent = any(side.expression.operation == "%" for side in phrase.sides)
    if is_one_unit and not has_percent and (amount := formula(phrase.numbers)) is not None:
        yield _measure(amount)


def _by(formula: Callable[[list[float]], float | None]) -> Solver:
    return partial(_calculated, formula)


def _groups(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    yield _measure(phrase.numbers[0] * GROUPS[phrase.words[0]])


def _how_many(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    word = phrase.words[0]
    size = GROUPS.get(word) or (1 / PARTS[word] if word in PARTS else 0 if word else phrase.numbers[0])
    if size and close(count := phrase.numbers[-1] / size, round(count), 1e-9):
        yield _measure(count)


def _compared(pick: Callable[[list[float]], float], phrase: Phrase, _: object) -> Iterator[list[Value]]:
    units = [unit_of(side.nouns) for side in phrase.sides]
    if len({unit and unit.dimension for unit in units}) == 1:
        sizes = [round(own * (unit.size if unit else 1), 10) for own, unit in zip(phrase.numbers, units, strict=True)]
        if len(set(sizes)) > 1:
            place = sizes.index(pick(sizes))
            side = phrase.sides[place]
            picked = value_of(side.expression if side.is_plain_number else number(phrase.numbers[place]))
            yield [replace(picked, unit=units[place])]
        else:
            yield [
                Value("relation", 0, 0, links=(Link(phrase.sides[0], Token("relation", "=", 0, 0), phrase.sides[1]),))
            ]


def _to_a_step(amount: float, step: float) -> list[Value]:
    """A half goes up, as at school."""
    return _measure(math.copysign(math.floor(abs(amount) / step + 0.5 + 1e-9) * step, amount))


def _to_the_nearest(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    step = _PLACES.get(phrase.words[0], 0) if phrase.words[0] else phrase.numbers[1]
    if step > 0 and not phrase.sides[-1].nouns:
        yield _to_a_step(phrase.numbers[0], step)


def _to_places(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    amount, count = phrase.numbers
    if amount and 0 < count < 10:
        first_figure = math.floor(math.log10(abs(amount))) + 1 if phrase.words[0].startswith("s") else 0
        yield _to_a_step(amount, 10.0 ** (first_figure - count))


def _in_another_unit(phrase: Phrase, words: Sequence[str]) -> Iterator[list[Value]]:
    source = unit_of(phrase.sides[0].nouns)
    for target in dict.fromkeys(UNITS[word] for word in words if word in UNITS and word not in "sp"):
        if target != source and (amount := converted(phrase.numbers[0], source, target)) is not None:
            yield _measure(amount, target)


def _one_in_another_unit(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    target, source = map(UNITS.get, phrase.words)
    if amount := converted(1, source, target):
        yield _measure(amount, target)


def _in_another_form(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    amount, form = phrase.numbers[0], phrase.words[0]
    fraction = Fraction(amount).limit_denominator(_LARGEST_BOTTOM)
    if form == "decimal":
        yield _measure(amount)
    elif form != "fraction":
        yield _percentage(amount)
    elif close(float(fraction), amount):
        yield [value_of(apply("/", number(fraction.numerator), number(fraction.denominator)))]


def _changed_by_percent(phrase: Phrase, words: Sequence[str]) -> Iterator[list[Value]]:
    percents = [side.expression.operation == "%" for side in phrase.sides]
    if percents.count(True) == 1:
        share, amount = phrase.numbers if percents[0] else reversed(phrase.numbers)
        falls = any(word in ("off", "discount", "decrease", "decreased", "reduce", "reduced") for word in words)
        yield _measure(amount * (1 - share if falls else 1 + share))


def _percent_change(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    before, after = phrase.numbers
    if before:
        yield _percentage(abs(after - before) / before)


def _percent_of(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    part, whole = reversed(phrase.numbers) if phrase.words[0] else phrase.numbers
    if whole:
        yield _percentage(part / whole)


def _shares(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    """All of them, and each alone."""
    total, *parts = phrase.numbers
    if min(parts) > 0:
        shares = [_measure(total * part / sum(parts)) for part in parts]
        yield [value for share in shares for value in share]
        yield from shares


def _simplest_ratio(phrase: Phrase, _: object) -> Iterator[list[Value]]:
    is_whole = all(0 < own == int(own) for own in phrase.numbers) and not any(side.nouns for side in phrase.sides)
    if is_whole and (factor := math.gcd(*map(int, phrase.numbers))) > 1:
        yield [Value("ratio", 0, 0, parts=tuple(own / factor for own in phrase.numbers))]


def _of_a_shape(formulas: dict[str, Callable[[list[float]], float]], count: int) -> Solver:
    """By the shape that is named, or as a rectangle if none is. `count` is how many lengths it takes."""

    def solve(phrase: Phrase, words: Sequence[str]) -> Iterator[list[Value]]:
        shape = next((word for word in words if word in _SHAPES[count]), "")
        if shape in formulas:
            yield from _calculated(formulas[shape], phrase, words)

    return solve


_SHAPES = {1: ("square", "cube"), 2: ("triangle", "triangular", "circle", "cylinder", "cone", "trapezium", "rhombus")}
_GAP = "(?: [^#@ ]+){0,8}"
# A sentence's only number, or its only two.
_ONLY = "(?<=^ )(?:[^#@ ]+ )*"
_ONE, _TWO = f"{_ONLY}#(?!.*[#@])", f"{_ONLY}#{_GAP} #(?!.*[#@])"
_CHOICES = "#(?: , #){0,4} (?:, )?or #"
_RATIO = "# : #(?: : #)?"

# A kind, words of which it needs one, a pattern of the outline, and its solver.
_TABLE: list[tuple[str, str, str, Solver]] = [
    *[(kind, cues, words, _by(formula)) for kind, cues, words, formula in NAMED],
    ("sum in words", "subtract take", "(?:subtract|take|take away) # (?:away )?from #", _by(lambda n: n[1] - n[0])),
    ("sum in words", "add", "add # (?:to|and|onto|on to) #", _by(sum)),
    ("sum in words", "make makes altogether together", "(?<!, )# and #(?: more)?(?! and #)", _by(sum)),
    ("sum in words", "multiply", "multiply # (?:by|and) #", _by(math.prod)),
    ("sum in words", "divide", "divide # by #", _by(lambda n: n[0] / n[1] if n[1] else None)),
    (
        "sum in words",
        "share shared split",
        f"#{_GAP} (?:between|among) #",
        _by(lambda n: n[0] / n[1] if n[1] else None),
    ),
    ("sum in words", "halve", "halve #", _by(lambda n: n[0] / 2)),
    ("sum in words", " ".join(GROUPS), f"(?<!and )# ({GROUP})(?! (?:and|is|are) #)", _groups),
    (
        "sum in words",
        "many",
        "many (?:#(?: ' s)?|times does # go|([a-z]+))(?: are| there| go| fit)* (?:in|into|make) #",
        _how_many,
    ),
    ("bigger", "bigger biggest larger largest greater greatest more longer heavier", _CHOICES, partial(_compared, max)),
    ("smaller", "smaller smallest less least lower lowest shorter lighter", _CHOICES, partial(_compared, min)),
    ("rounding", "nearest", f"#{_GAP} nearest (?:#|([a-z]+))", _to_the_nearest),
    (
        "rounding",
        "dp d decimal sf significant sig",
        "#(?: rounded| correct)? to # (dp?|decimal|sf|sig[a-z]*)",
        _to_places,
    ),
    ("conversion", " ".join(UNITS.keys() - {"s", "p"}), _ONE, _in_another_unit),
    ("conversion", "many", "many ([a-z]+)(?: are| there)* (?:in|make) an? ([a-z]+)", _one_in_another_unit),
    (
        "form",
        "fraction decimal percentage percent %",
        "# (?:as|to|into) (?:an? )?(fraction|decimal|percentage|percent|%)",
        _in_another_form,
    ),
    ("percentage", "off discount increase increased decrease decreased reduce reduced", _TWO, _changed_by_percent),
    ("percentage", "percent percentage %", "from # to #", _percent_change),
    (
        "percentage",
        "percent percentage %",
        "# (?:as a|is what) percent(?:age)? of #|percent(?:age)? of # (is) #",
        _percent_of,
    ),
    ("share", "ratio", f"#{_GAP} {_RATIO}", _shares),
    ("ratio", "ratio simplify simplest", _RATIO, _simplest_ratio),
    ("area", "area", _TWO, _of_a_shape({"": math.prod, "triangle": lambda n: n[0] * n[1] / 2}, 2)),
    ("area", "area", _ONE, _of_a_shape({"square": lambda n: n[0] ** 2}, 1)),
    ("perimeter", "perimeter", _TWO, _of_a_shape({"": lambda n: 2 * sum(n)}, 2)),
    ("perimeter", "perimeter", _ONE, _of_a_shape({"square": lambda n: 4 * n[0]}, 1)),
    ("volume", "volume", "# by # by #", _by(math.prod)),
]
_ROWS = [(kind, frozenset(cues.split()), words, solve) for kind, cues, words, solve in _TABLE]
_CUES = frozenset[str]().union(*[cues for _, cues, _, _ in _ROWS])
_COMPANY = {"many": {"in", "into", "make"}, "at": {"each"}, "more": {"or"}, "take": {"from"}, "make": {"and"}}


class Exercise(NamedTuple):
    """`start` and `end` are the places of its numbers in the sentence."""

    start: int
    end: int
    kind: str
    answer: list[Value]
    posed: Expression | None = None


def _has_company(cue: str, words: list[str]) -> bool:
    """The commonest cues need a second word, which spares most sentences the parser."""
    if cue in UNITS:
        return len({UNITS[word] for word in UNITS.keys() & words}) > 1
    return cue not in _COMPANY or not _COMPANY[cue].isdisjoint(words)


def exercises_in(sentence: Sentence) -> Iterator[Exercise]:
    following = sentence.source[sentence.end : sentence.end + _REACH]
    following = "" if any(map(str.isdigit, following.partition("?")[0])) else following
    words = _WORD.findall(f"{sentence.text} {following}".lower())
    present = {cue for cue in _CUES.intersection(words) if _has_company(cue, words)}
    if not present or not sentence.tokens:
        return
    outline = Outline(sentence)
    for kind, cues, wording, solve in _ROWS:
        for phrase in () if cues.isdisjoint(present) else outline.find(wording):
            first, last = (phrase.sides[0], phrase.sides[-1]) if phrase.sides else (phrase, phrase)
            posed = phrase.sides[0].expression if kind == "form" else None
            for answer in solve(phrase, words):
                yield Exercise(first.start, last.end, "equal" if answer[0].links else kind, answer, posed)
