"""Cut a text into sentences. Each is parsed when it is first asked for its maths, and only once."""

import re
from functools import lru_cache

from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.lexer import Token, tokenise
from tutorlens.maths.numerals import COUNTS, GLYPHS, SCALES
from tutorlens.maths.statements import Statement, statements

# A sentence ends with its line, or with a stop, any closing marks and a space. A list's number is no sentence.
_SENTENCE = re.compile(
    r"""(?:[*\#> ]{0,10}\d{1,2}[.)]\*{0,3}\ )?
        (?:[^\n.!?]+|[.!?]++(?![*_"'”)]*+(?:\s|$))|(?<=\be\.g)\.|(?<=\bi\.e)\.)*+
        (?:[.!?]+[*_"'”)]*)?""",
    re.VERBOSE,
)
_CONTENT = re.compile(r"\w")
_MATHS_SIGN = re.compile(rf"[\d=π{''.join(GLYPHS)}]")
_NUMBER_WORDS = frozenset(word.encode() for word in (*COUNTS, *SCALES, "half", "third", "quarter", "many"))
_ONLY_LETTERS = bytes(code | 32 if bytes([code]).isalpha() else 32 for code in range(256))
# A longer sentence is not read.
_MOST_CHARS = 1200


class _Parse:
    """What follows from a sentence's text alone."""

    __slots__ = ("may_hold_maths", "statements", "tokens", "values")

    def __init__(self, text: str) -> None:
        self.may_hold_maths = len(text) <= _MOST_CHARS and (
            bool(_MATHS_SIGN.search(text))
            or not _NUMBER_WORDS.isdisjoint(text.encode(errors="replace").translate(_ONLY_LETTERS).split())
        )
        self.tokens: list[Token] | None = None
        self.statements: list[Statement] | None = None
        self.values: list[Value] | None = None


# Students repeat their working, and tutors their problems: a sixth of a real log's sentences have come before.
_recent_parse = lru_cache(maxsize=2048)(_Parse)


class Sentence:
    """`start` and `end` are places in its text. The places of its statements and values are within the sentence."""

    __slots__ = ("_parse", "end", "source", "start", "text")

    def __init__(self, start: int, text: str, source: str = "") -> None:
        self.start = start
        self.end = start + len(text)
        self.text = text
        #: The whole text that it was cut from.
        self.source = source
        self._parse = _recent_parse(text) if len(text) <= _MOST_CHARS else _Parse(text)

    @property
    def may_hold_maths(self) -> bool:
        return self._parse.may_hold_maths

    @property
    def tokens(self) -> list[Token]:
        """Empty if it holds no maths."""
        parse = self._parse
        if parse.tokens is None:
            parse.tokens = tokenise(self.text) if parse.may_hold_maths else []
        return parse.tokens

    @property
    def statements(self) -> list[Statement]:
        parse = self._parse
        if parse.statements is None:
            parse.statements = statements(tokens) if (tokens := self.tokens) else []
        return parse.statements

    @property
    def values(self) -> list[Value]:
        parse = self._parse
        if parse.values is None:
            parse.values = answers.values(self.text, found) if (found := self.statements) else []
        return parse.values


def sentences(text: str) -> list[Sentence]:
    """Those that hold a letter or a digit."""
    found = []
    for match in _SENTENCE.finditer(text):
        written = match[0]
        if _CONTENT.search(written):
            stripped = written.lstrip()
            found.append(Sentence(match.end() - len(stripped), stripped.rstrip(), text))
    return found
