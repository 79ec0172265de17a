import numpy as np
import pytest

from tutorlens.features.batch import Batch
from tutorlens.features.vocabulary import Vocabulary
from tutorlens.fitting.style_data import behavioural_suite
from tutorlens.graders.tfidf import fitting as baselines
from tutorlens.graders.tfidf import grader as tfidf
from tutorlens.graders.tfidf.conversion import as_arrays
from tutorlens.training import recipes


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["logistic-regression", "random-forest", "extra-trees", "xgboost"])
def test_stored_arrays_predict_as_the_library_does(method, classes):
    batch = Batch(behavioural_suite()[:200])
    vocabularies = [Vocabulary.fit(view, batch.counts(view)) for view in ("unigrams", "phrases")]
    matrix = tfidf.features(batch, vocabularies).as_scipy(sum(len(own.buckets) for own in vocabularies))
    targets = np.array([len(record.reply) // 90 % classes for record in batch.records])
    estimator = baselines.make_estimator(recipes.load(method, {"trees": 8})).fit(matrix[:120], targets[:120])
    ours = tfidf.Tfidf(vocabularies, {"task": as_arrays(estimator, np.eye(classes))}).predict(batch, ["task"])
    np.testing.assert_allclose(ours.probabilities["task"], estimator.predict_proba(matrix), atol=1e-5)
