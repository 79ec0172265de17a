"""The checks that every kind of model must pass."""

import copy
import random

import numpy as np
import pytest
import tiny
from msgspec.structs import replace
from support import HISTORY, fit_model, toy_records

import tutorlens
from tutorlens.fitting.style_data import behavioural_suite
from tutorlens.graders import folder
from tutorlens.running.streams import predict_all
from tutorlens.training import card, recipes

FROZEN = {"style_data": 0, "revision": "", "layers": [1, 2], "unknown_tutor": False, "folds": 2}
RECIPES = {
    "two-stage": lambda encoder: ("fast", {"style_data": 0, "folds": 2}),
    "frozen encoder": lambda encoder: ("accurate", FROZEN | {"encoder": encoder("bert")}),
    **{
        name: lambda _, name=name: (name, {"trees": 10})
        for name in ("logistic-regression", "random-forest", "extra-trees", "xgboost")
    },
    "bert": lambda encoder: ("sysupporter", tiny.settings(encoder("bert"), predict=[], history=True)),
    "roberta": lambda encoder: (
        "sysupporter",
        tiny.settings(encoder("roberta"), predict=[], history=True, pooling="first"),
    ),
    "deberta": lambda encoder: ("sysupporter", tiny.settings(encoder("deberta"), predict=[], folds=2)),
}
ODD = [{"history": HISTORY, "reply": reply} for reply in ("", "?", "😀", "</s> [SEP]", "word " * 400)]
RECORDS = [*toy_records(2, seed=1), *behavioural_suite()[:14], *tutorlens.read(ODD)]


@pytest.fixture(scope="module", params=["fast", pytest.param("accurate", marks=pytest.mark.heavy), *RECIPES])
def models(request, encoder, tmp_path_factory):
    """A model as it was fitted, and as loaded from its folder."""
    if request.param in RECIPES:
        chosen, records = recipes.load(*RECIPES[request.param](encoder)), toy_records()
        fitted = fit_model(records, chosen)
    else:
        fitted = tutorlens.load(request.param)
    folder.save(fitted, target := tmp_path_factory.mktemp("model"), card.render)
    return fitted, tutorlens.load(target)


def probabilities(results):
    return np.array([[p for found in r.predictions.values() for p in found.probabilities.values()] for r in results])


def test_order_does_not_matter(models):
    order = random.Random(0).sample(range(len(RECORDS)), len(RECORDS))
    straight = predict_all(models[1], RECORDS)
    assert predict_all(models[1], [RECORDS[index] for index in order]) == [straight[index] for index in order]


def test_the_batch_does_not_matter(models):
    assert [predict_all(models[1], [record])[0] for record in RECORDS] == predict_all(models[1], RECORDS)


def test_the_tutor_field_and_labels_do_not_matter(models):
    disguised = [replace(record, tutor="Expert", labels={}, dialogue_id="x") for record in RECORDS]
    assert (probabilities(predict_all(models[1], disguised)) == probabilities(predict_all(models[1], RECORDS))).all()


def test_saving_and_loading_changes_nothing(models):
    """For fine-tuned models, this compares PyTorch with ONNX Runtime."""
    fitted, loaded = (probabilities(predict_all(model, RECORDS)) for model in models)
    np.testing.assert_allclose(loaded, fitted, atol=1e-4)


def test_the_input_is_left_as_it_was(models):
    records = copy.deepcopy(RECORDS)
    predict_all(models[1], records)
    assert records == RECORDS


def test_results_are_well_formed(models):
    results = predict_all(models[1], RECORDS)
    for found in (found for result in results for found in result.predictions.values()):
        assert sum(found.probabilities.values()) == pytest.approx(1, abs=1e-6)
        assert found.label in found.probabilities
    assert all(0 <= result.score <= 1 for result in results)
    empty = results[-len(ODD)]
    assert (empty.score, [warning.code for warning in empty.warnings][:1]) == (0, ["empty-reply"])
    assert models[1].grade([]) == []
