"""Cut a text into sentences. Each is parsed when it is first asked for its maths, and only once."""

import re

from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.statements import Statement, statements

# A sentence ends with its line, or with a stop, any closing marks and a space. A list's number is no sentence.
_SENTENCE = re.compile(
    r"""(?:[*\#> ]{0,10}\d{1,2}[.)]\*{0,3}\ )?
        (?:[^\n.!?]+|[.!?]++(?![*_"'”)]*+(?:\s|$))|(?<=\be\.g)\.|(?<=\bi\.e)\.)*+
        (?:[.!?]+[*_"'”)]*)?""",
    re.VERBOSE,
)
_CONTENT = re.compile(r"\w")


class Sentence:
    """`start` and `end` are places in its text. The places of its statements and values are within the sentence."""

    __slots__ = ("_statements", "_values", "end", "start", "text")

    def __init__(self, start: int, text: str) -> None:
        self.start = start
        self.end = start + len(text)
        self.text = text
        self._statements: list[Statement] | None = None
        self._values: list[Value] | None = None

    @property
    def statements(self) -> list[Statement]:
        if self._statements is None:
            self._statements = statements(self.text)
        return self._statements

    @property
    def values(self) -> list[Value]:
        if self._values is None:
            self._values = answers.values(self.text, self.statements)
        return self._values


def sentences(text: str) -> list[Sentence]:
    """Those that hold a letter or a digit."""
    found = []
    for match in _SENTENCE.finditer(text):
        written = match[0]
        if _CONTENT.search(written):
            stripped = written.lstrip()
            found.append(Sentence(match.end() - len(stripped), stripped.rstrip()))
    return found
