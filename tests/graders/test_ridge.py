import numpy as np
from sklearn.linear_model import Ridge

from tutorlens.graders.two_stage import ridge


def test_ridge_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features, targets, weights = (
        rng.normal(size=(80, 10)).astype(np.float32),
        rng.normal(size=(80, 2)),
        rng.random((80, 2)),
    )
    expected = [Ridge(2, fit_intercept=False).fit(features, targets[:, c], weights[:, c]).coef_ for c in range(2)]
    np.testing.assert_allclose(ridge.solve(features, targets, weights, 2).T, expected, atol=0.01)
