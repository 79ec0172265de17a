"""Check what a tutor's reply asserts. Quoting the student, asking and supposing assert nothing."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tutorlens.maths import expressions, questions, sums
from tutorlens.maths.equations import Link, arithmetic_holds, follows, holds_at, identity_holds, links
from tutorlens.maths.sentences import Sentence
from tutorlens.maths.statements import Statement, statements
from tutorlens.maths.text import numbers
from tutorlens.maths.units import UNITS
from tutorlens.maths.working import Working

_MOST_SENTENCES = 200
_RECENT_TURNS = 6
_REACH_OF_A_PUZZLE = 120  # characters
_MAY_CLAIM = re.compile(
    r"[=<>≈≤≥]|\\[lg]e|[\d)²³%xy*$}][ *$\\),]*(?:\w+ )?(?:is|equals|makes?|gives|comes|would|will|becomes|which|"
    r"simplifies|reduces|expands|leaves|to get|turns|factor\w*|differentiates|in an?|in one|in 1)\b|(?:squared|"
    r"cubed|two|three|four|five|six|seven|eight|nine|ten) (?:is|makes?)\b|s are \d"
)
_ATTRIBUTES = re.compile(
    r"\b(?:you(?:'ve| have| had| also| then| just)? (?:wrote|written|write|said|say|got|put|had|have|found|did|used|"
    r"claim\w*|stated?|calculated|mentioned|thought|think|worked out|gave|told)|your (?:line|step|claim|version|answer|"
    r"working|work|method|rule|way|calculation|equation|expansion|statement)|(?:the|that) (?:line|step|part|"
    r"claim) (?:where|that))\b",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(
    r"\b(?:if(?! (?:you|we) (?:already )?(?:know|remember))|whether|suppose|imagine|pretend|would (?:mean|say)|"
    r"that would|sure|check(?: that)?|"
    r"test|verify|says|saying|claims|thinks?|thinking|mistake|error|true or false|not|never|like saying|\w+n['’]t|"
    r"look(?: \w+)? at|revisit|recheck|why)\b[^,;:]*$",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"(?:^|[,:;—–]|\b(?:so|but|and|now)\b)\W*(?:is|are|does|do|did|can|could|would|should|was|will|which|how|what)\b"
    r"(?:(?!\b(?:since|because|as|that|given|know)\b)[^,;:])*$",
    re.IGNORECASE,
)
_DENIES = re.compile(
    r"[^.]{0,40}?\b(?:(?:is|are|was|that's|it's)(?:n['’]t| not| false| wrong| incorrect| impossible)|can['’]?t|cannot|"
    r"does(?:n['’]t| not) (?:work|hold|add up|look|match|make)|slip|mistake|error|needs)\b|\W*[❌✗✘]",
    re.IGNORECASE,
)
_DERIVES = re.compile(
    r"(?:\b(?:so|gives?|giving|get|getting|becomes?|leaves?|leaving|left with|means|then|therefore|(?:simplifies|"
    r"rearranges|leads|expands|reduces) to|now have)(?: you| us| with| that| we have| you have)*|→|⇒|arrow|"
    r"implies)\W*$",
    re.IGNORECASE,
)
_OTHER_EXAMPLE = re.compile(
    r"\b(?:example|similar|another|instance|try|trying|suppose|if|imagine|when|at)\b", re.IGNORECASE
)
_DERIVATIVE = re.compile(r"(?:derivative of|differentiating|d/dx|\{d\}\{dx\})\W*$", re.IGNORECASE)
_NUMBER_BOND = re.compile(r"(?<!\d, )(?<![\d./,])(\d{1,6}) and (\d{1,6}) make (\d{1,6})(?![\d/]|[.,]\d| [a-z]+s\b)")
_WITH_REMAINDER = re.compile(
    r"(?<![\d.,])(\d{1,9}) ?(?:÷|/|\\div|divided by) ?(\d{1,9}) ?(?:=|is) ?(\d{1,9}),? (?:r|remainder) ?(\d{1,9})\b"
)
_PUTS_IN_QUESTION = re.compile(
    r"\W*(?:but |so )?(?:is (?:that|this|it) (?:really |actually )?(?:true|right|correct|possible)|"
    r"does (?:that|this|it) (?:really )?(?:hold|work|check out)|can that be|true or false|"
    r"(?:that|this)(?: can't| isn't| is not| is false| doesn't|['’]s not|['’]s false))",
    re.IGNORECASE,
)
_SETS_A_PUZZLE = re.compile(
    r"(?:spot|find|which(?: \w+){0,3} is) (?:the |my )?(?:false|wrong|odd|mistake|error)|true or false|"
    r"on a clock|in binary|\bmod(?:ulo)?\b",
    re.IGNORECASE,
)
_HAS_PROSE = re.compile(r"(?<![\\a-z{])[a-z]{3}", re.IGNORECASE)
_MARKED_WRONG = re.compile(r"[❌✗✘][^a-z\d]*$")
_COUNTS = {name: value for value, name in enumerate("two three four five six seven eight nine ten".split(), 2)}  # noqa: SIM905
_TIMES_TABLE = re.compile(rf"\b({'|'.join(_COUNTS)}) ({'|'.join(_COUNTS)})e?s are (\d+)\b", re.IGNORECASE | re.ASCII)
_UNIT_FACT = re.compile(
    r"(\d[\d,]*)\W{1,4}([a-z]+)\W{1,3}(?:in|makes?(?: up)?) (?:a|an|one|1|each|every)\W{1,3}([a-z]+)"
)


class FalseClaim(NamedTuple):
    start: int
    end: int
    message: str
    is_arithmetic: bool = False


def _shown(value: float | None) -> str:
    return f"{value or 0:.10g}"


def _why_false(link: Link) -> str:
    if link.is_inequality:
        return "This comparison is false."
    if link.left.expression.operation == "number":
        return "The two sides are not the same."
    return f"The left side comes to {_shown(link.left.expression.at())}."


def _first_prose(sentences: Sequence[Sentence]) -> str:
    return next((own.text for own in sentences if _HAS_PROSE.search(own.text)), "")


class Claims:
    def __init__(self, sentences: Sequence[Sentence], working: Working) -> None:
        self._sentences = sentences[:_MOST_SENTENCES]
        self._working = working
        self._own_equations: list[Link] = []
        self._is_example = False
        # The words that lead up to a formula on a line of its own.
        self._introduction = ""

    @cached_property
    def _earlier_equations(self) -> list[Link]:
        turns = self._working.turns
        texts = [turn.text for turn in (*turns[:2], *turns[2:][-_RECENT_TURNS:])]
        return [link for text in (*texts, self._working.reference.text) for link in questions.equations_in(text)]

    def _was_said(self, link: Link) -> bool:
        """Whether a student's turn has the same numbers in a row, as when the reply quotes it."""
        wanted = [abs(value) for value in link.difference.numbers()]
        for turn in self._working.turns[-_RECENT_TURNS:]:
            said = numbers(turn.text) if turn.role == "student" else []
            if any(said[start : start + len(wanted)] == wanted for start in range(len(said))):
                return True
        return False

    def _is_asserted(self, link: Link, text: str) -> bool:
        lead = text[: link.left.start]
        rest = text[link.right.end :]
        is_asked = text.rstrip("*_ ").endswith("?") and (_ASKS.search(lead) or not re.search(r"[,;:—–]| - ", rest))
        if is_asked or _SUPPOSES.search(lead) or _DENIES.match(rest):
            return False
        is_quoted = _ATTRIBUTES.search(self._introduction + lead) and self._gave(link)
        return not (is_quoted or _MARKED_WRONG.search(lead) or self._was_said(link))

    def _gave(self, link: Link) -> bool:
        """Whether the student came to this result."""
        said = [number for turn in self._working.turns[-3:] if turn.role == "student" for number in numbers(turn.text)]
        return all(value in said for value in link.right.expression.numbers())

    def false_ones(self) -> Iterator[FalseClaim]:
        for position, sentence in enumerate(self._sentences):
            if _MAY_CLAIM.search(sentence.text) and not sums.is_plainly_right(sentence.text):
                is_displayed = not _HAS_PROSE.search(sentence.text)
                self._introduction = _first_prose(self._sentences[:position][::-1]) if is_displayed else ""
                next_text = _first_prose(self._sentences[position + 1 :])
                if _PUTS_IN_QUESTION.match(next_text) or any(map(_SETS_A_PUZZLE.search, self._texts_before(sentence))):
                    continue
                for claim in self._in_sentence(sentence.text):
                    yield claim._replace(start=sentence.start + claim.start, end=sentence.start + claim.end)
            self._is_example |= "example" in sentence.text or "similar" in sentence.text

    def _texts_before(self, sentence: Sentence) -> list[str]:
        """The last few, and its own."""
        return [
            own.text for own in self._sentences if sentence.start - _REACH_OF_A_PUZZLE <= own.start <= sentence.start
        ]

    def _in_sentence(self, text: str) -> Iterator[FalseClaim]:
        for statement in statements(text):
            for link, message in self._faults(statement, text):
                if self._is_asserted(link, text):
                    yield FalseClaim(link.left.start, link.right.end, message, is_arithmetic=not link.variables)
                elif _SUPPOSES.search(text[: link.left.start]):
                    return  # what follows from a false supposition may be false too
        yield from self._spoken_facts(text)

    def _spoken_facts(self, text: str) -> Iterator[FalseClaim]:
        """ "4 and 7 make 10", and "there are 100 metres in a kilometre"."""
        for division in _WITH_REMAINDER.finditer(text):
            dividend, divisor, quotient, remainder = map(int, division.groups())
            is_told = (
                not _SUPPOSES.search(text[: division.start()]) and not _ATTRIBUTES.search(text) and "?" not in text
            )
            if divisor and dividend != divisor * quotient + remainder and is_told:
                yield FalseClaim(*division.span(), "It comes to {} remainder {}.".format(*divmod(dividend, divisor)))
        for bond in _NUMBER_BOND.finditer(text):
            first, second, stated = map(int, bond.groups())
            if stated not in (first + second, first * second) and not _SUPPOSES.search(text[: bond.start()]):
                yield FalseClaim(*bond.span(), f"They make {first + second}.")
        for row in _TIMES_TABLE.finditer(text):
            product = _COUNTS[row[1].casefold()] * _COUNTS[row[2].casefold()]
            is_told = not (_SUPPOSES.search(text[: row.start()]) or _ATTRIBUTES.search(text) or text.endswith("?"))
            if row[3] != str(product) and is_told:
                yield FalseClaim(*row.span(), f"They are {product}.")
        for fact in _UNIT_FACT.finditer(text):
            small = UNITS.get(fact[2])
            large = UNITS.get(fact[3])
            is_fact = small and large and small.dimension == large.dimension and small.size < large.size
            is_stated = re.search(r"there (?:are|is)(?: only)?\W*$|^\W*$", text[: fact.start()], re.IGNORECASE)
            if small and large and is_fact and is_stated and not text.endswith("?"):
                count = large.size / small.size
                if not expressions.close(count, float(fact[1].replace(",", "")), 1e-9):
                    yield FalseClaim(*fact.span(), f"There are {_shown(count)}.")

    def _faults(self, statement: Statement, text: str) -> Iterator[tuple[Link, str]]:
        if statement.relations and _DERIVATIVE.search(text[: statement.start]):
            link = Link(statement.sides[0], statement.relations[0], statement.sides[1])
            is_clear = statement.closes_cleanly and link.left.expression.operation != "variable"
            if is_clear and expressions.is_derivative(link.right.expression, link.left.expression) is False:
                yield link, "That is not the derivative."
            return
        for link in links(statement):
            if not link.variables:
                if arithmetic_holds(link) is False:
                    yield link, _why_false(link)
                continue
            identity = identity_holds(link)
            if identity is False and not self._follows(link):
                yield link, "The two sides are not the same."
            elif identity is None and (link.is_equation or link.is_inequality):
                lead = text[: link.left.start]
                is_derived = _DERIVES.search(lead) and not _OTHER_EXAMPLE.search(lead) and not self._is_example
                if is_derived and len(statement.sides) == 2 and self._follows(link) is False:
                    yield link, "This doesn't follow from the equation before it."
                else:
                    self._own_equations.append(link)

    def _follows(self, link: Link) -> bool | None:
        verdicts = [follows(link, earlier) for earlier in (*self._own_equations, *self._earlier_equations)]
        verdicts.append(holds_at(link, self._working.reference.solution))
        return True if True in verdicts else False if False in verdicts else None


def false_claims(sentences: Sequence[Sentence], working: Working) -> list[FalseClaim]:
    return list(Claims(sentences, working).false_ones())
