import pytest
from support import toy_records

from tutorlens.core.records import Grade, Prediction
from tutorlens.core.rubrics import first_rubric
from tutorlens.core.tasks import THREE_WAY
from tutorlens.stats import unseen

RECORDS = toy_records(20)


def figures(probabilities):
    def grade(record):
        found = dict(zip(THREE_WAY, probabilities(THREE_WAY.index(record.labels["actionability"])), strict=True))
        return Grade(1, "g", "", "", 3, record.tutor, "", True, {"actionability": Prediction("Yes", found)})

    grades = list(map(grade, RECORDS))
    return unseen.figures(RECORDS, grades, first_rubric({"actionability": THREE_WAY}), [(RECORDS, grades)])


def test_a_perfect_grader():
    found = figures(lambda truth: [float(index == truth) for index in range(3)])
    assert (found["pair_accuracy"], found["rate_error"], found["difference_error"]["actionability"]) == (1, 0, 0)
    assert found["rho"] == pytest.approx(1)


def test_a_constant_grader_is_at_chance():
    found = figures(lambda truth: [1.0, 0.0, 0.0])
    assert (found["pair_accuracy"], found["rho"]) == (0.5, 0)
    assert found["rate_error"] == pytest.approx(2 / 3)
