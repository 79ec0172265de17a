"""From lessons to what an audit says of them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.lessons import LESSON_FORMAT, Audit, AuditedTurn, Lesson
from tutorlens.formats.lessons import read_lessons
from tutorlens.graders import registry
from tutorlens.graders.folder import locate, read_manifest
from tutorlens.graders.model import Model
from tutorlens.reading import reader
from tutorlens.reading.utterances import Utterance
from tutorlens.rules.applying import judge_reply
from tutorlens.rules.findings import Findings

ModelName = str | os.PathLike[str] | Model
_TURNS_A_BATCH = 1024
_CHARS_A_BATCH = 500_000


def grader_of(model: ModelName) -> str:
    """The id of its audits. Every offline model has the bundled reader, so no weights need be loaded."""
    manifest = model.manifest if isinstance(model, Model) else None
    if manifest is None and not registry.for_name(model):
        manifest = read_manifest(locate(model))  # type: ignore[arg-type]
    if manifest is None or manifest.predictor.get("kind") == "judge":
        raise TutorlensError("a judge can't audit lessons. Use --model fast, or `grade --every-turn` with the judge.")
    return manifest.grader


def batches(lessons: Iterable[Lesson]) -> Iterator[list[Lesson]]:
    batch: list[Lesson] = []
    turns = size = 0
    for lesson in lessons:
        if not isinstance(lesson, Lesson):
            raise TutorlensError(f"{brief(lesson)} is not a lesson. Pass it through tutorlens.read_lessons().")
        batch.append(lesson)
        turns += len(lesson.turns)
        size += sum([len(turn.text) for turn in lesson.turns])
        if turns >= _TURNS_A_BATCH or size >= _CHARS_A_BATCH:
            yield batch
            batch = []
            turns = size = 0
    if batch:
        yield batch


def _utterances(lesson: Lesson) -> list[Utterance]:
    found = []
    judged = set(lesson.judged)
    previous = reference = None
    for number, turn in enumerate(lesson.turns, 1):
        reference = lesson.references.get(number, reference)
        previous = Utterance(turn, previous, reference, number in judged)
        found.append(previous)
    return found


def _audit(lesson: Lesson, turns: Sequence[Utterance], grader: str) -> Audit:
    findings = Findings(lesson.dialogue_id, lesson.tutor)
    shown = [AuditedTurn(turn.role, turn.text) for turn in turns]
    distress = []
    for turn, own in zip(turns, shown, strict=True):
        if turn.role == "student":
            own.state = turn.progress.student.state
            if turn.progress.student.is_in_distress:
                distress.append(turn.number)
            continue
        exchange = turn.exchange
        if turn.previous and turn.previous.role == "student":  # a reply may show how an answer was meant
            shown[turn.number - 2].state = exchange.student.state
        if turn.is_judged:
            failure = lesson.failures.get(turn.number)
            own.verdict = exchange.tutor.verdict if exchange.tutor.is_english and not failure else None
            findings.add(turn, exchange, judge_reply(exchange, failure))
    error = None
    if lesson.judged and lesson.failures.keys() >= set(lesson.judged):
        error = f"the request failed ({lesson.failures[max(lesson.judged)]})"
    last = turns[-1]
    is_read = not error and all(turn.exchange.tutor.is_english for turn in turns if turn.role == "tutor")
    account = findings.account
    account.unread += lesson.unread
    account.ends_unanswered = last.role == "student"
    account.left_out = lesson.left_out
    return Audit(
        format=LESSON_FORMAT,
        grader=grader,
        dialogue_id=lesson.dialogue_id,
        tutor=lesson.tutor,
        reference=last.reference,
        outcome=last.progress.outcome if is_read else "unknown",
        findings=findings.found,
        unchecked=findings.unchecked,
        distress=distress,
        turns=shown,
        meta=lesson.meta,
        error=error,
        account=account,
    )


def audit_batch(grader: str, lessons: Sequence[Lesson], own_reader: reader.Reader | None = None) -> list[Audit]:
    turns = list(map(_utterances, lessons))
    (own_reader or reader.bundled()).read([turn for own in turns for turn in own])
    return [_audit(lesson, own, grader) for lesson, own in zip(lessons, turns, strict=True)]


def audit(
    lessons: Iterable[Lesson] | Iterable[Mapping[str, Any]] | str | os.PathLike[str], model: ModelName = "fast"
) -> list[Audit]:
    """What went wrong in each lesson, in order. A path or dicts are read as `read_lessons` would."""
    grader = grader_of(model)
    stream: Iterator[Any] = read_lessons(lessons) if isinstance(lessons, str | os.PathLike) else iter(lessons)
    head = list(islice(stream, 1))
    stream = chain(head, stream)
    if head and isinstance(head[0], Mapping):
        stream = read_lessons(stream)
    return [own for batch in batches(stream) for own in audit_batch(grader, batch)]
