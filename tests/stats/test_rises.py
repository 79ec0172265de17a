"""The tests of a rule's rate: exact, seldom false, and strong enough."""

import random

import pytest
from scipy import stats

import tutorlens
from tutorlens.stats import comparison, rises
from tutorlens.stats.ledger import Ledger


def lessons(marked, size, first=0):
    return {first + at: {"harmful"} if at in marked else set() for at in range(size)}


def test_it_is_fishers_test_without_pairs_and_mcnemars_with_them():
    apart = rises.changes(lessons(range(3), 40), lessons(range(20), 90, first=100))["harmful"]
    assert apart["p_value"] == pytest.approx(stats.fisher_exact([[20, 70], [3, 37]], "greater").pvalue)
    paired = rises.changes(lessons(range(5), 50), lessons(range(3, 15), 50))["harmful"]
    assert paired["p_value"] == pytest.approx(stats.binomtest(10, 13, alternative="greater").pvalue)


@pytest.mark.parametrize("first", [0, 200], ids=["paired", "week against week"])
def test_a_rise_from_2_to_15_percent_is_found(first):
    rng = random.Random(0)

    def draw(rate, first=0):
        return lessons({at for at in range(200) if rng.random() < rate}, 200, first)

    found = [rises.changes(draw(0.02), draw(0.15, first))["harmful"]["verdict"] == "worse" for _ in range(400)]
    print(f"found in {sum(found) / len(found):.3f}")
    assert sum(found) >= 0.95 * len(found)


@pytest.mark.parametrize("name", ["mathdial_subset.jsonl", "simulator_arena_subset.jsonl"])
def test_random_halves_of_real_lessons_are_seldom_worse(data, name):
    audits = tutorlens.audit(data / name)
    rng = random.Random(0)
    failed = []
    for _ in range(200):
        ledger = Ledger()
        for at, audit in enumerate(rng.sample(audits, len(audits))):
            ledger.add("ab"[at % 2], audit)
        failed.append(comparison.compare_lessons(ledger, "a", "b", "", ()).decision.status == 1)
    print(f"worse in {sum(failed) / len(failed):.3f}")
    assert sum(failed) <= 0.05 * len(failed)
