"""What `compare` prints."""

from collections.abc import Sequence

from tutorlens.reports import gates, labels, verdicts
from tutorlens.reports.terminal import figure, say, say_indented, span, table
from tutorlens.reports.wording import counted
from tutorlens.stats.basis import Basis
from tutorlens.stats.changes import ERRORS_TO_OUTLAST
from tutorlens.stats.comparison import Comparison
from tutorlens.stats.figures import Change, Figures
from tutorlens.stats.signature import signature


def _row(name: str, change: Change) -> list[str]:
    more = change["more_dialogues"] or change["more_labels"]
    return [
        name,
        f"{change['difference']:+.3f}",
        span(change["interval"], "+"),
        figure(change["grader_error"], 2) if change["rests_on"] == "grader" else change["rests_on"],
        change["verdict"] + "*" * bool(change["within_grader_error"]),
        f"{more:,}" if more else "",
    ]


def _legend(figures: Figures) -> str:
    sources = {change["rests_on"] for change in figures["dimensions"].values()}
    parts = []
    if "grader" in sources:
        parts.append(
            "The intervals hold together at 95%. They don't cover `error`, the grader's mean error on tutors that it "
            f"hadn't seen; * marks a change under {ERRORS_TO_OUTLAST:g} times that. `more` is the further dialogues "
            "needed to tell."
        )
    if sources != {"grader"}:
        parts.append(
            "human, model: corrected by those labels. Such an interval holds at 95% and covers the grader's error, and "
            "its `more` counts labels."
        )
    return " ".join(parts)


def _commands(figures: Figures, basis: Basis) -> str:
    """The flags behind a next step that asks for labels or a judge."""
    if figures["labels"]:
        return "For any that are left: `tutorlens label FILE... -o NEW --labels OLD`, then give both."
    judge = "" if basis.is_judge else " For a judge, give --model judge:NAME."
    return f"To label: `tutorlens label FILE... -o labels.jsonl`, then give --labels labels.jsonl.{judge}"


def _print_figures(found: Comparison, figures: Figures) -> None:
    say(verdicts.incident_sentence(found, figures["incidents"]))
    say()
    rows = [_row(name, change) for name, change in figures["dimensions"].items()]
    table(["dimension", "change", "interval", "error", "verdict", "more"], rows)
    say()
    counts = figures["counts"]
    each = " or more a side" * (counts["unpaired"] > counts["left_out"])
    say(
        f"{counts['paired']:,} paired and {counts['unpaired'] - counts['left_out']:,} unpaired replies in "
        f"{counted(counts['conversations'], 'conversation')}{each}; "
        f"{counts['not_applicable']:,} had no known mistake to answer. The figures rest on {figures['rests_on']}."
    )
    notes = verdicts.caveats(found, figures)
    if not counts["paired"]:
        notes.append("The two sides answered different turns, so a change may also come from their students.")
    if summary := figures["labels"]:
        notes += labels.notes(summary, {name: own["rests_on"] for name, own in figures["dimensions"].items()})
    for line in notes:
        say(line)
    say(_legend(figures), "dim")


def print_comparison(found: Comparison, basis: Basis, to_read: Sequence[str], notes: Sequence[str]) -> None:
    contrast, decision, figures = found.contrast, found.decision, found.figures
    say(verdicts.headline(found), "bold")
    for line in verdicts.reasons(found):
        say_indented(line, 2)
    say(f"Next: {verdicts.next_step(found, basis)}")
    if figures and decision.word == "can't tell" and not decision.obstacles:
        say(_commands(figures, basis), "dim")
    if to_read:
        say()
        say(f"To read in {contrast.candidate}", "bold")
    for line in to_read:
        say_indented(line, 2)
    if rows := gates.rule_rows(found):
        say()
        table(["lessons with", "baseline", "candidate", "verdict"], rows)
    say()
    if figures:
        _print_figures(found, figures)
    else:
        say(verdicts.pairing(found))
    for line in [*notes, gates.turns_read(decision)]:
        say(line)
    say(signature(grader=found.grader), "dim")
