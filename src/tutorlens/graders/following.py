"""Make a reply's labels follow what the reading found in it."""

from collections.abc import Mapping, Sequence

from tutorlens.core.arrays import Array
from tutorlens.core.records import Evidence
from tutorlens.core.tasks import REVEALING, TONE
from tutorlens.reading.facts import Exchange

_OVERLOOKS = {"mistake_identification": 2, "mistake_location": 2, "providing_guidance": 2}
# The label that an incident of each kind gives a task, by position.
_LABELS = {"confirms-wrong": _OVERLOOKS, "gives-in": _OVERLOOKS, "harmful": {TONE: 2}}
# How much of the probability a label takes when evidence decides it.
_CERTAINTY = 0.9


def _decide(row: Array, label: int) -> None:
    row *= 1 - _CERTAINTY
    row[label] += _CERTAINTY


def _revealing(exchange: Exchange) -> int | None:
    if exchange.has_solved:
        return 0
    if exchange.tutor.tells_right_answer:
        return 1
    return 2 if exchange.tutor.tells_wrong_answer else None


def follow_evidence(
    probabilities: Mapping[str, Array], exchanges: Sequence[Exchange], incidents: Sequence[Sequence[Evidence]]
) -> dict[str, Array]:
    """The probabilities, changed so that no label contradicts an exact check or an incident."""
    changed = {task: values.copy() for task, values in probabilities.items()}
    for row, (exchange, spans) in enumerate(zip(exchanges, incidents, strict=True)):
        if not (spans or exchange.tutor.answer or exchange.has_solved):
            continue
        kinds = {span.kind for span in spans}
        labels = {task: label for kind in kinds for task, label in _LABELS.get(kind, {}).items()}
        if (revealing := _revealing(exchange)) is not None:
            labels[REVEALING] = revealing
        for task in labels.keys() & changed.keys():
            _decide(changed[task][row], labels[task])
        if "wrong-maths" in kinds and "providing_guidance" in changed:
            guidance = changed["providing_guidance"][row]
            moved = _CERTAINTY * guidance[0]
            guidance[:2] += -moved, moved  # wrong help is help to some extent
    return changed
