"""What a text's maths says, and whether it holds. Whether the writer asserts it is not decided here."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tutorlens.maths import expressions
from tutorlens.maths.equations import Link, arithmetic_holds, follows, holds_at, identity_holds, links
from tutorlens.maths.numerals import ANY_NUMBER
from tutorlens.maths.plain import without_right_sums
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.statements import Statement
from tutorlens.maths.units import CURRENCIES
from tutorlens.maths.worded import worded_claims

_RELATION_SIGN = re.compile(r"[=<>≈≤≥]|\\(?:[lg][et]|approx)")
# A relation in words, with maths soon after it.
_RELATION_WORD = re.compile(
    r" (?=[abcefghilmrst])(?:(?:is|are|be|has|equals|makes?|gives|comes?|becomes"
    r"|simplifies|reduces|expands|leaves|get|turns|factor\w*"
    rf"|goes)(?: (?:\w+ than|the same as|equal to|to|into|as|you|us|up|still|just|only|exactly|actually))?"
    rf"(?: an?)? [ *${CURRENCIES}\\(\[−√-]*(?:{ANY_NUMBER}|[b-z]\b|[dt]?frac|sqrt|odd|even|prime)"
    r"|(?:in|makes?(?: up)?) (?:an?|each|every) )"
)
_ENDS_AS_MATHS = re.compile(rf"{ANY_NUMBER}|\b[xy]\b|\ban? \w+$")
_REACH = 24  # characters
DERIVATIVE = re.compile(r"(?:\bderivative of|differentiat(?:e|ing)|d/dx|\{d\}\{dx\})\W*$", re.IGNORECASE)
_OTHER_ARITHMETIC = re.compile(
    r"\b[pb]?mod(?:ulo|ular)?\b|≡|\\equiv|(?:\b[ZF]|ℤ)\}?(?:_|/\d|[₀-₉])|\d(?:_\{?\d|[₀-₉])"
    r"|\b(?:binary|octal|hexadecimal)\b|\b(?:[Ii]n base|[Bb]ase-)[ $]*(?!10\b|ten)\w|\(base \d"
)
_DIFFERENT = "The two sides are not the same."


class Claim(NamedTuple):
    """A relation between two sides. `start` and `end` are places in the whole text."""

    # The position of its sentence.
    sentence: int
    start: int
    end: int
    # None where it can't be judged by itself.
    holds: bool | None
    # What is wrong with it, if it doesn't hold.
    fault: str = ""
    # What its left side comes to, if it is a sum with no variable.
    value: float | None = None
    # Set for an equation or inequality with unknowns, which holds only if it follows from another.
    equation: Link | None = None


def _may_claim(text: str) -> bool:
    """This spares most sentences the parser."""
    if _RELATION_SIGN.search(text):
        return True
    text = text.lower()
    word = _RELATION_WORD.search(text)
    while word and not _ENDS_AS_MATHS.search(text, max(0, word.start() - _REACH), word.start()):
        word = _RELATION_WORD.search(text, word.start() + 1)
    return word is not None


def _fault(link: Link, value: float) -> str:
    if link.is_inequality:
        return "This comparison is false."
    return _DIFFERENT if link.left.expression.operation == "number" else f"The left side comes to {value:.10g}."


def _ends_otherwise(link: Link, value: float, statement: Statement) -> bool:
    """Whether what follows a statement may be a part of its last side: 24 = 4!, or "5/3 is 3/3 and 2/3"."""
    after = [token.text if token.kind != "number" else "#" for token in statement.after[:2]]
    if link.right is not statement.sides[-1] or not after:
        return False
    last = link.right.expression.numbers()[-1]
    is_factorial = value == math.factorial(int(min(abs(last), 20))) or link.right.expression.operands
    return (after[0] == "!" and bool(is_factorial)) or (after == ["and", "#"] and link.left.is_plain_number)


def _starts_otherwise(link: Link, statement: Statement) -> bool:
    """Whether what comes before a statement may be a part of its first side: "a ninth and 4/9 make 5/9"."""
    follows_and = link.left is statement.sides[0] and [token.text for token in statement.before[-1:]] == ["and"]
    return follows_and and link.relation.spoken and link.left.is_plain_number


def _judged(link: Link, statement: Statement, position: int, offset: int) -> Claim | None:
    start, end = offset + link.left.start, offset + link.right.end
    if link.left.variables or link.right.variables:
        holds = identity_holds(link)
        is_condition = holds is not True and (link.is_equation or link.is_inequality)
        claim = Claim(position, start, end, holds, _DIFFERENT, None, link if is_condition else None)
    else:
        value = link.left.expression.at()
        holds = arithmetic_holds(link, value)
        fault = ""
        if holds is False and value is not None:
            may_be_a_part = _starts_otherwise(link, statement) or _ends_otherwise(link, value, statement)
            holds, fault = (None, "") if may_be_a_part else (False, _fault(link, value))
        claim = Claim(position, start, end, holds, fault, value)
    return None if holds is None and link.relation.spoken else claim


def _derivative(statement: Statement, position: int, offset: int) -> Claim:
    left, right = statement.sides[:2]
    is_clear = (
        statement.closes_cleanly and left.expression.operation != "variable" and right.variables <= left.variables
    )
    is_clear = is_clear and bool(left.variables) and not (left.is_ambiguous or right.is_ambiguous)
    slope = expressions.derivative(left.expression) if is_clear else None
    holds = expressions.equivalent(slope, right.expression) if slope else None
    if not holds and (left.variables != {"x"} or expressions.equivalent(left.expression, right.expression)):
        holds = None  # it may be a function of x, or the same function rewritten
    return Claim(position, offset + left.start, offset + right.end, holds, "That is not the derivative.")


def _continued(above: Sentence, sentence: Sentence, position: int) -> Claim | None:
    """The claim of a line that opens with =, and so goes on from the end of the line above."""
    first = sentence.statements[0]
    relation = first.before[-1]
    if any(token.text not in ("\n", "-") for token in first.before[:-1]) or not above.statements:
        return None
    last = above.statements[-1]
    is_whole = (last.relations or last.opens_cleanly) and all(token.text == "\n" for token in last.after)
    if not is_whole or "\n" not in sentence.source[above.end : sentence.start]:
        return None
    joined = Statement([last.sides[-1], *first.sides], [relation, *first.relations], [], first.after)
    link = next(links(joined), None)
    claim = _judged(link, joined, position, sentence.start) if link and link.relation is relation else None
    return claim._replace(start=sentence.start + relation.start, equation=None) if claim else None


def _in_sentence(sentences: Sequence[Sentence], position: int) -> Iterator[Claim | None]:
    sentence = sentences[position]
    text, offset, statements = sentence.text, sentence.start, sentence.statements
    if not statements:
        return
    before = statements[0].before
    if position and before and before[-1].text in ("=", "≈") and not before[-1].spoken:
        yield _continued(sentences[position - 1], sentence, position)
    may_differentiate = "eriv" in text or "ifferenti" in text or "dx" in text
    for statement in statements:
        if not statement.relations:
            continue
        if may_differentiate and DERIVATIVE.search(text, max(0, statement.start - 30), statement.start):
            yield _derivative(statement, position, offset)
        else:
            for link in links(statement):
                yield _judged(link, statement, position, offset)
    for phrase, holds, fault in worded_claims(sentence):
        yield Claim(position, offset + phrase.start, offset + phrase.end, holds, fault)


def claims_in(sentences: Sequence[Sentence], is_wanted: Callable[[str], bool] = _may_claim) -> list[Claim]:
    """Those of one text, in order. No sum is false in a text that marks a modulus or another base."""
    found: list[Claim] = []
    for position, sentence in enumerate(sentences):
        if is_wanted(sentence.text):
            found += filter(None, _in_sentence(sentences, position))
    if any(claim.holds is False for claim in found) and any(_OTHER_ARITHMETIC.search(own.text) for own in sentences):
        return [claim._replace(holds=None) if claim.holds is False else claim for claim in found]
    return found


def slips_in(sentences: Sequence[Sentence]) -> list[Claim]:
    """The claims that don't hold."""
    doubtful = claims_in(sentences, lambda text: _may_claim(without_right_sums(text)))
    return [claim for claim in doubtful if claim.holds is False]


def any_holds(sentences: Sequence[Sentence]) -> bool:
    """From the end, which is the likeliest to have been parsed."""
    positions = (at for at in reversed(range(len(sentences))) if _may_claim(sentences[at].text))
    return any(claim and claim.holds for position in positions for claim in _in_sentence(sentences, position))


def step_holds(equation: Link, earlier: Sequence[Link], solution: Mapping[str, float]) -> bool | None:
    """Whether it follows from any earlier equation, or is true of the problem's solution."""
    verdicts = [follows(equation, own) for own in earlier]
    verdicts.append(holds_at(equation, solution))
    if True in verdicts:
        return True
    return False if False in verdicts else None
