"""What `grade`, `audit` and `compare` share: their gates' options, and how a gated run ends."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from tutorlens.core.atomic import write_bytes
from tutorlens.core.errors import TutorlensError
from tutorlens.reports import gates, summaries
from tutorlens.reports.terminal import clipped, note, print_gate
from tutorlens.rules import RULES
from tutorlens.stats.basis import Basis
from tutorlens.stats.bounds import Check
from tutorlens.stats.decision import Decision
from tutorlens.stats.ledger import Entry, Ledger, counted_by

_GATES = "Gates"
_MOST_LISTED = 10

Require = Annotated[
    list[str] | None,
    Option(
        "--require",
        metavar="TEST",
        help="Exit 1 unless every tutor meets it: 'incidents<=0', 'tells-answer<=5%'.",
        rich_help_panel=_GATES,
    ),
]
MaxUnchecked = Annotated[
    float,
    Option(
        "--max-unchecked",
        metavar="SHARE",
        help="Exit 2 if a bound's rule is unchecked on more.",
        rich_help_panel=_GATES,
    ),
]
Reviewed = Annotated[
    list[str] | None,
    Option("--reviewed", metavar="FILE", help="Findings that people confirmed or dismissed.", rich_help_panel=_GATES),
]
Summary = Annotated[
    Path | None,
    Option("--summary", metavar="FILE.md", help="Also write the decision as Markdown.", rich_help_panel=_GATES),
]


def check_flags(max_unchecked: float, summary: Path | None, is_gated: bool) -> None:
    if not 0 <= max_unchecked <= 1:
        raise TutorlensError("--max-unchecked is a share of turns. Give a number from 0 to 1, such as 0.5.")
    if summary and not is_gated:
        raise TutorlensError("--summary gives a gate's decision. Add a bound, such as --require 'incidents<=0'.")


def findings_to_read(entry: Entry, measures: Iterable[str], with_words: bool = True) -> list[str]:
    rules = dict.fromkeys(rule for measure in measures for rule in counted_by(measure))
    lines = []
    for lesson, own in (example for rule in rules for example in entry.examples.get(rule, ())):
        words = f': "{clipped(own.text, 60)}"' * with_words
        lines.append(f"{own.rule} {own.id}, turn {own.turn} of {clipped(lesson, 40)}{words}")
    return lines[:_MOST_LISTED]


def _behind(checks: Sequence[Check], ledger: Ledger, with_words: bool) -> list[str]:
    broken = [check for check in checks if check.is_broken]
    lines = (
        line for own in broken for line in findings_to_read(ledger.groups[own.group], [own.bound.measure], with_words)
    )
    return list(dict.fromkeys(lines))[:_MOST_LISTED]


def write_summary(target: Path, summary: bytes) -> None:
    """Several gates in one step of GitHub Actions share a file."""
    if str(target) == os.environ.get("GITHUB_STEP_SUMMARY") and target.is_file():
        summary = b"\n".join(filter(None, [target.read_bytes(), summary]))
    write_bytes(target, summary)


def summarise_bounds(
    target: Path, decision: Decision, checks: Sequence[Check], ledger: Ledger, basis: Basis, notes: Sequence[str]
) -> None:
    groups = list(ledger.groups.items())[:_MOST_LISTED]
    rows = [
        [rule, *(f"{entry.found[rule]:,}" for _, entry in groups)]
        for rule in (*RULES, *ledger.house_rules)
        if any(entry.found[rule] for _, entry in groups)
    ]
    points = [failure.reason for failure in decision.failures] + decision.obstacles + _behind(checks, ledger, False)
    table = [["turns with", *(name for name, _ in groups)], *rows]
    closing = [*notes, gates.of_bounds(decision, checks, basis)]
    write_summary(target, summaries.markdown(gates.headline_of_bounds(decision), points, table, closing))


def finish_bounds(
    decision: Decision, checks: Sequence[Check], ledger: Ledger, basis: Basis, beside_tables: bool
) -> None:
    for failure in decision.failures:
        note(f"gate failed: {failure.reason}")
    for line in _behind(checks, ledger, with_words=True):
        note(f"  {line}")
    finish(decision, gates.of_bounds(decision, checks, basis), beside_tables)


def finish(decision: Decision, line: str, beside_tables: bool) -> None:
    """End with the decision's status."""
    if decision.status == 2:
        raise TutorlensError(line)
    print_gate(line, beside_tables)
    if decision.status:
        raise Exit(decision.status)
