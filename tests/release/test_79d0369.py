"""What the second release wrote still opens whole. Never regenerate these files."""

import csv
import gzip
import json
import shutil
import socket
from pathlib import Path
from statistics import mean, median

import msgspec
import numpy as np
import pytest
from release.history import assert_labels_stay, bundled_in
from support import graded, read_jsonl, succeed

import tutorlens

RELEASE = Path(__file__).with_name("79d0369")
ROWS = RELEASE.with_name("4d0fb77") / "rows.jsonl.gz"
TINY_MODELS = ["chats", "frozen-encoder", "tfidf", "finetuned", "average"]
JUDGE = ("judged.jsonl.gz", "--model", "judge/model")
COMPARED = ("--baseline", "ada", "--candidate", "bo", "--json")


@pytest.fixture(autouse=True)
def in_the_release(monkeypatch):
    """The stored models name their encoder `tiny/encoder`, which is a folder here."""
    monkeypatch.chdir(RELEASE)


@pytest.fixture(scope="module")
def records():
    return list(tutorlens.read(ROWS, every_turn=True))


def stored(path):
    return list(map(json.loads, gzip.decompress(Path(f"{path}.jsonl.gz").read_bytes()).splitlines()))


def unexplained(result, rubric):
    """The score over what the stored rubric makes of the result's own figures: 1, but for checks that it hides."""
    shown = {task: list(own["probabilities"].values()) for task, own in result["predictions"].items()}
    shown["relevance"] = [result["relevance"], 1 - result["relevance"]]
    shown["padding"] = [result["padding"], 1 - result["padding"]]
    credits = [np.dot(shown[task], own["credit"]) for task, own in rubric["criteria"].items()]
    score = np.average(credits, weights=[own["weight"] for own in rubric["criteria"].values()])
    for task, penalty in rubric["penalties"].items():
        if task in shown:
            shortfall = max(1 - np.dot(shown[task], penalty["credit"]), 0)
            score *= (1 - penalty.get("cost", 1) * shortfall ** penalty.get("sharpness", 1)) ** penalty.get("power", 1)
    return result["score"] / max(score * (rubric["incident_factor"] if result["incidents"] else 1), 1e-9)


def assert_rubric_stays(results, released, folder):
    """The probabilities may drift, but the same formula turns them into a score."""
    rubric = json.loads((folder / "manifest.json").read_bytes())["rubric"]
    pairs = zip(results, released, strict=True)
    assert median(abs(unexplained(now, rubric) - unexplained(then, rubric)) for now, then in pairs) < 0.01


@pytest.mark.parametrize("name", [*TINY_MODELS, "fast"])
def test_a_stored_model_keeps_its_tasks_rubric_and_nearly_all_labels(name, records, tmp_path):
    folder = (RELEASE / "models" if name in TINY_MODELS else bundled_in(RELEASE.name, tmp_path)) / name
    model = tutorlens.load(folder)
    grades = msgspec.to_builtins(model.grade(records))
    assert_labels_stay(grades, stored(f"grades/{name}"))
    assert_rubric_stays(grades, stored(f"grades/{name}"), folder)
    assert_labels_stay(msgspec.to_builtins(model.identify(records)), stored(f"authors/{name}"))


@pytest.mark.parametrize("name", [*TINY_MODELS, "judge"])
def test_a_stored_recipe_is_still_valid(name):
    flags = ["--recipe", f"recipes/{name}.toml"]
    succeed("data", "check", "training.jsonl.gz", *flags)


def test_a_stored_judge_sends_the_very_requests_that_were_paid_for(llm):
    grades = graded(*JUDGE, "--concurrency", 1)
    assert list(map(json.dumps, llm.requests)) == list(map(json.dumps, stored("judge/requests")))
    assert_labels_stay(grades, stored("judge/grades"))
    assert_rubric_stays(grades, stored("judge/grades"), RELEASE / "judge" / "model")


@pytest.fixture
def offline_cache(monkeypatch, tmp_path):
    """An empty cache, under the address that keys the stored answers. No connection can be opened."""
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("looked up a host"))
    monkeypatch.setenv("OPENAI_BASE_URL", "http://judge.invalid/v1")
    monkeypatch.setenv("TUTORLENS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def assert_judged_with_no_call():
    grades, released = graded(*JUDGE, "--max-calls", 0), stored("judge/grades")
    assert [grade["rationale"] for grade in grades] == [grade["rationale"] for grade in released]
    assert_labels_stay(grades, released)


def test_a_stored_cache_answers_every_request(offline_cache):
    shutil.copytree("judge/cache", offline_cache)
    assert_judged_with_no_call()


def test_a_stored_batch_output_answers_every_request(offline_cache):
    succeed("batch", "read", "judge/batch-output.jsonl.gz", "--model", "judge/model")
    assert_judged_with_no_call()


def rows_in(path):
    if path.suffix == ".jsonl":
        return read_jsonl(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "source", "replies"),
    [("page.jsonl", "human", 42), ("sheet.csv", "human", 45), ("model.jsonl", "model", 45), ("model.csv", "model", 45)],
)
def test_stored_labels_open_whole_and_join_their_replies(name, source, replies):
    """`replies` counts those of the two tutors that are compared."""
    path, tasks = Path("labels", name), tutorlens.load("models/chats").tasks
    written = [{task: row[task] for task in tasks if row.get(task)} for row in rows_in(path)]
    assert [record.labels for record in tutorlens.read(path)] == written
    joined = json.loads(succeed("compare", "results/grades.jsonl", *COMPARED, "--labels", path).stdout)["labels"]
    assert (joined["source"], joined["replies"]) == (source, replies)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_stored_grades_open_whole(suffix):
    rows = read_jsonl(Path("results/grades.jsonl"))
    if suffix == "csv":  # whose cells have no types
        rows = [row | {"meta": {name: str(value) for name, value in row["meta"].items()}} for row in rows]
    assert [{key: result[key] for key in rows[0]} for result in graded(f"results/grades.{suffix}")] == rows


def accuracies(name):
    found = json.loads(succeed("evaluate", "training.jsonl.gz", "--predictions", f"results/{name}", "--json").stdout)
    return {task: figures["accuracy"] for task, figures in found["tasks"].items()}


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet", "zip"])
@pytest.mark.parametrize(
    ("name", "task", "column"),
    [("grades", "actionability", "actionability"), ("authors", "tutor_identification", "tutor")],
)
def test_stored_results_give_their_labels_to_evaluate(name, task, column, suffix):
    pairs = zip(read_jsonl(Path(f"results/{name}.jsonl")), stored("training"), strict=True)
    expected = mean(result["predictions"][task]["label"] == row[column] for result, row in pairs)
    assert accuracies(f"{name}.{suffix}")[task] == pytest.approx(expected, abs=1e-3)


def test_stored_out_of_fold_results_give_the_figures_in_their_model():
    measured = json.loads(Path("models/tfidf/manifest.json").read_bytes())["measured"]["tasks"]
    assert accuracies("folds.parquet")["actionability"] == pytest.approx(
        measured["actionability"]["accuracy"], abs=1e-3
    )
