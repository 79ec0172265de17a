"""Which dialogues are about the same maths problem."""

import hashlib
import re
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

from tutorlens.maths.text import tokens
from tutorlens.records import Dialogue, Record

_PREAMBLE = re.compile(r"^.*?\b(?:question|problem)(?: is)?:", re.IGNORECASE | re.DOTALL)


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
    for role, text in dialogue.turns:
        words = tokens(_PREAMBLE.sub("", text[:4000]))
        is_statement = len(words) >= (3 if role == "tutor" else 6)
        if is_statement and (len(words) >= 20 or any(word[-1].isdecimal() for word in words)):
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
