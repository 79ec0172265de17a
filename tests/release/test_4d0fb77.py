"""What the first release wrote still opens, and keeps its labels. Never regenerate these files."""

import gzip
import json
import zipfile
from pathlib import Path

import msgspec
import pytest
from release.history import assert_labels_stay, bundled_in
from support import graded, succeed

import tutorlens

RELEASE = Path(__file__).with_name("4d0fb77")
TINY_MODELS = sorted(folder.name for folder in (RELEASE / "models").iterdir())
MODELS = [*TINY_MODELS, "fast", pytest.param("accurate", marks=pytest.mark.heavy)]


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


@pytest.mark.parametrize("model", MODELS, indirect=True)
def test_a_stored_model_keeps_its_labels_and_authors(model, records):
    assert_labels_stay(msgspec.to_builtins(model.grade(records)), stored("grades", model))
    assert_labels_stay(msgspec.to_builtins(model.identify(records)), stored("authors", model))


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
