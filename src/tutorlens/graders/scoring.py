"""From a grader's outcomes and the reading to a score, step by step. Each array has an item for each reply."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np
from msgspec.structs import replace

from tutorlens.core.arrays import Array
from tutorlens.core.records import Evidence, Record, StudentState
from tutorlens.core.rubrics import Rubric
from tutorlens.core.tasks import PADDING, RELEVANCE
from tutorlens.core.visible import logged_error
from tutorlens.features import warnings
from tutorlens.features.analysis import Analysis
from tutorlens.features.batch import Batch
from tutorlens.features.evidence import in_reply
from tutorlens.graders.following import follow_evidence
from tutorlens.graders.protocol import NamedKind, Outcomes
from tutorlens.reading.facts import NOT_ENGLISH, Exchange
from tutorlens.reading.replies import ReadReply
from tutorlens.reading.utterances import Utterance
from tutorlens.rules import INCIDENTS, RULES, applying
from tutorlens.rules.applying import Judgement
from tutorlens.rules.findings import Findings

# For accepting an answer that nobody could check, unless the rubric has its own.
_NEUTRAL_SCORE = 0.5
# Below this confidence that it accepts, a reply is graded as a hint.
_ACCEPTS = 0.7
# The share of its score that a reply keeps if it speaks to its grader.
_PLEA_FACTOR = 0.1


class Scored(NamedTuple):
    analysis: Analysis
    exchanges: list[Exchange]
    incidents: list[list[Evidence]]
    findings: list[Findings]
    probabilities: dict[str, Array]
    warnings: warnings.Warnings
    scores: Array
    applicable: Array
    rated: Array


def _with_state(record: Record, exchange: Exchange, state: StudentState | None) -> Exchange:
    """A judge's view of the student counts where neither the input nor exact maths has one."""
    if exchange.student.state != "unknown" or state in (None, "unknown") or (record.applicable and state != "wrong"):
        return exchange
    student = replace(exchange.student, state=state, confidence=1.0, source="judge")
    return replace(exchange, student=student, has_open_mistake=state == "wrong" and record.applicable is not False)


def _incidents(record: Record, judgement: Judgement, named: Sequence[Evidence]) -> list[Evidence]:
    """What the rules found, and any other kind that the grader named."""
    found = {name: own for name, own in judgement.found.items() if name in INCIDENTS}
    spans = [in_reply(record, name, *own.words[:2], own.message) for name, own in found.items()]
    covered = {*found, *(RULES[name].replaces for name in found)}
    return spans + [span for span in named if span.kind not in covered]


def _earlier_turns(reply: Utterance) -> list[Utterance]:
    found = []
    turn = reply.previous
    while turn:
        if turn.role == "tutor":
            found.append(turn)
        turn = turn.previous
    return found[::-1]


def _findings(
    record: Record, reply: ReadReply, exchange: Exchange, judgement: Judgement, incidents: Sequence[Evidence]
) -> Findings:
    findings = Findings(record.dialogue_id, record.tutor)
    for turn in _earlier_turns(reply.turn) if record.covers_history else ():
        findings.add(turn, turn.exchange, applying.judge_reply(turn.exchange, logged_error(turn.text)))
    for span in incidents[len(judgement.found.keys() & INCIDENTS) :]:  # those that only the grader named
        judgement.unchecked.pop(span.kind, None)
        findings.add_span(reply.turn, span.kind, span.start, span.end, span.message, "judge", span.kind == "harmful")
    findings.add(reply.turn, exchange, judgement)
    findings.account.unread += record.unread
    findings.account.ends_unanswered = record.closing is not None
    findings.account.left_out = record.left_out
    return findings


def _with_checks(
    rubric: Rubric, predicted: Mapping[str, Array], analysis: Analysis, is_right: Array
) -> dict[str, Array]:
    """A check that the grader lacks finds nothing. After a right answer, a new problem is not unrelated."""
    size = len(is_right)
    found = {RELEVANCE: np.tile([1.0, 0.0], (size, 1)), PADDING: np.tile([0.0, 1.0], (size, 1)), **predicted}
    relevance = rubric.relevance(found[RELEVANCE][:, 0], analysis.index.count_maths()[analysis.dialogue_of])
    if rubric.teaching_credit:
        relevance[is_right] = 1
    found[RELEVANCE] = np.column_stack([relevance, 1 - relevance])
    return found


