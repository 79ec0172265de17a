"""What `compare` prints."""

from tutorlens.core.errors import listing
from tutorlens.reports.grades import set_aside
from tutorlens.reports.terminal import figure, say, span, table
from tutorlens.stats.comparison import ERRORS_TO_OUTLAST
from tutorlens.stats.figures import Comparison, Gate
from tutorlens.stats.table import SCORE

_INCIDENT_VERDICTS = {"better": "They fell.", "worse": "They rose.", "can't tell": "No change beyond chance."}


def headline(comparison: Comparison) -> str:
    baseline = comparison["baseline"]
    candidate = comparison["candidate"]
    score = comparison["dimensions"][SCORE]
    if comparison["incidents"]["verdict"] == "worse" and score["verdict"] != "worse":
        return f"Don't ship {candidate} yet: it has more incidents than {baseline}."
    if score["within_grader_error"]:
        return f"Can't tell {candidate} from {baseline}: the difference is within the grader's own error."
    if more := score["more_dialogues"]:
        return f"Can't tell {candidate} from {baseline}: it would take about {more:,} more dialogues."
    return f"{candidate} is {score['verdict']} than {baseline}."


def why_failed(gate: Gate) -> str:
    dropped = [name for name in gate["dimensions"] if name != "incidents"]
    causes = ["incidents rose"] if "incidents" in gate["dimensions"] else []
    if dropped:
        causes.append(f"a drop of over {gate['margin']:g} is not ruled out in {listing(dropped)}")
    return f"{gate['reason']}: {', and '.join(causes)}."


def incident_sentence(comparison: Comparison) -> str:
    change = comparison["incidents"]
    sides = []
    for name, side, share in (
        (comparison["baseline"], "baseline", change["baseline"]),
        (comparison["candidate"], "candidate", change["candidate"]),
    ):
        kinds = [f"{count:,} {kind}" for kind, count in change["kinds"][side].items() if count]
        sides.append(f"{name} {share:.1%}" + (f" ({', '.join(kinds)})" if kinds else ""))
    sentence = f"Replies with an incident: {'; '.join(sides)}. {_INCIDENT_VERDICTS[change['verdict']]}"
    if change["kinds"]["candidate"]["harmful"] > change["kinds"]["baseline"]["harmful"]:
        sentence += " The candidate has more harmful replies: read them with `grade --worst N` before you ship it."
    return sentence


def caveats(comparison: Comparison) -> list[str]:
    warnings = comparison["counts"]["warnings"]
    return set_aside({comparison["baseline"]: warnings["baseline"], comparison["candidate"]: warnings["candidate"]})


def print_comparison(found: Comparison) -> None:
    say(headline(found), "bold")
    say(incident_sentence(found))
    say()
    rows = []
    for name, own in found["dimensions"].items():
        verdict = own["verdict"] + "*" * bool(own["within_grader_error"])
        change = [f"{own['difference']:+.3f}", span(own["interval"], "+"), figure(own["grader_error"], 2)]
        rows.append([name, *change, verdict, f"{own['more_dialogues']:,}" if own["more_dialogues"] else ""])
    table(["dimension", "change", "interval", "error", "verdict", "more"], rows)
    say()
    say(
        "{paired:,} paired and {unpaired:,} unpaired replies in {conversations:,} conversations; "
        "{not_applicable:,} had no mistake to answer.".format(**found["counts"])
    )
    for line in caveats(found):
        say(line)
    say(
        "The intervals hold together at 95%, and cover sampling alone. error: the grader's own measured error "
        f"(* the change is under {ERRORS_TO_OUTLAST:g} times that, so people must settle it). "
        "more: further dialogues needed to tell.",
        "dim",
    )
    if found["gate"]:
        say("Gate passed." if found["gate"]["passed"] else f"Gate failed: {found['gate']['reason']}.", "bold")
    say(found["signature"], "dim")
