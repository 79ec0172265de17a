import numpy as np
import pytest
from support import HISTORY, fit_model, toy_records

import tutorlens
from tutorlens.core.tasks import TUTOR
from tutorlens.features.batch import Batch
from tutorlens.graders.two_stage.language import LanguageHead
from tutorlens.training import recipes

# The two writers use the same words, equally often.
REPLIES = ["well done , try again", "try again , well done"] * 3
WRITERS = np.tile(np.eye(2), (3, 1))


def batch(replies):
    return Batch(list(tutorlens.read([{"history": HISTORY, "reply": reply} for reply in replies])))


def fitted(replies, shares):
    return LanguageHead.fit(batch(replies).endings, shares, smoothing=10.0)


def test_the_order_of_words_tells_writers_apart():
    outputs = fitted(REPLIES, WRITERS).outputs(batch(["well done , friend", "try again , friend", "new"]), None)
    assert outputs[0, 0] > 0 > outputs[0, 1]
    assert outputs[1, 1] > 0 > outputs[1, 0]
    assert outputs[2] == pytest.approx([0, 0])


def test_a_held_out_row_leaves_no_trace():
    alone = fitted(REPLIES, WRITERS)
    beside = fitted(["well well well", *REPLIES], np.vstack([[0, 0], WRITERS]))
    assert np.array_equal(alone.buckets, beside.buckets)
    assert np.array_equal(alone.counts, beside.counts)


def test_words_met_once_are_not_stored():
    shares = np.vstack([[1, 0], WRITERS])
    assert np.array_equal(fitted(["Priya Nair", *REPLIES], shares).buckets, fitted(REPLIES, WRITERS).buckets)


def test_a_recipe_can_name_authors_with_this_view():
    recipe = recipes.load("fast", {"predict": [TUTOR], "author_views.language": 10.0, "unknown_tutor": False})
    model = fit_model(toy_records(), recipe)
    assert "language" in [head.view for head in model.predictor.classifiers["author"].heads]
    new = toy_records(5, seed=1)
    assert [result.predictions[TUTOR].label for result in model.identify(new)] == [record.tutor for record in new]