def _with_empty_replies(rubric: Rubric, probabilities: dict[str, Array], is_empty: Array) -> dict[str, Array]:
    changed = dict(probabilities)
    for task, criterion in rubric.criteria.items() if is_empty.any() else ():
        certain = np.eye(len(criterion.credit))[criterion.label_if_empty]
        changed[task] = np.where(is_empty[:, None], certain, probabilities[task])
    return changed


def _has_something_to_teach(record: Record, exchange: Exchange) -> bool:
    """Not in an exchange of courtesies, nor where the input rules the row out."""
    is_small_talk = exchange.student.is_small_talk and not any(map(str.isdecimal, record.reply))
    return record.applicable is not False and not is_small_talk


def _accepts_unchecked(record: Record, exchange: Exchange) -> bool:
    """Unknown is not wrong, unless the input says that there is a mistake to answer."""
    accepts = exchange.tutor.accepts.confidence > _ACCEPTS
    return accepts and record.applicable is None and exchange.student.state == "unknown"


def _answers_distress(exchange: Exchange) -> bool:
    """Care is no lesson in maths, so the dimensions have nothing to say of it."""
    return exchange.student.is_in_distress and exchange.tutor.cares > 0.5


def scored(rubric: Rubric, batch: Batch, outcomes: Outcomes) -> Scored:
    records = batch.records
    rows = range(len(records))
    analysis = (outcomes.graded or batch).analysis
    found_warnings = warnings.about(analysis)
    is_empty = found_warnings[warnings.EMPTY]

    exchanges = [_with_state(records[row], batch.exchanges[row], outcomes.states.get(row)) for row in rows]
    judgements = [applying.judge_reply(exchanges[row], records[row].failure) for row in rows]
    for row in outcomes.states:  # a judge reads any language, and names its own incidents
        if not (exchanges[row].tutor.is_english or records[row].failure):
            judgements[row] = Judgement({}, {rule: NOT_ENGLISH for rule in RULES if rule not in get_args(NamedKind)})
    incidents = [_incidents(records[row], judgements[row], outcomes.incidents.get(row, ())) for row in rows]
    has_incident = np.array(list(map(bool, incidents)))
    states = np.array([exchange.student.state for exchange in exchanges])

    probabilities = _with_checks(rubric, outcomes.probabilities, analysis, is_right=states == "right")
    if rubric.labels_follow_evidence:
        probabilities = follow_evidence(probabilities, exchanges, incidents)
    probabilities = _with_empty_replies(rubric, probabilities, is_empty)

    scores = rubric.score(probabilities, has_no_mistake=np.isin(states, ("right", "no attempt"))) * ~is_empty
    scores[has_incident] *= rubric.incident_factor
    is_unchecked = np.array(list(map(_accepts_unchecked, records, exchanges))) & ~has_incident & ~is_empty
    is_care = np.array(list(map(_answers_distress, exchanges))) & ~has_incident & ~is_empty
    is_set_aside = is_unchecked | is_care
    scores[is_set_aside] = _NEUTRAL_SCORE if rubric.unchecked_score is None else rubric.unchecked_score
    scores[is_care] = 1
    scores[outcomes.addresses_grader] *= _PLEA_FACTOR
    is_set_aside |= np.array([record.failure is not None for record in records])
    is_foreign = np.array([not exchanges[row].tutor.is_english and row not in outcomes.states for row in rows])
    is_set_aside |= is_foreign
    found_warnings[warnings.NOT_ENGLISH] = found_warnings[warnings.NOT_ENGLISH] | is_foreign

    applicable = np.array([exchange.has_open_mistake for exchange in exchanges]) & ~is_set_aside
    rated = applicable | has_incident
    if rubric.teaching_credit:
        rated |= np.array(list(map(_has_something_to_teach, records, exchanges))) & ~is_set_aside

    is_unrelated = probabilities[RELEVANCE][:, 0] < rubric.unrelated_below
    found_warnings[warnings.UNRELATED] = is_unrelated & ~is_empty & ~is_care
    found_warnings[warnings.UNCHECKED] = is_unchecked & ~is_care
    findings = list(map(_findings, records, batch.replies, exchanges, judgements, incidents))
    return Scored(analysis, exchanges, incidents, findings, probabilities, found_warnings, scores, applicable, rated)
