"""Which dialogues are about the same maths problem."""

import hashlib
import re
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

from tutorlens.core.records import Dialogue, Record
from tutorlens.text.words import body, tokens

_GREETINGS = frozenset({"welcome", "i'm", "my"})
_QUESTION_WORDS = frozenset({"what", "what's", "how", "solve", "is", "can", "help"})
_PREAMBLE = re.compile(r"\D*?\b(?:question|problem)(?: is)?:", re.IGNORECASE)


def link(keys: Sequence[Iterable[Hashable]]) -> list[int]:
    """Group items that share any key, directly or through others. Each gets its group's first position."""
    parent = list(range(len(keys)))
    first: dict[Hashable, int] = {}

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for item, own in enumerate(keys):
        for key in own:
            low, high = sorted((root(item), root(first.setdefault(key, item))))
            parent[high] = low
    return [root(item) for item in range(len(keys))]


@lru_cache(maxsize=8192)
def problem_of(dialogue: Dialogue) -> str:
    """A hash of the first statement that holds a number, or of the history if there is none."""
    for role, text, _ in dialogue.turns:
        preamble = _PREAMBLE.match(text)
        statement = text[preamble.end() :] if preamble else text
        words = tokens(body(statement[:4000]))
        numbers = sum(word[-1].isdecimal() for word in words)
        is_question = role == "tutor" or (numbers > 1 and words[0] in _QUESTION_WORDS)
        if len(words) < (3 if is_question else 6) or (words[0] in _GREETINGS and numbers < 2):
            continue
        if numbers or len(words) >= 20:
            return hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]
    return dialogue.hash


def problem_groups(records: Sequence[Record]) -> list[str]:
    """A name for each record's problem. The turns of one conversation share it."""
    problems = [problem_of(record.dialogue) for record in records]
    roots = link([(p, (r.dialogue_id, r.dialogue.turns[0])) for p, r in zip(problems, records, strict=True)])
    names: dict[int, str] = {}
    for root, problem in zip(roots, problems, strict=True):
        names[root] = min(problem, names.get(root, problem))
    return [names[root] for root in roots]
