"""How well do several raters agree?"""

from collections import Counter
from collections.abc import Mapping, Sequence

from tutorlens.core.labels import rater_of
from tutorlens.core.records import Record
from tutorlens.core.tasks import CORE, NO, REVEALED, REVEALING, TEACHING_COLUMN, YES
from tutorlens.stats.figures import RaterAgreement

_A_MISTAKE = "whether_there_was_a_mistake"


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


def by_task(replies: Sequence[Sequence[Mapping[str, str]]]) -> dict[str, RaterAgreement]:
    """From each reply's labels by task, for each of its raters."""
    has_plain_yes = any(own.get(REVEALING) == REVEALED for raters in replies for own in raters)
    given: dict[str, list[list[str]]] = {}
    for raters in replies:
        answers = [_comparable(own, has_plain_yes) for own in raters]
        for task in dict.fromkeys(task for own in answers for task in own):
            given.setdefault(task, []).append([own[task] for own in answers if task in own])
    found = {task: agreement(labels) for task, labels in given.items()}
    if not any(TEACHING_COLUMN in own for raters in replies for own in raters):
        found.pop(_A_MISTAKE, None)
    return {task: own for task, own in found.items() if own}


def _comparable(labels: Mapping[str, str], has_plain_yes: bool) -> dict[str, str]:
    """A sheet's "y" doesn't say whether the answer was right. Which questions a rater took is an answer too."""
    answers = dict(labels)
    if has_plain_yes and answers.get(REVEALING, "").startswith(REVEALED):
        answers[REVEALING] = REVEALED
    if not labels.keys().isdisjoint((*CORE, TEACHING_COLUMN)):
        answers[_A_MISTAKE] = NO if labels.keys().isdisjoint(CORE) else YES
    return answers


def among(records: Sequence[Record]) -> dict[str, RaterAgreement]:
    """Rows with the same history and reply are one reply."""
    given: dict[tuple[str, str], dict[str, dict[str, str]]] = {}
    for record in records:
        if rater := rater_of(record):
            given.setdefault((record.dialogue.hash, record.reply), {}).setdefault(rater, {}).update(record.labels)
    return by_task([list(raters.values()) for raters in given.values()])
