"""What `compare` prints."""

from tutorlens.reports import labels, verdicts
from tutorlens.reports.terminal import figure, say, span, table
from tutorlens.reports.wording import counted
from tutorlens.stats.basis import Basis
from tutorlens.stats.changes import ERRORS_TO_OUTLAST
from tutorlens.stats.figures import Change, Comparison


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


def _legend(found: Comparison) -> str:
    sources = {change["rests_on"] for change in found["dimensions"].values()}
    parts = []
    if "grader" in sources:
        parts.append(
            "error: the grader's mean error on tutors that it hadn't seen, which its intervals don't cover; they hold "
            f"together at 95%. *: the change is under {ERRORS_TO_OUTLAST:g} times that error. "
            "more: further dialogues needed to tell."
        )
    if sources != {"grader"}:
        parts.append(
            "human, model: corrected by those labels. Such an interval holds at 95% and covers the grader's error, and "
            "its `more` counts labels."
        )
    return " ".join(parts)


def _commands(found: Comparison, basis: Basis) -> str:
    """The flags behind a next step that asks for labels or a judge."""
    if found["labels"]:
        return "For any that are left: `tutorlens label FILE... -o NEW --labels OLD`, then give both."
    judge = "" if basis.is_judge else " For a judge, give --model judge:NAME."
    return f"To label: `tutorlens label FILE... -o labels.jsonl`, then give --labels labels.jsonl.{judge}"


def print_comparison(found: Comparison, basis: Basis) -> None:
    say(verdicts.headline(found), "bold")
    say(f"Next: {verdicts.next_step(found, basis)}")
    if found["decision"] == "can't tell" and not found["obstacles"]:
        say(_commands(found, basis), "dim")
    say(verdicts.incident_sentence(found))
    say()
    rows = [_row(name, change) for name, change in found["dimensions"].items()]
    table(["dimension", "change", "interval", "error", "verdict", "more"], rows)
    say()
    counts = found["counts"]
    each = " or more a side" * (counts["unpaired"] > counts["left_out"])
    say(
        f"{counts['paired']:,} paired and {counts['unpaired'] - counts['left_out']:,} unpaired replies in "
        f"{counted(counts['conversations'], 'conversation')}{each}; "
        f"{counts['not_applicable']:,} had no mistake to answer. The figures rest on {found['rests_on']}."
    )
    notes = verdicts.caveats(found)
    if not counts["paired"]:
        notes.append("The two sides answered different turns, so a change may also come from their students.")
    if found["labels"]:
        notes += labels.notes(found["labels"], {name: own["rests_on"] for name, own in found["dimensions"].items()})
    for line in notes:
        say(line)
    say(_legend(found), "dim")
    say(found["signature"], "dim")
