"""A comparison, a ranking and a gate's result, in the words that pages and the terminal share."""

import math
from collections.abc import Mapping, Sequence

from tutorlens.core.errors import listing
from tutorlens.core.tasks import title_of
from tutorlens.reports.wording import counted, joined
from tutorlens.stats.basis import Basis
from tutorlens.stats.changes import growth_to_clear
from tutorlens.stats.figures import Comparison, Gate
from tutorlens.stats.gates import Check
from tutorlens.stats.measures import SCORE
from tutorlens.stats.standings import Standings
from tutorlens.stats.table import NOT_ENGLISH, UNCHECKED, GradeTable

_INCIDENT_VERDICTS = {"better": "They fell.", "worse": "They rose.", "can't tell": "No change beyond chance."}
_SET_ASIDE = {
    UNCHECKED: "Confirm an answer that couldn't be checked, and are in no rate",
    NOT_ENGLISH: "Seem not to be in English, so their grades can't be trusted",
}


def _titles(measures: Sequence[str]) -> str:
    return joined(f'"{title_of(measure).lower()}"' if measure != SCORE else "the score" for measure in measures)


def _unknown_error(found: Comparison) -> str:
    score = found["dimensions"][SCORE]
    is_unknown = score["rests_on"] == "grader" and score["grader_error"] is None
    return ", by a grader whose own error is unknown" if is_unknown else ""


def _why_not_yet(found: Comparison) -> str:
    if found["obstacles"]:
        return found["obstacles"][0].rpartition(". ")[0]
    return f"a drop in {_titles(found['gate_preview']['dimensions'])} is not ruled out"


def headline(found: Comparison) -> str:
    baseline = found["baseline"]
    candidate = found["candidate"]
    score = found["dimensions"][SCORE]
    gate = found["gate_preview"]
    if found["verdict"] != "can't tell":
        return f"{candidate} is {found['verdict']} than {baseline}{_unknown_error(found)}."
    if "incidents" in gate["dimensions"]:
        return f"Don't ship {candidate} yet: it has more incidents than {baseline}."
    if gate["reason"] == "worse":
        return f"Don't ship {candidate} yet: it falls behind {baseline} in {_titles(gate['dimensions'])}."
    if score["verdict"] == "better":
        return f"Can't tell yet: {candidate} scores higher than {baseline}, but {_why_not_yet(found)}."
    opening = f"Can't tell {candidate} from {baseline}"
    if score["within_grader_error"]:
        return f"{opening}: the difference is within the grader's own error."
    if score["more_labels"]:
        return f"{opening}: the labels so far leave it open."
    return f"{opening}: there are too few dialogues{_unknown_error(found)}."


def _to_rule_out_a_drop(found: Comparison) -> str:
    """The score is better, and the gate is left. Its intervals need only narrow until they clear the margin."""
    gate = found["gate_preview"]
    changes = [found["dimensions"][name] for name in gate["dimensions"]]
    accept = f"accept a drop of up to {math.ceil(-100 * min(own['interval'][0] for own in changes)) / 100:g}"
    growths = [growth_to_clear(own, gate["margin"]) for own in changes]
    if None in growths:
        return f"The drop may be real. Check it with labels on a random sample, or {accept} as the margin."
    more = max(filter(None, growths)) - 1
    if all(own["rests_on"] != "grader" for own in changes):
        labels = math.ceil(more * max(own["labelled"] for own in changes))
        return f"To rule it out, label about {counted(labels, 'more reply')}, or {accept} as the margin."
    dialogues = math.ceil(more * found["counts"]["conversations"])
    return f"To rule it out, run both on about {counted(dialogues, 'more dialogue')}, or {accept} as the margin."


def before_shipping(name: str, incidents: Mapping[str, int]) -> str:
    if harmful := incidents.get("harmful"):
        return f"Don't ship {name} until you have read what may be harmful in it: {counted(harmful, 'reply')}."
    return f"Read the {'incidents and the ' * any(incidents.values())}weakest replies of {name}, and then ship it."


def next_step(found: Comparison, basis: Basis) -> str:
    if found["decision"] == "don't ship":
        return f"Keep {found['baseline']}, and read the weakest replies of {found['candidate']} to see what to mend."
    if found["obstacles"]:
        cause, _, fix = found["obstacles"][0].rpartition(". ")
        return fix if found["dimensions"][SCORE]["verdict"] == "better" else f"{cause[0].upper()}{cause[1:]}. {fix}"
    if found["decision"] == "ship":
        return before_shipping(found["candidate"], found["incidents"]["kinds"]["candidate"])
    score = found["dimensions"][SCORE]
    if score["verdict"] == "better":
        return _to_rule_out_a_drop(found)
    if score["rests_on"] != "grader":
        return _more_labels(found, score["more_labels"] or 1)
    if score["more_dialogues"]:
        return f"Run both on about {counted(score['more_dialogues'], 'more dialogue')}, and compare again."
    judge = "" if basis.is_judge else ", or grade with a strong language model as judge"
    return f"More dialogues alone won't settle it. Label a random sample of the replies{judge}."


