"""Should a grader be trusted on a task? docs/compare.md gives the rule."""

from tutorlens.core.errors import brief
from tutorlens.stats.figures import Evaluation, Headline, TaskFigures, Trust

ENOUGH_ROWS = 100
ENOUGH_PROBLEMS = 20
UNKNOWN_TRAINING = "That holds only if it wasn't trained on these problems, which can't be checked here."
_TRAINED = "It was trained on these problems. Label replies to new ones."
_ENOUGH_OF_EACH_END = 10
# Of the way from always giving the commonest label to a perfect macro-F1.
_SHARE_TO_CLOSE = 1 / 3
_RATE_TOLERANCE = 0.05
_MOST_SUSPECT_SHARE = 0.1


def fair_view(figures: TaskFigures) -> Headline:
    """Against plain yes-or-no labels, only the lenient view is fair."""
    return figures["lenient"] if figures["plain_labels"] and figures["lenient"] else figures


def _misjudged_tutor(figures: TaskFigures) -> str | None:
    for tutor, rates in figures["tutors"].items():
        low, high = rates["human_interval"]
        if not low - _RATE_TOLERANCE <= rates["predicted"] <= high + _RATE_TOLERANCE:
            whose = f"the rate of {brief(tutor)}" if tutor else "the rate"
            return f"It puts {whose} at {rates['predicted']:.0%}, and the labels at {rates['human']:.0%}."
    return None


def answer(figures: TaskFigures, problems: int) -> tuple[Trust, str]:
    """The answer, and its reason."""
    if figures["replies"] < ENOUGH_ROWS or problems < ENOUGH_PROBLEMS:
        return "too few labels", f"Label at least {ENOUGH_ROWS} replies on {ENOUGH_PROBLEMS} problems."
    if figures["replies"] - max(own["support"] for own in figures["classes"].values()) < _ENOUGH_OF_EACH_END:
        return "too few labels", f"Nearly all are {brief(figures['majority']['label'])}, so they test little."
    floor = figures["majority"]["macro_f1"]
    bar = floor + _SHARE_TO_CLOSE * (1 - floor)
    view = fair_view(figures)
    low, high = view["macro_f1_interval"]
    if high < bar:
        return "don't trust it", f"Its macro-F1 is {view['macro_f1']:.2f}, and should be {bar:.2f} or more."
    if reason := _misjudged_tutor(figures):
        return "don't trust it", reason
    if low < bar:
        return "too few labels", f"Its macro-F1 may be from {low:.2f} to {high:.2f}, and should be {bar:.2f} or more."
    return "trust it", "It follows the labels well enough for rates over many replies."


def withhold(found: Evaluation) -> None:
    """No trust is earned on what the grader was trained on, or on only the replies that it managed to grade."""
    for figures in found["tasks"].values():
        if found["trained_on"] is None and figures["answer"] == "trust it":
            figures["reason"] += f" {UNKNOWN_TRAINING}"
    doubts = {
        _TRAINED: found["trained_on"] or 0,
        "Too many of the labelled replies have no grade. Run it again.": found["unscored"],
    }
    for reason, replies in doubts.items():
        for figures in found["tasks"].values():
            if replies > _MOST_SUSPECT_SHARE * found["replies"] and figures["answer"] == "trust it":
                figures["answer"] = "too few labels"
                figures["reason"] = reason


def was_trained_on(found: Evaluation) -> bool:
    return (found["trained_on"] or 0) > _MOST_SUSPECT_SHARE * found["replies"]


def in_words(found: Evaluation, figures: TaskFigures) -> tuple[str, str]:
    """The answer and its reason, for people. Its own training data is no shortage of labels."""
    if was_trained_on(found) and figures["answer"] == "too few labels":
        return "trained on this data", _TRAINED
    return figures["answer"], figures["reason"]
