"""What the first release wrote still opens, and gives the same grades. Never regenerate these files."""

import gzip
import json
import zipfile
from pathlib import Path

import msgspec
import pytest
from release.history import bundled_in
from support import graded, succeed

import tutorlens

RELEASE = Path(__file__).with_name("4d0fb77")
TINY_MODELS = sorted(folder.name for folder in (RELEASE / "models").iterdir())
MODELS = [*TINY_MODELS, "fast", pytest.param("accurate", marks=pytest.mark.heavy)]
TOLERANCE = 1e-6
# What the maths rules decide, whatever the model.
READINGS = ("applicable", "evidence")


@pytest.fixture(autouse=True)
def in_the_release(monkeypatch):
    """The stored models name their encoder `tiny/encoder`, which is a folder here."""
    monkeypatch.chdir(RELEASE)


@pytest.fixture(scope="module")
def records():
    return list(tutorlens.read(RELEASE / "rows.jsonl.gz", every_turn=True))


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    return bundled_in(RELEASE.name, tmp_path_factory.mktemp("bundled"))


@pytest.fixture
def model(request):
    if request.param in TINY_MODELS:
        return tutorlens.load(RELEASE / "models" / request.param)
    return tutorlens.load(request.getfixturevalue("bundled") / request.param)


def stored(kind, model):
    name = model.grader.partition("@")[0]
    lines = gzip.decompress((RELEASE / kind / f"{name}.jsonl.gz").read_bytes()).splitlines()
    return [json.loads(line) for line in lines]


def flat(value, path=""):
    if not isinstance(value, dict):
        return {path: value}
    return {name: leaf for key, item in value.items() for name, leaf in flat(item, f"{path}/{key}").items()}


def assert_same(results, expected_rows):
    assert len(results) == len(expected_rows) > 500
    for result, row in zip(results, expected_rows, strict=True):
        found = flat(msgspec.to_builtins(result))
        expected = flat({key: value for key, value in row.items() if key not in ("grader", *READINGS)})
        for name, value in expected.items():
            if isinstance(value, float):
                assert abs(found[name] - value) <= TOLERANCE, (name, row["reply"])
            else:
                assert found[name] == value, (name, row["reply"])


@pytest.mark.parametrize("model", MODELS, indirect=True)
def test_a_stored_model_gives_the_same_grades_and_authors(model, records):
    assert_same(model.grade(records), stored("grades", model))
    assert_same(model.identify(records), stored("authors", model))


def test_the_maths_is_read_the_same_except_where_it_was_misread(records):
    """`misread.json` gives, by row, what replaces a wrong reading of the release's. New kinds of evidence may join."""
    model = tutorlens.load(RELEASE / "models" / "stacked")
    rows = stored("grades", model)
    corrections = json.loads((RELEASE.parent / "misread.json").read_bytes())
    known_kinds = {span["kind"] for row in rows for span in row["evidence"]}
    for number, (result, row) in enumerate(zip(model.grade(records), rows, strict=True)):
        expected = row | corrections.get(str(number), {})
        evidence = [msgspec.to_builtins(span) for span in result.evidence if span.kind in known_kinds]
        assert (result.applicable, evidence) == (expected["applicable"], expected["evidence"]), number


@pytest.mark.parametrize("name", TINY_MODELS)
def test_a_stored_recipe_still_trains(name, tmp_path):
    flags = ["--set", "revision=''"] if name in ("finetune", "frozen-encoder") else []
    succeed("train", "training.jsonl.gz", "--recipe", f"recipes/{name}.toml", "-o", tmp_path, *flags)
    trained, released = tutorlens.load(tmp_path), tutorlens.load(RELEASE / "models" / name)
    assert (trained.tasks, trained.tutors) == (released.tasks, released.tutors)


@pytest.mark.parametrize("name", ["grades.jsonl", "grades.csv", "grades.parquet", "authors.csv", "folds.parquet"])
def test_stored_results_can_be_evaluated(name):
    source = "rows.jsonl.gz" if name == "grades.parquet" else "training.jsonl.gz"
    found = json.loads(succeed("evaluate", source, "--predictions", f"results/{name}", "--json").stdout)
    assert found["replies"] >= 170
    assert all(figures["accuracy"] > figures["majority"]["accuracy"] - 0.2 for figures in found["tasks"].values())


def test_stored_results_open_whole():
    rows = [json.loads(line) for line in Path("results/grades.jsonl").read_bytes().splitlines()]
    for name in ("grades.jsonl", "grades.csv"):
        opened = graded(f"results/{name}")
        assert [{key: result[key] for key in rows[0]} for result in opened] == rows


@pytest.mark.parametrize("name", ["grades.jsonl", "grades.csv", "grades.parquet"])
def test_stored_results_can_be_compared(name):
    found = json.loads(succeed("compare", f"results/{name}", "--baseline", "ada", "--candidate", "bo", "--json").stdout)
    assert found["counts"]["paired"] > 100


def test_a_stored_submission_holds_labelled_replies(tmp_path):
    path = zipfile.ZipFile("results/grades.zip").extract("predictions.json", tmp_path)
    assert [list(record.labels) for record in tutorlens.read(path)] == [["actionability"]] * 170