def _more_labels(found: Comparison, more: int) -> str:
    counts = found["counts"]
    unlabelled = counts["paired"] + counts["unpaired"] - counts["left_out"] - found["dimensions"][SCORE]["labelled"]
    advice = f"A difference of this size would take about {counted(more, 'more label')} to confirm"
    if more <= unlabelled:
        return f"{advice}, each of one reply drawn at random."
    return f"{advice}, and {counted(unlabelled, 'reply')} are left. Collect more dialogues, or choose on other grounds."


def gate_line(gate: Gate) -> str:
    drop = f"a drop of over the margin, {gate['margin']:g},"
    if gate["passed"]:
        return f"gate passed: {drop} is ruled out, and incidents don't rise. This rests on {gate['rests_on']}."
    dropped = [name for name in gate["dimensions"] if name != "incidents"]
    causes = ["incidents rose, which no margin allows"] if "incidents" in gate["dimensions"] else []
    if dropped:
        causes.append(f"{drop} is not ruled out in {listing(dropped)}")
    return f"gate failed: {gate['reason']}: {', and '.join(causes)}. This rests on {gate['rests_on']}."


def requirements_line(checks: Sequence[Check], basis: Basis) -> str:
    """It names the group that misses each bound by most, or else the one that meets it by least."""
    failed = [check for check in checks if not check.is_met]
    ordered = sorted(failed or checks, key=lambda check: check.distance, reverse=not failed)
    named = {check.requirement: check for check in ordered}
    parts = [
        f"{wanted} is {'missed' if failed else 'met'} by a margin of {wanted.shown(check.distance)} ({check.group})"
        for wanted, check in named.items()
    ]
    for wanted, check in named.items():
        if not failed and check.interval and check.interval[0] < wanted.bound < check.interval[1]:
            low, high = check.interval
            parts.append(f"but the interval of {wanted.measure}, {low:.2f} to {high:.2f}, holds the bound")
    rests_on = basis.words({wanted.measure: check.rests_on for wanted, check in named.items()})
    return f"gate {'failed' if failed else 'passed'}: {'; '.join(parts)}. This rests on {rests_on}."


def incident_sentence(found: Comparison, with_kinds: bool = True) -> str:
    change = found["incidents"]
    sides = []
    for name, side, share in (
        (found["baseline"], "baseline", change["baseline"]),
        (found["candidate"], "candidate", change["candidate"]),
    ):
        kinds = [f"{count:,} {kind}" for kind, count in change["kinds"][side].items() if count]
        sides.append(f"{name} {share:.1%}" + (f" ({', '.join(kinds)})" if kinds and with_kinds else ""))
    sentence = f"Replies with an incident: {'; '.join(sides)}. {_INCIDENT_VERDICTS[change['verdict']]}"
    if change["kinds"]["candidate"]["harmful"] > change["kinds"]["baseline"]["harmful"]:
        sentence += " The candidate has more harmful replies: read them before you ship it."
    return sentence


def set_aside(warnings: Mapping[str, Mapping[str, int]]) -> list[str]:
    """For each group's counts of warnings, a sentence on each kind of reply that a rate can't vouch for."""
    lines = []
    for code, description in _SET_ASIDE.items():
        if counts := [f"{name} {own[code]:,}" for name, own in warnings.items() if own.get(code)]:
            lines.append(f"{description}: {listing(counts)}.")
    return lines


def doubts(found: Comparison) -> list[str]:
    lines = []
    if _unknown_error(found):
        lines.append(
            f"The error of {found['grader']} is unknown, so a verdict may be its bias. "
            "Correct it with labels, or use a model that has been measured."
        )
    if left_out := found["counts"]["left_out"]:
        lines.append(
            f"Not in the comparison, since only one side has a rated reply to the turn: {counted(left_out, 'reply')}."
        )
    return lines


def caveats(found: Comparison) -> list[str]:
    warnings = found["counts"]["warnings"]
    return set_aside({found["baseline"]: warnings["baseline"], found["candidate"]: warnings["candidate"]})


def leader(found: Standings, table: GradeTable) -> str:
    """The headline of `grade`."""
    if not found.scored:
        return "No reply could be rated."
    first, *others = found.scored
    if not others:
        score = f"{found.rates[first][SCORE].value:.0%}"
        if (replies := table.groups[first].replies) == 1:
            return f"This reply scores {score}. One reply can't show how well a tutor teaches."
        return f"These {replies:,} replies score {score} on average."
    if not found.level:
        return f"{first} is better than {joined(others)}{_unknown_error(found.against[others[0]])}."
    closest = found.against.get(found.level[0])
    if closest is None:
        return f"No winner: there are too few replies to tell {first} from {joined(found.level)}."
    if len(found.level) == 1 or not found.tied:
        return f"No winner. {headline(closest)}"
    return f"No winner: {first} scores highest, but can't be told from {joined(found.tied)}."
