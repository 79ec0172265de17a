"""A decision's reasons, and what it covers, in the words that the terminal, the page and the summary share."""

from collections.abc import Sequence
from typing import Any

from tutorlens.core.records import RESULT_FORMAT
from tutorlens.reports.wording import counted
from tutorlens.rules import RULES
from tutorlens.stats.basis import Basis
from tutorlens.stats.bounds import Check
from tutorlens.stats.comparison import Comparison
from tutorlens.stats.decision import MUST_HOLD, Decision
from tutorlens.stats.figures import ReviewSummary
from tutorlens.stats.signature import signature


def turns_read(decision: Decision) -> str:
    turns = f"Turns: {decision.turns:,}, with {decision.unread:,} unread and {decision.unchecked:,} partly unchecked."
    unseen = ", ".join(f"{what} ({count:,})" for what, count in decision.unseen.items())
    left_out = f" Left out, as text that no student saw: {unseen}." if unseen else ""
    if decision.unsampled:
        left_out += f" Outside the sample, and not read: {counted(decision.unsampled, 'lesson')}."
    return turns + left_out


def coverage(decision: Decision) -> str:
    return f"It covers {', '.join(decision.covered)}. {turns_read(decision)}"


def cannot_pass(decision: Decision) -> str:
    return f"a gate can't pass, since {decision.obstacles[0]}"


def _reason(found: Comparison) -> str | None:
    decision = found.decision
    if decision.failures:
        return "worse"
    if decision.obstacles:
        return "can't pass"
    changes = [found.contrast.dimensions[name] for name in decision.not_ruled_out]
    if any(change["interval"][1] < 0 for change in changes):
        return "may be worse"
    if changes:
        return "too few dialogues" if any(own["rests_on"] == "grader" for own in changes) else "too few labels"
    return None


def _rests_on(found: Comparison, basis: Basis) -> str:
    named = [*(own.measure for own in found.decision.failures), *MUST_HOLD]
    sources = {name: own["rests_on"] for name, own in found.contrast.dimensions.items() if name in named}
    return basis.words(sources) if sources else basis.grader


def of_comparison(found: Comparison, basis: Basis) -> str:
    decision = found.decision
    if decision.status == 2:
        return cannot_pass(decision)
    drop = f"a drop of over the margin, {found.contrast.margin:g},"
    parts = [failure.reason for failure in decision.failures]
    if decision.not_ruled_out:
        parts.append(f"{drop} is not ruled out in {', '.join(decision.not_ruled_out)}")
    if decision.status == 0:
        held = [name for name in found.contrast.dimensions if name in MUST_HOLD]
        parts = [f"{drop} is ruled out in {', '.join(held)}"] * bool(held) + ["no rule is shown to be broken more"]
    if decision.other_regressions:
        parts.append(f"worse too, but outside the gate: {', '.join(decision.other_regressions)}")
    opening = f"gate failed: {_reason(found)}" if decision.status else "gate passed"
    return f"{opening}: {'; '.join(parts)}. This rests on {_rests_on(found, basis)}. {coverage(decision)}"


def of_bounds(decision: Decision, checks: Sequence[Check], basis: Basis) -> str:
    """It names the group that misses each bound by most, or else the one that meets it by least."""
    if decision.status == 2:
        return cannot_pass(decision)
    failed = [check for check in checks if check.is_broken]
    ordered = sorted(failed or checks, key=lambda check: check.distance, reverse=not failed)
    named = {check.bound: check for check in ordered}
    parts = [
        f"{bound} is {'missed' if failed else 'met'} by a margin of {bound.shown(check.distance)}"
        + f" ({check.group})" * bool(check.whose)
        for bound, check in named.items()
    ]
    for bound, check in named.items():
        if not failed and check.interval and check.interval[0] < bound.limit < check.interval[1]:
            low, high = check.interval
            parts.append(f"but the interval of {bound.measure}, {low:.2f} to {high:.2f}, holds the bound")
    rests_on = basis.words({bound.measure: check.rests_on for bound, check in named.items()})
    return (
        f"gate {'failed' if failed else 'passed'}: {'; '.join(parts)}. This rests on {rests_on}. {coverage(decision)}"
    )


def headline_of_bounds(decision: Decision) -> str:
    endings = ("your requirements are met", "your requirements are not met", "too little was read or checked")
    return f"{decision.word.capitalize()}: {endings[decision.status]}."


def of_reviews(summary: ReviewSummary | None) -> list[str]:
    if summary is None:
        return []
    lines = [f"Dismissed by review, and counted nowhere: {counted(summary['dismissed'], 'finding')}."]
    if rates := [f"{count:,} of {total:,} {rule}" for rule, (count, total) in summary["confirmed"].items()]:
        lines.append(f"Of those reviewed, people confirmed {', '.join(rates)}.")
    if summary["unmatched"]:
        lines.append(f"Reviews whose id is no finding's here: {summary['unmatched']:,}.")
    return lines


def as_json(found: Comparison, basis: Basis, is_gated: bool, reviews: ReviewSummary | None) -> dict[str, Any]:
    """Keys may be added, and never change."""
    contrast, decision = found.contrast, found.decision
    gate = {
        "passed": decision.status == 0,
        "reason": _reason(found),
        "dimensions": list(dict.fromkeys(own.measure for own in decision.failures)) or decision.not_ruled_out,
        "margin": contrast.margin,
        "rests_on": _rests_on(found, basis),
    }
    return {
        "format": RESULT_FORMAT,
        "baseline": contrast.baseline,
        "candidate": contrast.candidate,
        "grader": found.grader,
        "verdict": found.verdict,
        "decision": decision.word,
        "status": decision.status,
        "reasons": [failure.reason for failure in decision.failures],
        "obstacles": decision.obstacles,
        "other_regressions": decision.other_regressions,
        "covered": decision.covered,
        "turns": {"all": decision.turns, "unread": decision.unread, "unchecked": decision.unchecked},
        "rules": contrast.rules,
        **(found.figures or {}),
        "reviews": reviews,
        "signature": signature(grader=found.grader),
        "gate": gate if is_gated else None,
    }


def rule_rows(found: Comparison) -> list[list[str]]:
    """Each test with a lesson on either side: its name, both shares and its verdict."""
    rows = []
    for name, change in found.contrast.rules.items():
        sides = change["baseline"], change["candidate"]
        is_own_test = name in RULES or change["rule"] not in RULES
        if any(count for count, _ in sides) and (is_own_test or change["verdict"] != "can't tell"):
            verdict = change["verdict"] + ", allowed" * (change["rule"] in found.contrast.allowed)
            rows.append([name, *(f"{count:,} of {total:,}" for count, total in sides), verdict])
    return rows
