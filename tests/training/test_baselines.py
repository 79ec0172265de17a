import numpy as np
import pytest
from sklearn.linear_model import Ridge

from tutorlens.models import tfidf
from tutorlens.models.batch import Batch
from tutorlens.models.ngrams import Vocabulary
from tutorlens.training import baselines, recipe, ridge
from tutorlens.training.own_data import behavioural_suite
from tutorlens.training.stacking import as_matrix


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["logistic-regression", "random-forest", "extra-trees", "xgboost"])
def test_stored_arrays_predict_as_the_library_does(method, classes):
    batch = Batch(behavioural_suite()[:200])
    vocabularies = [Vocabulary.fit(view, batch.counts(view)) for view in ("unigrams", "phrases")]
    matrix = as_matrix(tfidf.features(batch, vocabularies), sum(len(own.buckets) for own in vocabularies))
    targets = np.array([len(record.reply) // 90 % classes for record in batch.records])
    estimator = baselines.make_estimator(recipe.load(method, {"trees": 8})).fit(matrix[:120], targets[:120])
    ours = tfidf.Tfidf(vocabularies, {"task": baselines.as_arrays(estimator, np.eye(classes))}).predict(batch, ["task"])
    np.testing.assert_allclose(ours["task"], estimator.predict_proba(matrix), atol=1e-5)


def test_ridge_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features, targets, weights = (
        rng.normal(size=(80, 10)).astype(np.float32),
        rng.normal(size=(80, 2)),
        rng.random((80, 2)),
    )
    expected = [Ridge(2, fit_intercept=False).fit(features, targets[:, c], weights[:, c]).coef_ for c in range(2)]
    np.testing.assert_allclose(ridge.solve(features, targets, weights, 2).T, expected, atol=0.01)
