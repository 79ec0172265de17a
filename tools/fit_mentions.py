"""Fit what a piece of maths does in its sentence. The labels come from the tags, and from which values agree."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from tools.labelled import LabelledLesson, LabelledTurn, sentences
from tools.network_examples import sentence_at, utterances
from tutorlens.core.records import Turn
from tutorlens.maths import answers
from tutorlens.maths.answers import Value
from tutorlens.maths.references import read_reference
from tutorlens.reading import problems
from tutorlens.reading.attempts import questions_of
from tutorlens.reading.learned import mentions
from tutorlens.reading.learned.mentions import Mention
from tutorlens.reading.utterances import Utterance

# A mention, whether it is used in that way, and its weight.
Sample = tuple[Mention, bool, float]
Weights = dict[str, dict[str, float]]
_WORD_MARKS = ("<", ">", "asked ", "opens ")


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


def _of_claims(labelled: LabelledTurn, turn: Utterance) -> Iterator[Sample]:
    """A false claim in a sound sentence counts as not asserted, whether it is quoted or the parser misread it."""
    quoted, bad, echoed = (_tagged(labelled, turn, tag) for tag in ("q", "bad", "ok"))
    for claim in turn.claims:
        if claim.holds is False and claim.sentence not in echoed:
            yield mentions.asserted(turn, claim), claim.sentence in bad, 1.0
        elif claim.holds:
            yield mentions.asserted(turn, claim), claim.sentence not in quoted, 1.0


def _of_first_problem(lesson: LabelledLesson, turns: Sequence[Utterance]) -> Iterator[Sample]:
    answer = read_reference(lesson.reference or "").final
    opening = turns[-1].opening
    for question in problems.candidates(opening) if answer and opening else ():
        yield mentions.posed("problem", opening, question), bool(answers.same_sets(question.answer, answer)), 1.0


def _samples(lessons: Sequence[LabelledLesson]) -> Iterator[Sample]:
    for lesson in lessons:
        turns = utterances(lesson.turns)
        yield from _of_first_problem(lesson, turns)
        for labelled, turn in zip(lesson.turns, turns, strict=True):
            if turn.role == "student":
                yield from _of_student(labelled, turn)
            else:
                yield from _of_claims(labelled, turn)
    for tag, text in sentences():
        if tag in ("says", "q"):
            turn = Utterance(Turn("tutor", text), None)
            yield from ((mentions.asserted(turn, claim), tag == "says", 1.0) for claim in turn.claims)


def _weights(samples: Sequence[Sample], strength: float, word_scale: float) -> dict[str, float]:
    """A smaller `word_scale` holds the weights of single words nearer to 0."""
    uses = Counter(feature for mention, _, _ in samples for feature in mention.features)
    scales = {own: word_scale if own.startswith(_WORD_MARKS) else 1 for own, count in uses.items() if count > 1}
    rows = [
        {own: scales[own] for own in mention.features if own in scales} | mention.amounts for mention, _, _ in samples
    ]
    vectoriser = DictVectorizer()
    matrix = vectoriser.fit_transform(rows)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    _, labels, weights = zip(*samples, strict=True)
    if len(set(labels)) == 1:  # as a small share of the data may have it
        return {"bias": 3.0 if labels[0] else -3.0}
    fitted = LogisticRegression(C=strength, max_iter=1000).fit(matrix, labels, sample_weight=weights)
    found = {
        name: weight * scales.get(name, 1)
        for name, weight in zip(vectoriser.feature_names_, fitted.coef_[0], strict=True)
    }
    found["bias"] += fitted.intercept_[0]
    return {feature: round(float(weight), 2) for feature, weight in found.items() if abs(weight) >= 0.02}


def weights_by_use(samples: Iterable[Sample], strength: float = 1.0, word_scale: float = 1.0) -> Weights:
    by_use: dict[str, list[Sample]] = {}
    for sample in samples:
        by_use.setdefault(sample[0].use, []).append(sample)
    return {use: _weights(own, strength, word_scale) for use, own in sorted(by_use.items())}


def fit(lessons: Sequence[LabelledLesson]) -> Weights:
    return weights_by_use(_samples(lessons))
