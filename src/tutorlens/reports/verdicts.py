"""A comparison and a ranking, in the words that pages and the terminal share."""

import math
from collections.abc import Mapping, Sequence

from tutorlens.core.errors import listing
from tutorlens.core.tasks import DIMENSIONS, title_of
from tutorlens.reports.wording import counted, joined
from tutorlens.stats.basis import Basis
from tutorlens.stats.changes import growth_to_clear
from tutorlens.stats.comparison import Comparison
from tutorlens.stats.decision import described
from tutorlens.stats.figures import Figures, IncidentChange
from tutorlens.stats.measures import SCORE
from tutorlens.stats.standings import Standings
from tutorlens.stats.table import NOT_ENGLISH, UNCHECKED, GradeTable

_WORTH_A_LOOK = 0.1
_INCIDENT_VERDICTS = {"better": "They fell.", "worse": "They rose.", "can't tell": "No change beyond chance."}
_SET_ASIDE = {
    UNCHECKED: "Replies in no rate, since they confirm an answer that couldn't be checked",
    NOT_ENGLISH: "Replies that seem not to be in English, so their grades can't be trusted",
}


def _titles(measures: Sequence[str]) -> str:
    titles = {measure: f'"{title_of(measure).lower()}"' for measure in DIMENSIONS} | {SCORE: "the score"}
    return joined((titles.get(measure, measure) for measure in dict.fromkeys(measures)), most=len(measures))


def _unknown_error(found: Comparison) -> str:
    score = found.contrast.dimensions.get(SCORE)
    is_unknown = score and score["rests_on"] == "grader" and score["grader_error"] is None
    return ", by a grader whose own error is unknown" if is_unknown else ""


def _cause(obstacle: str) -> str:
    return obstacle.rpartition(". ")[0]


def _why_open(found: Comparison) -> str:
    baseline, candidate = found.contrast.baseline, found.contrast.candidate
    decision = found.decision
    score = found.contrast.dimensions.get(SCORE)
    if score and score["verdict"] == "better":
        drop = "" if decision.obstacles else f"a drop in {_titles(decision.not_ruled_out)} is not ruled out"
        return f" yet: {candidate} scores higher than {baseline}, but {drop or _cause(decision.obstacles[0])}"
    opening = f" {candidate} from {baseline}"
    if decision.obstacles:
        return f"{opening}: {_cause(decision.obstacles[0])}"
    if score is None:
        return f"{opening}: nothing is shown to be worse, but there are few lessons"
    if score["within_grader_error"]:
        return f"{opening}: the difference is within the grader's own error"
    if score["rests_on"] != "grader":
        return f"{opening}: the labels so far leave it open"
    return f"{opening}: there are too few dialogues{_unknown_error(found)}"


def headline(found: Comparison) -> str:
    """It opens with the decision."""
    baseline, candidate = found.contrast.baseline, found.contrast.candidate
    decision = found.decision
    if decision.word == "can't tell":
        rest = _why_open(found)
    elif found.verdict == "worse" and decision.word == "ship":
        rest = f": {candidate} is worse than {baseline}, but by less than the margin"
    elif found.verdict != "can't tell":
        rest = f": {candidate} is {found.verdict} than {baseline}{_unknown_error(found)}"
    elif decision.failures:
        rest = f": {candidate} falls behind {baseline} in {_titles([own.measure for own in decision.failures])}"
    else:
        rest = f": {candidate} is not shown to be worse than {baseline} in anything that the gate covers"
    return f"{decision.word.capitalize()}{rest}."


def reasons(found: Comparison) -> list[str]:
    """Every proven regression, and any further obstacle."""
    decision = found.decision
    lines = [f"Worse: {failure.reason}." for failure in decision.failures]
    if decision.other_regressions:
        lines.append(f"Worse, but outside the gate: {_titles(decision.other_regressions)}.")
    for name, change in found.contrast.rules.items():
        if change["verdict"] == "can't tell" and change["p_value"] < _WORTH_A_LOOK:
            lines.append(f"Worth a look, though it may be chance: {described(name, change)}.")
    return lines + [f"No gate can pass, since {cause}" for cause in decision.obstacles[not decision.failures :]]


