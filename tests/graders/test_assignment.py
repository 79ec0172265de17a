from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HISTORY, toy_records

import tutorlens
from tutorlens.core.tasks import TUTOR
from tutorlens.graders import assignment


@st.composite
def problems(draw):
    tutors = draw(st.integers(2, 6))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    odds = draw(st.lists(st.sampled_from([1.2, 4.0, 1e14]), min_size=tutors, max_size=tutors))
    return rng.dirichlet(np.full(tutors, 0.7), draw(st.integers(1, tutors))) + 1e-8, odds


def brute_force(probabilities, odds):
    rows, weights = np.arange(len(probabilities)), probabilities * odds
    options = {chosen: weights[rows, chosen].prod() for chosen in permutations(range(len(odds)), len(rows))}
    marginals = np.zeros_like(weights)
    for chosen, weight in options.items():
        marginals[rows, chosen] += weight
    return max(options, key=options.get), marginals / sum(options.values())


@given(problems())
def test_the_assignment_and_its_probabilities_are_exact(problem):
    (best, marginals), (expected_best, expected) = assignment.assign(*problem), brute_force(*problem)
    assert tuple(best) == expected_best
    np.testing.assert_allclose(marginals, expected, atol=1e-9)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(8, 14), st.sampled_from([0.2, 1.0]))
def test_the_approximation_for_14_tutors_is_close(seed, replies, spread):
    problem = np.random.default_rng(seed).dirichlet(np.full(14, spread), replies), [1e14] * 10 + [1.5] * 4
    approximate = assignment.assign(*problem)[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(assignment, "_MOST_SUBSETS", 10**6)
        assert np.abs(approximate - assignment.assign(*problem)[1]).max() < 0.05


@pytest.mark.parametrize("tutors", [12, 13, 40])
def test_many_tutors(tutors):
    probabilities = np.random.default_rng(0).dirichlet(np.full(tutors, 0.1), tutors)
    best, marginals = assignment.assign(probabilities, [1e14] * (tutors - 1) + [1.3])
    assert sorted(best) == list(range(tutors))
    np.testing.assert_allclose(marginals.sum(axis=0), 1, atol=0.01)


def test_optional_tutors_are_learned():
    odds = assignment.learn_odds([["a", "b"], ["a", "b", "c"], ["a", "b"]], ["a", "b", "c"])
    looks_like_c = np.array([[0.01, 0.04, 0.95], [0.8, 0.1, 0.1]])
    assert list(assignment.assign(looks_like_c, odds)[0]) == [1, 0]


def test_rows_of_a_dialogue_need_not_be_adjacent(fast):
    records = toy_records(3)
    mixed = records[::2] + records[1::2]
    together = {result.key: result for result in fast.identify(records, distinct=True)}
    assert [together[record.key] for record in mixed] == fast.identify(mixed, distinct=True)
    assert len({(result.dialogue_id, result.predictions[TUTOR].label) for result in together.values()}) == 9


def test_too_large_a_group_is_an_error(fast):
    with pytest.raises(tutorlens.TutorlensError, match="has 10 replies, but the model knows 9"):
        fast.identify(tutorlens.read({"history": HISTORY, "reply": f"No {n}"} for n in range(10)), distinct=True)
