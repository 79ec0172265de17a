import numpy as np
import pytest
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

from tutorlens.stats import correction, estimates, raters


def parts(truth, predicted, is_labelled):
    """Each reply is a conversation."""

    def rate(values, rows):
        return estimates.rate(estimates.counted(values) * rows[:, None])

    gap = rate(predicted, is_labelled) - rate(predicted, np.ones(len(truth)))
    return correction.Parts(rate(truth, is_labelled), gap, is_labelled.mean(), is_labelled.sum())


def simulate(rng, size, skill):
    truth = (rng.random(size) < 0.4).astype(float)
    return truth, np.clip(0.3 + skill * truth + rng.normal(0, 0.15, size), 0, 1)


@pytest.mark.parametrize("skill", [0.0, 0.1, 0.6])
def test_it_agrees_with_ppi_python(skill):
    truth, predicted = simulate(np.random.default_rng(0), 6000, skill)
    known = np.arange(6000) < 1000
    ours = parts(truth, predicted, known)
    found = ours.corrected(ours.reliance)
    arguments = truth[known], predicted[known], predicted[~known]
    same_weight = ppi_mean_pointestimate(*arguments, lam=ours.reliance * (1 - ours.share))
    assert found.value == pytest.approx(same_weight[0], abs=1e-9)
    assert correction.interval(found) == pytest.approx(np.ravel(ppi_mean_ci(*arguments, alpha=0.05)), abs=0.001)


@pytest.mark.parametrize("skill", [0.0, 0.6, -0.3])
def test_the_interval_covers_a_biased_grader_and_is_never_much_wider_than_the_labels(skill):
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(400):
        own = parts(*simulate(rng, 600, skill), np.arange(600) < 60)
        low, high = correction.interval(own.corrected(own.reliance))
        covered += low <= 0.4 <= high
        assert high - low <= 1.05 * np.ptp(own.labelled.intervals()[0])
    assert covered / 400 >= 0.92


def test_a_few_labels_that_agree_prove_little():
    own = parts(np.zeros(100), np.linspace(0, 1, 100), np.arange(100) % 10 == 0)
    assert correction.interval(own.corrected(own.reliance))[1] > 0.3


def test_agreement_is_cohens_for_raters_with_the_same_shares():
    from sklearn.metrics import cohen_kappa_score

    first, second = "aaabbbccab", "aabbbaccba"
    found = raters.agreement([*zip(first, second, strict=True), ["a"]])
    assert (found["replies"], found["agreement"]) == (10, 0.6)
    assert found["kappa"] == pytest.approx(cohen_kappa_score(list(first), list(second)))
