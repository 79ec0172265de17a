"""How well do several raters agree?"""

from collections import Counter
from collections.abc import Sequence

from tutorlens.core.labels import rater_of
from tutorlens.core.records import Record
from tutorlens.stats.figures import RaterAgreement


def agreement(labels: Sequence[Sequence[str]]) -> RaterAgreement | None:
    """From each reply's labels, one a rater. Fleiss' κ, over the replies that have two or more."""
    shared = [Counter(own) for own in labels if len(own) > 1]
    if not shared:
        return None
    agreeing = 0.0
    overall: dict[str, float] = {}
    for counts in shared:
        raters = counts.total()
        agreeing += sum(count * (count - 1) for count in counts.values()) / (raters * (raters - 1))
        for label, count in counts.items():
            overall[label] = overall.get(label, 0.0) + count / raters / len(shared)
    observed = agreeing / len(shared)
    by_chance = sum(share**2 for share in overall.values())
    kappa = (observed - by_chance) / (1 - by_chance) if len(overall) > 1 else None
    return RaterAgreement(replies=len(shared), agreement=observed, kappa=kappa)


def among(records: Sequence[Record]) -> dict[str, RaterAgreement]:
    """By task. Rows with the same history and reply are one reply."""
    given: dict[str, dict[tuple[str, str], dict[str, str]]] = {}
    for record in records:
        if rater := rater_of(record):
            for task, label in record.labels.items():
                given.setdefault(task, {}).setdefault((record.dialogue.hash, record.reply), {})[rater] = label
    found = {task: agreement([list(own.values()) for own in replies.values()]) for task, replies in given.items()}
    return {task: own for task, own in found.items() if own}
