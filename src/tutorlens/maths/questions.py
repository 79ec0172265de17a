"""Work out the answer to a question, where its own words are enough: "What is 3/4 of 28?", "Expand 2(x + 3)."."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tutorlens.maths.answers import Value
from tutorlens.maths.equations import Link, links
from tutorlens.maths.lexer import Kind
from tutorlens.maths.sentences import sentences
from tutorlens.maths.statements import Statement, statements

_LEAD = (
    r"(?:\W|the|the value of|the result of|the answer to|the expression|the fraction|this|out|fully|now|then|just)*$"
)
_ASKS_VALUE = re.compile(
    r"(?:\bwhat(?:['’]?s| is| are| does| do| would| will)|what do (?:you|we) get (?:for|from|when (?:you|we) \w+|"
    r"if (?:you|we) \w+)"
    r"|how much is|calculate|work(?:ing)? out|compute|evaluate|simplify(?:ing)?|expand(?:ing)?|factori[sz]e|"
    r"factor|multiply"
    r"|solve|find|try|reduce|\bdo|how about|what about|^\W*(?:and|now|so|then)|^)" + _LEAD,
    re.IGNORECASE,
)
_ASKS_DERIVATIVE = re.compile(r"(?:derivative of|differentiate)(?: \w ?\(\w\) ?=| y ?=)?\W*$", re.IGNORECASE)
_TAIL = re.compile(
    r"(?:\W|equals?|equal to|be|make|give(?: you| us)?|come to|simplif\w+(?: to)?|expand(?:ed| to)?|become|then|"
    r"now|first|"
    r"next|again|fully|please|for me|worth|altogether|exactly|on its own|in your head|as a (?:fraction|decimal|"
    r"mixed number)|"
    r"(?:in|to) (?:its )?(?:simplest form|lowest terms)|is|and what do you get|with respect to \w)*",
    re.IGNORECASE,
)
_NUMBER = r"\W{0,4}?(-?\d[\d./]*%?)\W{0,4}?"
# Sums that are set in words, with how to write them.
_SPOKEN = [
    (re.compile(pattern.replace("#", _NUMBER), re.IGNORECASE), written)
    for pattern, written in (
        (r"\b(?:add|adding|sum of) # (?:and|to) #(?= |$)", r"work out \1 + \2"),
        (r"\b(?:subtract|subtracting|take|taking) # (?:away )?from #(?= |$)", r"work out \2 - (\1)"),
        (r"\b(?:multiply|multiplying|product of) # (?:by|and) #(?= |$)", r"work out (\1) * (\2)"),
        (r"\b(?:divide|dividing) # by #(?= |$)", r"work out (\1) ÷ (\2)"),
        (r"\bhow many times does # go into #(?= |$)", r"work out \2 ÷ \1"),
        (r"\bhow many (\d+)'?s (?:are there |are |go |fit )?(?:in|into|make) #(?= |$)", r"work out \2 ÷ \1"),
        (r"\bwhat is # (more) than #(?= |$)", r"work out \1 + \3"),
        (r"\bwhat is # (less) than #(?= |$)", r"work out \3 - \1"),
    )
]
_IS_SPOKEN = re.compile(r"add|sum of|subtract|tak|multiply|product|divid|many|than", re.IGNORECASE)
_MAY_COMPUTE = re.compile(r"[\d^²³]|\b(?:times|plus|minus|divided|double|half|sin|cos|ln)")
_HAS_OPERATION = re.compile(
    r"[-+*/×÷·^²³√%−\\(½¼¾]|[\d ]x\b|\d[a-z]|times|plus|minus|away|divided|multiplied|double|twice|half|square|"
    r"cube|root|"
    r"[dhrst] of |power|percent|sin|cos|ln"
)
_UP_TO_LAST_SYMBOL = re.compile(r".*(?:\d[a-z]{0,3}\b|[\d)}²³π]|\b[b-z]\b)", re.DOTALL)
_WORDS_OF_MATHS = re.compile(r"squared|cubed|(?:times|plus|minus|by) [a-z]")
_INEXACT = re.compile(r"estimat|roughly|approximate|\bround|nearest|binary|\bbase \d|\bmod\b", re.IGNORECASE)
_REQUEST = re.compile(
    r"\?|\b(?:calculate|work out|compute|evaluate|simplify|expand|factori[sz]e|factor|solve|find|try|differentiate|"
    r"tell me|what(?:'?s| is)|reduce|multiply|add|divide|subtract)\b",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(
    r"\W*(?:(?:so|now|and|then)\W+)?what (?:do (?:you|we) get|is (?:that|it|the (?:answer|result))|"
    r"does (?:that|it|this) (?:give|equal|come to|make|simplify to))\W*(?:you|us|now|then)?\W*$",
    re.IGNORECASE,
)
_ASKS_A_QUANTITY = re.compile(
    r"^\W*(?:find|work out|calculate|solve)\b|\b(?:what(?! do you (?:think|get))|how (?:many|much|long|far))\b.*\?",
    re.IGNORECASE,
)
_READ_CHARS = 600
_LAST_SENTENCES = 4


class Question(NamedTuple):
    # The wanted answer is this value, or its derivative.
    kind: Literal["value", "derivative"]
    value: Value


def _question_in(statement: Statement, text: str) -> Question | None:
    side = statement.sides[-1]
    lead = text[: statement.start]
    if side.is_ambiguous or not _TAIL.fullmatch(text, statement.end):
        return None
    value = Value("expression" if side.variables else "number", side.start, side.end, side)
    if _ASKS_DERIVATIVE.search(text[: side.start]):
        return Question("derivative", value)
    is_whole_number = side.is_plain_number and side.expression.operation != "/"
    if statement.relations or is_whole_number or not _ASKS_VALUE.search(lead):
        return None
    is_bare = not re.search("[a-z]", lead, re.IGNORECASE) and text[statement.end :].strip(" .")
    if is_bare and not any(token.kind is Kind.RELATION or token.text == "?" for token in statement.after):
        return None
    return Question("value", value)


def _ends_on_maths(sentence: str) -> bool:
    """A short cut that spares most questions the parser."""
    last_symbol = _UP_TO_LAST_SYMBOL.match(sentence)
    return last_symbol is None or bool(_WORDS_OF_MATHS.search(sentence) or _TAIL.fullmatch(sentence, last_symbol.end()))


def _computable(sentence: str) -> Question | None:
    if not _MAY_COMPUTE.search(sentence):
        return None
    if _IS_SPOKEN.search(sentence):
        for pattern, written in _SPOKEN:
            sentence = pattern.sub(written, sentence.rstrip("?.! "))
        sentence = re.sub(r",? what do (?:you|we) get$", "", sentence)
    found = statements(sentence) if _HAS_OPERATION.search(sentence) and _ends_on_maths(sentence) else []
    return _question_in(found[-1], sentence) if found else None


@lru_cache(maxsize=512)
def last_request(text: str) -> str:
    """The last sentence that asks for something, with the one before if it only refers back to that."""
    recent = [sentence.text for sentence in sentences(text[-_READ_CHARS:])[-_LAST_SENTENCES:]]
    for position in reversed(range(len(recent))):
        if _REQUEST.search(recent[position]):
            refers_back = position > 0 and _REFERS_BACK.match(recent[position])
            if refers_back or (position + 1 < len(recent) and recent[position].endswith(":")):
                return recent[position - 1] if refers_back else f"{recent[position]} {recent[position + 1]}"
            return recent[position]
    return recent[-1] if recent else ""


def count(text: str) -> int:
    """How many of its last sentences ask for a quantity."""
    return sum(bool(_ASKS_A_QUANTITY.search(own.text)) for own in sentences(text[-_READ_CHARS:])[-_LAST_SENTENCES:])


@lru_cache(maxsize=512)
def question(text: str) -> Question | None:
    """What a turn ends by asking, if that can be worked out."""
    return _computable(last_request(text)) if _MAY_COMPUTE.search(text) and not _INEXACT.search(text) else None


def _is_to_solve(link: Link) -> bool:
    return bool(link.variables) and (link.is_equation or link.is_inequality)


@lru_cache(maxsize=512)
def equations_in(text: str) -> Sequence[Link]:
    """A turn's equations and inequalities that hold a variable."""
    if not re.search(r"[=<>≤≥]|\\[lg]e", text):
        return []
    found = [link for own in sentences(text) for statement in statements(own.text) for link in links(statement)]
    return list(filter(_is_to_solve, found))