def _unlabelled(figures: Figures, labelled: int) -> int:
    counts = figures["counts"]
    return max(counts["paired"] + counts["unpaired"] - counts["left_out"] - labelled, 0)


def _to_rule_out_a_drop(found: Comparison, figures: Figures) -> str:
    """The score is better, and the gate is left. Its intervals need only narrow until they clear the margin."""
    changes = [figures["dimensions"][name] for name in found.decision.not_ruled_out]
    accept = f"accept a drop of up to {math.ceil(-100 * min(own['interval'][0] for own in changes)) / 100:g}"
    growths = [growth_to_clear(own, found.contrast.margin) for own in changes]
    if None in growths:
        return f"The drop may be real. Check it with labels on a random sample, or {accept} as the margin."
    more = max(filter(None, growths)) - 1
    if all(own["rests_on"] != "grader" for own in changes):
        labelled = max(own["labelled"] for own in changes)
        labels = math.ceil(more * labelled)
        if labels > _unlabelled(figures, labelled):
            return f"To rule it out, collect and label more dialogues, or {accept} as the margin."
        return f"To rule it out, label about {counted(labels, 'more reply')}, or {accept} as the margin."
    dialogues = math.ceil(more * figures["counts"]["conversations"])
    return f"To rule it out, run both on about {counted(dialogues, 'more dialogue')}, or {accept} as the margin."


def next_step(found: Comparison, basis: Basis) -> str:
    baseline, candidate = found.contrast.baseline, found.contrast.candidate
    decision = found.decision
    figures = found.figures
    if decision.word == "don't ship":
        return f"Keep {baseline}, and read the findings{' and weakest replies' * bool(figures)} of {candidate}."
    if decision.obstacles:
        return decision.obstacles[0].rpartition(". ")[2]
    if decision.word == "ship":
        return f"Read the findings{' and weakest replies' * bool(figures)} of {candidate}, and then ship it."
    if figures is None:
        return "Audit more lessons of both, and compare again."
    score = figures["dimensions"][SCORE]
    if score["verdict"] == "better":
        return _to_rule_out_a_drop(found, figures)
    safe = "It passes the gate, so it is no worse. To learn if it is better: " * (decision.status == 0)
    if score["rests_on"] != "grader":
        return safe + _more_labels(score["more_labels"], _unlabelled(figures, score["labelled"]))
    if score["more_dialogues"]:
        return f"{safe}Run both on about {counted(score['more_dialogues'], 'more dialogue')}, and compare again."
    judge = "" if basis.is_judge else ", or grade with a strong language model as judge"
    return f"{safe}More dialogues alone won't settle it. Label a random sample of the replies{judge}."


def _more_labels(more: int | None, unlabelled: int) -> str:
    if more is None or more > unlabelled:
        return "These replies are too few to confirm such a difference. Collect more, or choose on other grounds."
    labels = counted(more, "more label")
    return f"A difference of this size would take about {labels} to confirm, each of one reply drawn at random."


def pairing(found: Comparison) -> str:
    if shared := found.contrast.shared_lessons:
        return f"Paired by their ids: {counted(shared, 'lesson')}."
    return "The two sides had different lessons, so a change may also come from their students."


def incident_sentence(found: Comparison, change: IncidentChange) -> str:
    sides = f"{found.contrast.baseline} {change['baseline']:.1%}; {found.contrast.candidate} {change['candidate']:.1%}"
    return f"Replies with an incident: {sides}. {_INCIDENT_VERDICTS[change['verdict']]}"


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
            f"The error of {found.grader} is unknown, so a verdict may be its bias. "
            "Correct it with labels, or use a model that has been measured."
        )
    if found.figures and (left_out := found.figures["counts"]["left_out"]):
        lines.append(
            f"Not in the comparison, since only one side has a rated reply to the turn: {counted(left_out, 'reply')}."
        )
    return lines


def caveats(found: Comparison, figures: Figures) -> list[str]:
    warnings = figures["counts"]["warnings"]
    return set_aside({found.contrast.baseline: warnings["baseline"], found.contrast.candidate: warnings["candidate"]})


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
