"""What is said of a labelled sample."""

from collections.abc import Mapping

from tutorlens.core.labels import whose
from tutorlens.core.tasks import CORE
from tutorlens.reports.wording import counted, joined
from tutorlens.stats.estimates import LEAST_CONVERSATIONS
from tutorlens.stats.figures import LabelSummary, RaterAgreement, RestsOn
from tutorlens.stats.measures import SCORE

_MOST_GROUPS = 20


def warnings(summary: LabelSummary) -> list[str]:
    lines = []
    if unmatched := summary["unmatched"]:
        more = unmatched - len(summary["first_unmatched"])
        places = "; ".join(summary["first_unmatched"]) + (f"; and {more:,} more" if more else "")
        lines.append(f"Labels that match no reply here, and are left out: {unmatched:,} ({places}).")
    if names := summary["shared_names"]:
        lines.append(
            f"Several files label the same replies as {joined(names)}, and each counts as a rater. "
            "If one is a copy, leave it out. Otherwise give each person their own `rater`."
        )
    if columns := summary["unused_columns"]:
        lines.append(f"Columns with too many answers to be questions, which are unused: {joined(columns)}.")
    if summary["looks_picked"]:
        lines.append(
            f"The labelled replies of {joined(summary['looks_picked'])} score so unlike the rest that they don't "
            "look random. If they were picked by hand, don't trust these figures."
        )
    return lines


def notes(summary: LabelSummary, sources: Mapping[str, RestsOn]) -> list[str]:
    """`sources` says what each measure's figures rest on."""
    replies = counted(summary["replies"], "reply")
    given = f"{whose(summary['source']).capitalize()} cover {replies} (from {joined(summary['raters'])})."
    lines = [f"{given} The intervals hold only for a random sample: labels picked by hand void that guarantee."]
    if summary["source"] == "human and model":
        lines.append("People's labels are used wherever there are enough of them, and the model's elsewhere.")
    if "model" in sources.values():
        lines.append("Figures that rest on a model's labels are what that model would say of every reply, errors too.")
    if summary["in_no_rate"]:
        lines.append(f"Labelled, but in no rate and so unused: {counted(summary['in_no_rate'], 'reply')}.")
    if sources.get(SCORE) == "grader":
        needs = "the four core dimensions" if CORE[0] in sources else "every task"
        lines.append(
            f"The score is not corrected: that takes {needs} labelled, on {LEAST_CONVERSATIONS} dialogues each."
        )
    return lines + _own_questions(summary) + agreement(summary["agreement"])


def _own_questions(summary: LabelSummary) -> list[str]:
    lines = []
    for question, groups in summary["own_questions"].items():
        for group, rates in list(groups.items())[:_MOST_GROUPS]:
            shares = (
                "{} {:.0%} ({:.0%} to {:.0%})".format(name, own["rate"], *own["interval"])
                for name, own in rates.items()
            )
            replies = counted(next(iter(rates.values()))["replies"], "reply")
            lines.append(f"{question}, for {group}, by the labels of {replies} alone: {', '.join(shares)}.")
    return lines


def agreement(by_task: Mapping[str, RaterAgreement]) -> list[str]:
    lines = []
    for task, own in by_task.items():
        kappa = "" if own["kappa"] is None else f", κ {own['kappa']:.2f}"
        lines.append(
            f"Raters' agreement on {task}: {own['agreement']:.0%} over {counted(own['replies'], 'reply')}{kappa}."
        )
    return lines
