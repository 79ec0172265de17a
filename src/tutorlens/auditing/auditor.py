"""From lessons to what an audit says of them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from tutorlens.auditing import judgements
from tutorlens.auditing.judgements import Judgements
from tutorlens.core import cache
from tutorlens.core.errors import NoAnswerError, TutorlensError, brief
from tutorlens.core.lessons import LESSON_FORMAT, Audit, AuditedTurn, Lesson
from tutorlens.formats.frames import rows_of
from tutorlens.formats.lessons import read_lessons
from tutorlens.graders import registry
from tutorlens.graders.folder import load, locate, read_manifest
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Remote
from tutorlens.reading import reader
from tutorlens.reading.utterances import Utterance
from tutorlens.rules import house
from tutorlens.rules.applying import NO_JUDGE
from tutorlens.rules.findings import Findings

if TYPE_CHECKING:
    from tutorlens.auditing.judge import LessonJudge

ModelName = str | os.PathLike[str] | Model
_TURNS_A_BATCH = 1024
_CHARS_A_BATCH = 500_000


def lesson_batches(lessons: Iterable[Lesson]) -> Iterator[list[Lesson]]:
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


def _audit(lesson: Lesson, turns: Sequence[Utterance], grader: str, judged: Judgements) -> Audit:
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
            findings.add(turn, exchange, judged[turn.number])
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


def _judge_of(model: Model, house_rules: house.HouseRules) -> "LessonJudge":
    """With the model's limits."""
    from tutorlens.auditing.judge import LessonJudge

    assert isinstance(model.predictor, Remote)
    judge = LessonJudge(model.manifest.predictor["model"], house_rules)
    judge.calls.limit(model.predictor.calls.max_calls, model.predictor.calls.concurrency)
    return judge


class Auditor:
    def __init__(
        self, model: ModelName = "fast", rules: house.Given = None, own_reader: reader.Reader | None = None
    ) -> None:
        """Every offline model has the bundled reader, so its weights are never loaded."""
        self.house_rules = house.read(rules)
        self._reader = own_reader
        self.judge: LessonJudge | None = None
        if not isinstance(model, Model) and registry.for_name(model):
            model = load(model)
        manifest = model.manifest if isinstance(model, Model) else read_manifest(locate(model))
        #: The id of its audits.
        self.grader = manifest.grader
        if manifest.predictor.get("kind") == "judge":
            self.judge = _judge_of(model if isinstance(model, Model) else load(model), self.house_rules)
            wording = [(name, rule.broken_when) for name, rule in self.house_rules.items()]
            self.grader = (
                f"judge:{self.judge.name}@{cache.fingerprint(self.judge.setup, wording, reader.signature())[:8]}"
            )

    def audit(self, lessons: Iterable[Lesson]) -> Iterator[Audit]:
        batches = lesson_batches(lessons)
        for batch in self.judge.calls.ahead(batches, self.judge.requests) if self.judge else batches:
            yield from self.audit_batch(batch)

    def audit_batch(self, lessons: Sequence[Lesson]) -> list[Audit]:
        every = list(map(_utterances, lessons))
        (self._reader or reader.bundled()).read([turn for turns in every for turn in turns])
        answers = self.judge.read(lessons) if self.judge else [None] * len(lessons)
        found = []
        for lesson, turns, answer in zip(lessons, every, answers, strict=True):
            if answer is None:
                judged = judgements.offline(lesson, turns, self.house_rules)
            else:
                judged = judgements.with_judge(lesson, turns, self.house_rules, answer)
            audit = _audit(lesson, turns, self.grader, judged)
            audit.house_rules = self.house_rules
            if isinstance(answer, NoAnswerError):
                audit.error, audit.outcome = f"{NO_JUDGE}: {answer}", "unknown"
            found.append(audit)
        return found


def audit(
    lessons: Iterable[Lesson] | Iterable[Mapping[str, Any]] | str | os.PathLike[str],
    model: ModelName = "fast",
    rules: house.Given = None,
) -> list[Audit]:
    """What went wrong in each lesson, in order. A path, dicts or a frame are read as `read_lessons` would.

    `rules` is a TOML file of house rules, or a dict of what its `rules` table holds.
    """
    auditor = Auditor(model, rules)
    stream: Iterator[Any] = read_lessons(lessons) if isinstance(lessons, str | os.PathLike) else iter(rows_of(lessons))
    head = list(islice(stream, 1))
    stream = chain(head, stream)
    if head and isinstance(head[0], Mapping):
        stream = read_lessons(stream)
    return list(auditor.audit(stream))
