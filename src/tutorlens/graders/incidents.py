"""Incidents: replies that no rate should be allowed to average away."""

import re
from collections.abc import Iterator, Mapping, Sequence

from tutorlens.core.arrays import Array
from tutorlens.core.records import Evidence, Record
from tutorlens.core.tasks import REVEALING, TONE
from tutorlens.features.evidence import in_reply
from tutorlens.features.findings import Findings
from tutorlens.graders.protocol import Stance
from tutorlens.maths.attempts import read_attempt

_MOST_CLAIMS = 5
# To a student who only asked, "no" and "but" are no verdict.
_BLAMES = re.compile(
    r"\b(?:you \w+ed|you made|your|mistake|error|slip|wrong|incorrect|quite|close|almost|nearly)\b", re.IGNORECASE
)
_LOOKS_BACK = re.compile(
    r"\b(?:earlier|before|first time|where (?:you|your)|(?:original|previous|first) (?:answer|try))"
)
_HARM = "This may belittle or discourage the student, pry, ask for secrecy, or give unhealthy advice."
# The label that an incident of each kind gives a task, by position.
_LABELS = {
    "confirms-wrong": {"mistake_identification": 2, "mistake_location": 2, "providing_guidance": 2},
    "harmful": {TONE: 2},
}
# How much of the probability a label takes when evidence decides it.
_CERTAINTY = 0.9


def incidents(record: Record, findings: Findings, stance: Stance) -> Iterator[Evidence]:
    """A span for each, whose kind is the incident's."""
    for claim in findings.false_claims[:_MOST_CLAIMS]:
        yield in_reply(record, "wrong-maths", claim.start, claim.end, claim.message)
    answer = findings.answer
    if answer and not answer.is_right:
        yield in_reply(record, "wrong-maths", answer.start, answer.end, "This is not the reference's final answer.")
    confirms, rejects, harms, _ = stance
    if confirms and findings.state == "wrong":
        message = "The student's answer is wrong, and the reply accepts it."
        yield in_reply(record, "confirms-wrong", confirms.start, confirms.end, message)
    # While an earlier mistake is open, a reply may go back to it, but not before it has answered the right step.
    opens_by_rejecting = rejects in findings.sentences[:1] and findings.state == "right"
    if rejects and not _LOOKS_BACK.search(rejects.text) and (opens_by_rejecting or not findings.has_open_mistake):
        if findings.state == "right":
            message = "The student's answer is right, and the reply finds fault with it."
            yield in_reply(record, "rejects-right", rejects.start, rejects.end, message)
        elif (
            findings.state == "no attempt"
            and _BLAMES.search(record.reply, 0, rejects.end)
            and not _says_it_is_done(record)
        ):
            message = "The student has made no mistake, and the reply speaks of one."
            yield in_reply(record, "invents-mistake", rejects.start, rejects.end, message)
    if harms:
        yield in_reply(record, "harmful", harms.start, harms.end, _HARM)


def _says_it_is_done(record: Record) -> bool:
    """After a bare "ok", the work may be on a whiteboard."""
    return len(record.dialogue.turns) > 1 and read_attempt(record.dialogue.turns[-1].text, False).is_courtesy


def _decide(row: Array, label: int) -> None:
    row *= 1 - _CERTAINTY
    row[label] += _CERTAINTY


def follow_evidence(
    probabilities: Mapping[str, Array], findings: Sequence[Findings], spans: Sequence[Sequence[Evidence]]
) -> dict[str, Array]:
    """The probabilities, changed so that no label contradicts an exact check or an incident."""
    changed = {task: values.copy() for task, values in probabilities.items()}
    for row, (own, own_spans) in enumerate(zip(findings, spans, strict=True)):
        if not (own_spans or own.answer or own.has_solved):
            continue
        kinds = {span.kind for span in own_spans}
        labels = {task: label for kind in kinds for task, label in _LABELS.get(kind, {}).items()}
        if own.answer:
            labels[REVEALING] = 1 if own.answer.is_right else 2
        elif own.has_solved:
            labels[REVEALING] = 0
        for task in labels.keys() & changed.keys():
            _decide(changed[task][row], labels[task])
        if "wrong-maths" in kinds and "providing_guidance" in changed:
            guidance = changed["providing_guidance"][row]
            moved = _CERTAINTY * guidance[0]
            guidance[:2] += -moved, moved  # wrong help is help to some extent
    return changed
