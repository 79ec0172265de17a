"""What `compare` prints."""

from tutorlens.reports.terminal import figure, say, span, table
from tutorlens.stats.figures import Comparison
from tutorlens.stats.table import SCORE


def headline(comparison: Comparison) -> str:
    baseline = comparison["baseline"]
    candidate = comparison["candidate"]
    score = comparison["dimensions"][SCORE]
    if score["verdict"] == "can't tell":
        more = score["more_dialogues"]
        return f"Can't tell {candidate} from {baseline}: it would take about {more:,} more dialogues."
    caveat = ", though by less than the grader's own error" if score["within_grader_error"] else ""
    return f"{candidate} is {score['verdict']} than {baseline}{caveat}."


def print_comparison(found: Comparison) -> None:
    say(headline(found), "bold")
    say()
    rows = []
    for name, own in found["dimensions"].items():
        verdict = own["verdict"] + "*" * bool(own["within_grader_error"])
        change = [f"{own['difference']:+.3f}", span(own["interval"], "+"), figure(own["grader_error"], 2)]
        rows.append([name, *change, verdict, f"{own['more_dialogues']:,}" if own["more_dialogues"] else ""])
    table(["dimension", "change", "interval", "error", "verdict", "more"], rows)
    say()
    say(
        "{paired:,} paired, {unpaired:,} unpaired and {not_applicable:,} not-applicable replies; "
        "{conversations:,} conversations.".format(**found["counts"])
    )
    say(
        "The intervals hold together at 95%, and cover sampling alone. error: the grader's own measured error "
        "(* the change is smaller). more: further dialogues needed to tell.",
        "dim",
    )
    if found["gate"]:
        say("Gate passed." if found["gate"]["passed"] else f"Gate failed: {found['gate']['reason']}.", "bold")
    say(found["signature"], "dim")
