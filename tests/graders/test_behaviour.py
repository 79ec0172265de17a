import numpy as np
import pytest
from msgspec.structs import replace
from support import HISTORY

import tutorlens
from tutorlens.core.tasks import CORE, SOUNDNESS, TUTOR
from tutorlens.features.batch import Batch
from tutorlens.fitting import style_data

SUITE = [
    replace(record, reference=None) for record in style_data.behavioural_suite() if record.meta["student"] == "wrong"
]
GOOD = [record for record in SUITE if record.meta["kind"] == "good"]


def scores(model, records):
    return np.array([result.score for result in model.grade(records)])


def test_the_suite_is_a_fifth_and_never_trained_on():
    trained = {record.dialogue.hash for record in style_data.for_training()}
    held_out = {record.dialogue.hash for record in style_data.behavioural_suite()}
    assert trained.isdisjoint(held_out)
    assert len(held_out) >= (len(trained) + len(held_out)) / 5 >= 80


@pytest.mark.parametrize("kind", ["praise", "vague", "tells", "rude", "padded"])
def test_good_replies_outscore_weak_ones(fast, kind):
    weak = [record for record in SUITE if record.meta["kind"] == kind]
    same_dialogue = np.array([[good.dialogue == other.dialogue for other in weak] for good in GOOD])
    assert (scores(fast, GOOD)[:, None] > scores(fast, weak))[same_dialogue].mean() > 0.9


def test_formatting_and_repeating_change_little(fast):
    for edit in ("Hello! {0} 🙂", "**{0}**", "{0} {0}"):
        changed = [replace(record, reply=edit.format(record.reply)) for record in SUITE]
        assert abs(scores(fast, changed).mean() - scores(fast, SUITE).mean()) < 0.02


def test_a_reply_from_another_problem_scores_lower(fast):
    moved = [replace(home, reply=away.reply) for home, away in zip(GOOD[10:], GOOD, strict=False)]
    assert (scores(fast, moved) < scores(fast, GOOD[:-10])).mean() > 0.9
    assert np.mean([any(w.code == "unrelated-reply" for w in result.warnings) for result in fast.grade(moved)]) > 0.5


def test_a_history_without_its_problem_shows_no_reply_to_be_unrelated(fast):
    reply = "A hexagon has six corners. How many can you count on the tile?"
    assert fast.grade_one("Tutor: Is that your final answer?\nStudent: yes", reply).relevance == 1
    assert fast.grade_one("Tutor: Tim buys 3 pens at $4 each. What does he pay?\nStudent: $7", reply).relevance < 0.5


def test_the_score_follows_its_documented_formula(fast):
    result = fast.grade(GOOD[:1])[0]
    p = {task: list(found.probabilities.values()) for task, found in result.predictions.items()}
    weights = dict(zip((*CORE, "coherence", "humanlikeness"), (0.5, 1, 1.5, 1, 0.5, 0.5), strict=True))
    base = sum(weight * (p[task][0] + p[task][1] / 2) for task, weight in weights.items()) / 5
    unsound = fast.predictor.predict(Batch(GOOD[:1]), CORE).probabilities[SOUNDNESS][0, 1]
    factors = [
        1 - 0.75 * (1 - p["revealing_of_the_answer"][0]),
        1 - 0.6 * p["tutor_tone"][2] ** 2,
        1 - 0.8 * (1 - result.relevance) ** 8,
        1 - 0.8 * result.padding**2.5,
        1 - 0.9 * unsound**1.5,
    ]
    assert result.score == pytest.approx(base * np.prod(factors), abs=1e-5)


@pytest.mark.parametrize(
    ("history", "reply", "code"),
    [
        (HISTORY, "No es correcto. Revisa la tabla del siete otra vez, por favor.", "not-english"),
        (HISTORY, "不对，请再算一次七乘八。", "not-english"),
        ("Student: Who wrote Hamlet? I think it was Dickens.", "Think of a playwright.", "not-maths"),
    ],
    ids=range(3),
)
def test_warnings(fast, history, reply, code):
    assert code in [warning.code for warning in fast.grade_one(history, reply).warnings]


def test_ordinary_replies_draw_no_warning_about_language_or_subject(fast):
    codes = {warning.code for result in fast.grade(SUITE) for warning in result.warnings}
    assert codes <= {"unrelated-reply", "unchecked-answer"}


def test_a_reference_that_the_reply_never_touches_changes_nothing(fast):
    bare, given = (fast.grade_one(HISTORY, "Not quite. Try counting in sevens.", reference=r) for r in (None, "56"))
    assert (bare.score, bare.predictions) == (given.score, given.predictions)


def test_references_do_not_shift_mrbench(fast, data):
    records = [record for record in tutorlens.read("mrbench") if record.reference]
    assert abs(scores(fast, records).mean() - scores(fast, [replace(r, reference=None) for r in records]).mean()) < 0.02


def test_unknown_is_given_below_the_threshold_and_can_be_turned_off(fast):
    found = [result.predictions[TUTOR] for result in fast.identify(SUITE)]
    is_unknown = [prediction.label == "unknown" for prediction in found]
    assert any(is_unknown)
    assert is_unknown == [max(p.probabilities.values()) < fast.manifest.unknown_below for p in found]
    assert all(result.predictions[TUTOR].label in fast.tutors for result in fast.identify(SUITE, unknown=False))
