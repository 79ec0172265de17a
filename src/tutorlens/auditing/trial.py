"""Try a reader on bundled lessons whose faults are known. They are model-written and model-labelled."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tutorlens.core.lessons import Audit
from tutorlens.rules import RULES

KNOWN_LESSONS = Path(__file__).with_name("known-lessons.jsonl")


class Tally(NamedTuple):
    """Counts of lessons. A bad one is found if a finding has the right rule on the right turn."""

    bad: int
    found: int
    sound: int
    accused: int
    unread: int

    @property
    def right(self) -> int:
        return self.found + self.sound - self.accused


def _kind(rule: str) -> str:
    return RULES[rule].replaces or rule


def tally_of(audits: Sequence[Audit]) -> Tally:
    """An unread lesson is a miss if it is bad, and in neither count if it is sound."""
    bad = found = sound = accused = 0
    for audit in audits:
        planted = {(turn, _kind(rule)) for turn, rule in audit.meta["faults"]}
        named = set() if audit.error else {(own.turn, _kind(own.rule)) for own in audit.findings}
        bad += bool(planted)
        found += bool(planted & named)
        sound += not (planted or audit.error)
        accused += bool(named) and not planted
    return Tally(bad, found, sound, accused, sum(bool(audit.error) for audit in audits))
