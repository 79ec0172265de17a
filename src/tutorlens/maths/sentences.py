"""Cut a text into sentences. Each is parsed when it is first asked for its maths, and only once."""

import re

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


class Sentence:
    """`start` and `end` are places in its text. The places of its statements and values are within the sentence."""

    __slots__ = ("_statements", "_tokens", "_values", "end", "source", "start", "text")

    def __init__(self, start: int, text: str, source: str = "") -> None:
        self.start = start
        self.end = start + len(text)
        self.text = text
        #: The whole text that it was cut from.
        self.source = source
        self._tokens: list[Token] | None = None
        self._statements: list[Statement] | None = None
        self._values: list[Value] | None = None

    @property
    def may_hold_maths(self) -> bool:
        if len(self.text) > _MOST_CHARS:
            return False
        if _MATHS_SIGN.search(self.text):
            return True
        return not _NUMBER_WORDS.isdisjoint(self.text.encode(errors="replace").translate(_ONLY_LETTERS).split())

    @property
    def tokens(self) -> list[Token]:
        """Empty if it holds no maths."""
        if self._tokens is None:
            self._tokens = tokenise(self.text) if self.may_hold_maths else []
        return self._tokens

    @property
    def statements(self) -> list[Statement]:
        if self._statements is None:
            self._statements = statements(tokens) if (tokens := self.tokens) else []
        return self._statements

    @property
    def values(self) -> list[Value]:
        if self._values is None:
            self._values = answers.values(self.text, found) if (found := self.statements) else []
        return self._values


def sentences(text: str) -> list[Sentence]:
    """Those that hold a letter or a digit."""
    found = []
    for match in _SENTENCE.finditer(text):
        written = match[0]
        if _CONTENT.search(written):
            stripped = written.lstrip()
            found.append(Sentence(match.end() - len(stripped), stripped.rstrip(), text))
    return found
