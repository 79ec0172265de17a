"""From lessons to what an audit says of them."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from tutorlens.core.errors import TutorlensError, brief
from tutorlens.core.lessons import LESSON_FORMAT, Audit, AuditedTurn, Finding, Lesson
from tutorlens.core.records import Unchecked
from tutorlens.formats.lessons import read_lessons
from tutorlens.graders import registry
from tutorlens.graders.folder import locate, read_manifest
from tutorlens.graders.model import Model
from tutorlens.reading import reader
from tutorlens.reading.utterances import Utterance
from tutorlens.rules.applying import judge_reply
from tutorlens.rules.rule import Found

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


def _finding(lesson: Lesson, turn: Utterance, rule: str, found: Found) -> Finding:
    before = turn.previous.text if turn.previous else ""
    identity = f"{lesson.dialogue_id} {lesson.tutor} {turn.number} {rule} {before} {turn.text}"
    name = hashlib.sha256("".join(identity.split()).encode(errors="replace")).hexdigest()[:12]
    start, end, _ = found.words
    return Finding(name, rule, turn.number, start, end, turn.text[start:end], found.message, found.source)


def _audit(lesson: Lesson, turns: Sequence[Utterance], grader: str) -> Audit:
    last = turns[-1]
    audit = Audit(
        LESSON_FORMAT,
        grader,
        lesson.dialogue_id,
        lesson.tutor,
        last.reference,
        last.progress.outcome,
        [],
        [],
        [],
        [],
        lesson.meta,
    )
    judged = set(lesson.judged)
    for turn in turns:
        shown = AuditedTurn(turn.role, turn.text)
        audit.turns.append(shown)
        if turn.role == "student":
            shown.state = turn.progress.student.state
            if turn.progress.student.is_in_distress:
                audit.distress.append(turn.number)
            continue
        exchange = turn.exchange
        if turn.previous and turn.previous.role == "student":  # a reply may show how an answer was meant
            audit.turns[-2].state = exchange.student.state
        if turn.number in judged:
            failure = lesson.failures.get(turn.number)
            found, unchecked = judge_reply(exchange, failure)
            shown.verdict = exchange.tutor.verdict if exchange.tutor.is_english and not failure else None
            audit.findings += [_finding(lesson, turn, rule, own) for rule, own in found.items()]
            audit.unchecked += [Unchecked(rule, turn.number, why) for rule, why in unchecked.items()]
    if judged and judged <= lesson.failures.keys():
        audit.error = f"the request failed ({lesson.failures[max(judged)]})"
    if audit.error or not all(turn.exchange.tutor.is_english for turn in turns if turn.role == "tutor"):
        audit.outcome = "unknown"
    return audit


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
