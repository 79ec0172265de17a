"""A whole lesson, and what an audit says of it."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from msgspec import Struct, field

from tutorlens.core.records import Account, Finding, LeftOut, Role, StudentState, Turn, Unchecked

LESSON_FORMAT = 1

Verdict = Literal["accepts", "rejects", "none"]
Outcome = Literal["solved", "told", "wrong", "unfinished", "unknown"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


class Lesson(Struct, gc=False):
    """One student's conversation with one tutor. Its turns are numbered from 1."""

    dialogue_id: str
    turns: list[Turn]
    # The tutor's turns that are judged. The others may be another tutor's.
    judged: list[int]
    tutor: str | None = None
    # By the turn from which each holds.
    references: dict[int, str] = {}
    # By turn: why the request for it failed.
    failures: dict[int, str] = {}
    meta: dict[str, Any] = {}
    # A reason for each turn of which a part was not read.
    unread: list[str] = []
    left_out: list[LeftOut] = []


class HouseRule(Struct, frozen=True, forbid_unknown_fields=True):
    """A user's own rule, in words, which only a judge can check."""

    broken_when: str
    kind: Literal["habit", "incident"] = "habit"
    advice: str = ""


class AuditedTurn(Struct, omit_defaults=True, gc=False):
    role: Role
    content: str
    # A student's turn has a state. A tutor's has a verdict, unless it was not judged or couldn't be read.
    state: StudentState | None = None
    verdict: Verdict | None = None


class Audit(Struct, gc=False):
    """What went wrong in one lesson, and how it ended."""

    format: int
    grader: str
    dialogue_id: str
    tutor: str | None
    reference: str | None
    outcome: Outcome
    findings: list[Finding]
    unchecked: list[Unchecked]
    # The student's turns that signal it.
    distress: list[int]
    turns: list[AuditedTurn]
    meta: dict[str, Any]
    # Why none of the tutor's turns could be read.
    error: str | None = None
    account: Account = field(default_factory=Account)
    house_rules: dict[str, HouseRule] = {}


def is_an_audit(row: Mapping[str, Any]) -> bool:
    """Whether a file's row is a saved audit."""
    return row.keys() >= {"grader", "findings", "turns"}
