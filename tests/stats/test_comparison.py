import numpy as np
import pytest

from tutorlens.stats.changes import by_grader
from tutorlens.stats.conversations import Place, conversations
from tutorlens.stats.pairing import pair
from tutorlens.stats.sums import Sums

SIDES = ("baseline", "candidate")


def estimate(places, values):
    groups = {side: Sums() for side in SIDES}
    for place, row in zip(places, values.tolist(), strict=True):
        groups[place.group].add(place, row)
    pairing = pair(*groups.values())
    return list(by_grader(pairing, list(map(str, range(values.shape[1]))), {}, values.shape[1]).values()), pairing


def simulate(rng, sizes, shared, turns, gain=0.0):
    """Nine skewed, independent measures: the hardest case for the correction. A conversation's turns are alike."""
    places, values = [], []
    difficulty = rng.normal(size=(max(sizes), 9))
    for side, size, shift in zip(SIDES, sizes, (0, gain), strict=True):
        for number in range(size):
            is_shared = number < shared
            level = (difficulty[number] if is_shared else rng.normal(size=9)) + rng.normal(size=9)
            name = f"{number}" if is_shared else f"{side}{number}"
            for turn in range(rng.integers(1, turns + 1)):
                places.append(Place(side, name, f"{name}/{turn}/{side if turn else ''}", 2 + 2 * turn))
                values.append(1 / (1 + np.exp(-(1 + shift + level + rng.normal(0, 0.3, 9)))))
    return places, np.array(values)


DESIGNS = {
    "paired, few": ((8, 8), 8, 1),
    "paired": ((40, 40), 40, 1),
    "unpaired": ((30, 30), 0, 1),
    "partly paired": ((30, 20), 10, 1),
    "every turn": ((20, 20), 0, 6),
    "every turn, same openings": ((20, 20), 20, 6),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_equal_tutors_rarely_get_a_verdict(design):
    rng, runs = np.random.default_rng(0), 400
    false = sum(
        any(f["verdict"] != "can't tell" for f in estimate(*simulate(rng, *DESIGNS[design]))[0]) for _ in range(runs)
    )
    print(f"{design}: {false / runs:.1%} false verdicts")
    assert false / runs <= 0.05


def test_a_real_gain_is_found():
    found, pairing = estimate(*simulate(np.random.default_rng(0), (120, 100), 80, 1, gain=1.5))
    assert {figures["verdict"] for figures in found} == {"better"}
    assert (pairing.paired, pairing.unpaired) == (160, 60)


def test_dialogues_that_only_one_side_answered_do_not_bias_the_pairs():
    places = [Place(side, str(n), str(n), 3) for side, size in zip(SIDES, (30, 10), strict=True) for n in range(size)]
    (found,), _ = estimate(places, np.array([[0.2 if int(place.dialogue_id) < 10 else 0.9] for place in places]))
    assert found["difference"] == pytest.approx(0)


def test_what_counts_as_one_conversation():
    def count(*places):
        return len(set(conversations([Place(*place) for place in places])))

    assert count(("a", "1", "h1", 2), ("a", "1", "h2", 4)) == 1
    assert count(("a", "1", "h1", 2), ("b", "2", "h1", 2)) == 1
    assert count(("a", "1", "h1", 2), ("a", "1", "h2", 2)) == 2
    assert count(("a", "1", "hi", 2), ("a", "1", "h1", 4), ("a", "2", "hi", 2), ("a", "2", "h2", 4)) == 2
