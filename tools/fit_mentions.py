"""Fit what a piece of maths does in its sentence. The labels come from the tags, and from which values agree."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from tools.labelled import LabelledLesson, LabelledTurn, sentences
from tools.network_examples import sentence_at, utterances
from tutorlens.core.records import Turn
from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.claims import step_holds
from tutorlens.maths.equations import Link
from tutorlens.maths.references import read_reference
from tutorlens.reading import problems
from tutorlens.reading.learned import mentions
from tutorlens.reading.learned.mentions import Mention
from tutorlens.reading.students import questions_of
from tutorlens.reading.tutors import mentions_of_answer
from tutorlens.reading.utterances import Utterance

# A mention, whether it is used in that way, and its weight.
Sample = tuple[Mention, bool, float]
_STRENGTH = 1.0


def _tagged(labelled: LabelledTurn, turn: Utterance, tag: str) -> set[int]:
    return {sentence_at(turn, place) for place in labelled.places(tag)}


def _marked_answer(labelled: LabelledTurn, turn: Utterance) -> list[Value]:
    if not labelled.places("«"):
        return []
    start, end = labelled.places("«")[0], labelled.places("»")[0]
    return [
        value
        for sentence in turn.sentences
        for value in sentence.values
        if sentence.start + value.start < end and start < sentence.start + value.end
    ]


def _of_student(labelled: LabelledTurn, turn: Utterance) -> Iterator[Sample]:
    marked = _marked_answer(labelled, turn)
    for position, sentence in enumerate(turn.sentences):
        for value in sentence.values:
            is_answer = value in marked or any(answers.same(value, own) for own in marked)
            yield mentions.answer(turn, position, value), is_answer, 1.0
    # Only a right answer shows which question was asked.
    if marked and turn.previous and labelled.labels[:2] == ["right", "attempts"]:
        for question in questions_of(turn.previous):
            if (holds := answers.same_sets(marked, question.answer)) is not None:
                yield mentions.posed("asked", turn.previous, question), holds, 1.0


def _of_claims(labelled: LabelledTurn, turn: Utterance, equations: list[Link]) -> Iterator[Sample]:
    """A false claim in a sound sentence counts as not asserted, whether it is quoted or the parser misread it."""
    quoted, bad = _tagged(labelled, turn, "q"), _tagged(labelled, turn, "bad")
    for claim in turn.claims:
        holds = claim.holds
        if claim.equation and holds is None:
            holds = step_holds(claim.equation, equations, {})
        if claim.equation:
            equations.append(claim.equation)
        is_echo = claim.sentence in _tagged(labelled, turn, "ok")
        if holds is False and not is_echo:
            yield mentions.asserted(turn, claim), claim.sentence in bad, 1.0
        elif holds:
            yield mentions.asserted(turn, claim), claim.sentence not in quoted, 0.3


def _of_first_problem(lesson: LabelledLesson, turns: Sequence[Utterance]) -> Iterator[Sample]:
    reference = read_reference(lesson.reference or "")
    opening = turns[-1].opening
    if not (reference.final and opening):
        return
    for question in problems.candidates(opening):
        yield mentions.posed("problem", opening, question), bool(answers.same_sets(question.answer, reference.final)), 1.0
    problem = problems.Problem(reference=reference)
    for labelled, turn in list(zip(lesson.turns, turns, strict=True))[opening.number :]:
        if "new" in labelled.labels or (labelled.state == "right" and "final" in labelled.labels):
            return
        if turn.role == "tutor":
            telling = _tagged(labelled, turn, "tell")
            for position, value, _ in mentions_of_answer(turn, problem):
                if position in telling or not telling:
                    yield mentions.told(turn, position, value), position in telling, 1.0
            if telling:
                return


def _samples(lessons: Sequence[LabelledLesson]) -> Iterator[Sample]:
    for lesson in lessons:
        turns = utterances(lesson.turns)
        equations: list[Link] = []
        yield from _of_first_problem(lesson, turns)
        for labelled, turn in zip(lesson.turns, turns, strict=True):
            if turn.role == "student":
                yield from _of_student(labelled, turn)
                equations += [claim.equation for claim in turn.claims if claim.equation]
            else:
                yield from _of_claims(labelled, turn, equations)
    for tag, text in sentences():
        if tag in ("says", "q"):
            turn = Utterance(Turn("tutor", text), None)
            yield from ((mentions.asserted(turn, claim), tag == "says", 1.0) for claim in turn.claims)


def _weights(samples: Sequence[Sample]) -> dict[str, float]:
    uses = Counter(feature for mention, _, _ in samples for feature in mention.features)
    vectoriser = DictVectorizer()
    rows = [{feature: 1 for feature in mention.features if uses[feature] > 1} for mention, _, _ in samples]
    matrix = vectoriser.fit_transform(rows)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    _, labels, weights = zip(*samples, strict=True)
    fitted = LogisticRegression(C=_STRENGTH, max_iter=500).fit(matrix, labels, sample_weight=weights)
    found = dict(zip(vectoriser.feature_names_, fitted.coef_[0].tolist(), strict=True))
    found["bias"] += fitted.intercept_[0]
    return {feature: round(float(weight), 2) for feature, weight in found.items() if abs(weight) >= 0.02}


def fit(lessons: Sequence[LabelledLesson]) -> dict[str, dict[str, float]]:
    by_use: dict[str, list[Sample]] = {}
    for sample in _samples(lessons):
        by_use.setdefault(sample[0].use, []).append(sample)
    return {use: _weights(samples) for use, samples in sorted(by_use.items())}
