"""A new kind of grader is one folder (`toy_kind`) and one line of the registry."""

import json

import pytest
from fastapi.testclient import TestClient
from support import HISTORY, cli, refuse, succeed, table_rows, toy_rows, write_jsonl

import tutorlens
from tutorlens.formats import saved
from tutorlens.graders import registry
from tutorlens.web.app import create_app

ROWS = [{"history": HISTORY, "reply": reply} for reply in ("What is 7 x 7?", "A banana.", "No.")]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "KINDS", [*registry.KINDS, registry.Kind("graders.toy_kind", "toy", ("toy",))])
    (tmp_path / "toy.toml").write_text('method = "toy"\npredict = ["actionability"]')
    source = write_jsonl(tmp_path / "training.jsonl", toy_rows())
    flags = ("--recipe", tmp_path / "toy.toml", "--set", "refuses=banana", "--measure")
    succeed("train", source, *flags, "-o", tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", ROWS)


def test_a_failure_is_counted_and_never_becomes_a_zero(model, source):
    rows = list(map(json.loads, cli("grade", source, "--model", model, "-o", "-").stdout.splitlines()))
    assert [(row["score"], row["error"]) for row in rows] == [(0.9, None), (None, "it refused"), (0.1, None)]
    done = cli("grade", source, "--model", model, "--report", model.with_name("page.html"))
    assert (done.exit_code, table_rows(done.stdout)[0][1:3]) == (2, ["2", "0.50"])
    assert "1 of the replies have no grade" in done.stderr
    assert "have no grade" in refuse("grade", source, "--model", model, "--require", "score>=0")


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_a_failure_is_saved_and_read_back(model, source, suffix):
    refuse("grade", source, "--model", model, "-o", out := model.with_name(f"out{suffix}"))
    assert [result for _, result in saved.read([out])] == tutorlens.load(model).grade(tutorlens.read(ROWS))


def test_it_compares(model, tmp_path):
    flags = ("--baseline", "ada", "--candidate", "bo", "--model", model, "--json")
    found = json.loads(succeed("compare", tmp_path / "training.jsonl", *flags).stdout)
    assert found["counts"]["paired"] == 60
    assert found["dimensions"]["score"]["grader_error"] is not None


def test_the_server_keeps_it_off_the_event_loop(model):
    client = TestClient(create_app(tutorlens.load(model)), "http://localhost")
    assert [row["score"] for row in client.post("/v1/grade", json=ROWS).json()] == [0.9, None, 0.1]
