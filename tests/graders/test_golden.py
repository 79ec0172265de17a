"""The bundled models' results on the example file. After retraining, run this file to record them again."""

import json
from pathlib import Path

import pytest

import tutorlens
from tutorlens.running.streams import predict_all

GOLDEN = Path(__file__).with_name("golden.json")


def outputs(name):
    model = tutorlens.load(name)
    results = predict_all(model, list(tutorlens.read(GOLDEN.parents[2] / "examples" / "replies.jsonl")))
    return model.grader, [
        [r.score, *(next(iter(p.probabilities.values())) for p in r.predictions.values())] for r in results
    ]


@pytest.mark.parametrize("name", ["fast", pytest.param("accurate", marks=pytest.mark.heavy)])
def test_results_have_not_drifted(name):
    """A change to the reading or the features alters them, and then needs a new `reader.VERSION` or new names."""
    (grader, rows), (expected_grader, expected) = outputs(name), json.loads(GOLDEN.read_text())[name]
    assert grader == expected_grader
    assert rows == [pytest.approx(row, abs=1e-4) for row in expected]


if __name__ == "__main__":
    GOLDEN.write_text(json.dumps({name: outputs(name) for name in ("fast", "accurate")}) + "\n")
