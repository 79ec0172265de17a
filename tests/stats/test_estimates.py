import numpy as np
import pytest
from scipy import stats

from tutorlens.stats import estimates


def test_with_one_reply_a_cluster_it_is_student_s_t():
    before, after = np.random.default_rng(0).random((2, 20))
    difference = estimates.rate(estimates.counted(after)) - estimates.rate(estimates.counted(before))
    assert difference.intervals()[0] == pytest.approx(tuple(stats.ttest_rel(after, before).confidence_interval()))


def test_for_many_yes_or_no_answers_it_is_wilson_s():
    expected = stats.binomtest(60, 600).proportion_ci(method="wilson")
    assert estimates.rate_with_interval(range(600), np.arange(600) < 60)[1] == pytest.approx(tuple(expected), abs=2e-4)


def test_repeating_a_cluster_s_replies_adds_no_certainty():
    values = np.random.default_rng(0).random(12)
    once = estimates.rate_with_interval(range(12), values)
    repeated = estimates.rate_with_interval([*range(12)] * 5, np.tile(values, 5))
    assert repeated[1] == pytest.approx(once[1])


def test_eight_of_eight_is_not_certain():
    assert estimates.rate_with_interval(range(8), np.ones(8))[1][0] < 0.7
