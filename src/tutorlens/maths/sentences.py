"""Cut a text into sentences, with their places."""

import re
from typing import NamedTuple

# A sentence ends with its line, or with a stop, any closing marks and a space. A list's number is no sentence.
_SENTENCE = re.compile(
    r"""(?:[*\#> ]*\d{1,2}[.)]\**\ )?
        (?:[^\n.!?]+|[.!?]+(?![*_"'”)]*(?:\s|$))|(?<=\be\.g)\.|(?<=\bi\.e)\.)*+
        (?:[.!?]+[*_"'”)]*)?""",
    re.VERBOSE,
)
_CONTENT = re.compile(r"\w")


class Sentence(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def sentences(text: str) -> list[Sentence]:
    """Those that hold a letter or a digit."""
    found = []
    for match in _SENTENCE.finditer(text):
        written = match[0]
        if _CONTENT.search(written):
            stripped = written.lstrip()
            found.append(Sentence(match.end() - len(stripped), stripped.rstrip()))
    return found
