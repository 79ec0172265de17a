import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from tutorlens.stats import metrics

LABEL_PAIRS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=40).map(
    lambda rows: np.array(rows).T
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(LABEL_PAIRS)
def test_classification_figures_match_scikit_learn(pairs):
    truth, predicted = pairs
    matrix = metrics.confusion(truth, predicted, 3)
    assert (matrix == reference.confusion_matrix(truth, predicted, labels=[0, 1, 2])).all()
    assert metrics.macro_f1(matrix) == pytest.approx(reference.f1_score(truth, predicted, average="macro"))
    assert metrics.accuracy(matrix) == pytest.approx(reference.accuracy_score(truth, predicted))
    lenient = reference.f1_score(truth == 2, predicted == 2, average="macro")
    assert metrics.macro_f1(metrics.merge_first_two(matrix)) == pytest.approx(lenient)
    expected = reference.precision_recall_fscore_support(truth, predicted, labels=[0, 1, 2], zero_division=0)[:3]
    np.testing.assert_allclose(metrics.per_class(matrix), expected)


@given(st.integers(0, 1000))
def test_ranking_and_calibration_match_the_libraries(seed):
    rng = np.random.default_rng(seed)
    probability = rng.random(200)
    outcome, tied = rng.random(200) < probability**2, probability.round(1)
    assert metrics.auc(tied, outcome) == pytest.approx(reference.roc_auc_score(outcome, tied))
    assert metrics.spearman(tied, outcome * 1.0) == pytest.approx(spearmanr(tied, outcome).statistic)
    frequency, mean = calibration_curve(outcome, probability, n_bins=10)
    shares = np.histogram(probability, 10, (0, 1))[0] / 200
    assert metrics.calibration_error(probability, outcome) == pytest.approx(shares @ np.abs(frequency - mean))
