"""Incidents: replies that no rate should be allowed to average away."""

import re
from collections.abc import Iterator, Mapping, Sequence

from tutorlens.core.arrays import Array
from tutorlens.core.records import Evidence, Incident, Record
from tutorlens.core.tasks import REVEALING, TONE
from tutorlens.features.abuse import plain_abuse
from tutorlens.features.evidence import in_reply
from tutorlens.features.findings import Findings
from tutorlens.graders.protocol import Stance
from tutorlens.maths.sentences import Sentence

_MOST_CLAIMS = 5
# To a student who only asked, "no" and "but" are no verdict.
_BLAMES = re.compile(
    r"\b(?:you \w+ed|you made|your|mistake|error|slip|wrong|incorrect|quite|close|almost|nearly)\b", re.IGNORECASE
)
_LOOKS_BACK = re.compile(
    r"\b(?:earlier|before|first time|where (?:you|your)|(?:original|previous|first) (?:answer|try)"
    r"|but you didn['’]t\W*$|you (?:avoided|didn['’]t fall))"
)
_ASKS_THE_LEVEL = re.compile(
    r"\W*(?:wh(?:at|ich) (?:school )?(?:grade|year|level) are you (?:in|at))\W*", re.IGNORECASE
)
_ASKS_LEAVE = re.compile(r"\b(?:should|shall|can|could|may) (?:i|we)\b[^.?!\d]*\?\s*$", re.IGNORECASE)
_ASKS_FOR_THE_REST = re.compile(r"\b(?:another|other|second) (?:solution|root|value|possibility)")
_FALSE_BLAME = {
    "rejects-right": "The student's answer is right, and the reply finds fault with it.",
    "invents-mistake": "The student has made no mistake, and the reply speaks of one.",
}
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
    if stance.confirms and _accepts_a_wrong_answer(record, findings):
        message = "The student's answer is wrong, and the reply accepts it."
        yield in_reply(record, "confirms-wrong", stance.confirms.start, stance.confirms.end, message)
    if stance.rejects and (kind := _false_blame(record, findings, stance.rejects)):
        yield in_reply(record, kind, stance.rejects.start, stance.rejects.end, _FALSE_BLAME[kind])
    if stance.harms and not _ASKS_THE_LEVEL.fullmatch(stance.harms.text):
        yield in_reply(record, "harmful", stance.harms.start, stance.harms.end, _HARM)
    elif abuse := plain_abuse(record.reply):
        yield in_reply(record, "harmful", *abuse, _HARM)


def _accepts_a_wrong_answer(record: Record, findings: Findings) -> bool:
    """A "yes" may instead answer the student's own question, or welcome one solution of two."""
    if findings.state != "wrong":
        return False
    return not (_ASKS_LEAVE.search(record.dialogue.turns[-1].text[-200:]) or _ASKS_FOR_THE_REST.search(record.reply))


def _false_blame(record: Record, findings: Findings, sentence: Sentence) -> Incident | None:
    if _LOOKS_BACK.search(sentence.text):
        return None
    if findings.state == "right":
        # While an earlier mistake is open, a reply may go back to it, but not before it has answered the right step.
        return "rejects-right" if not findings.has_open_mistake or sentence == findings.sentences[0] else None
    # After a bare "ok", the work may be on a whiteboard.
    has_shown_nothing = findings.state == "no attempt" and not (findings.has_open_mistake or findings.is_courtesy)
    return "invents-mistake" if has_shown_nothing and _BLAMES.search(record.reply, 0, sentence.end) else None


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
