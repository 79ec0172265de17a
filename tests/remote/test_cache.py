import json
import os
import resource
import shutil
import sqlite3
from contextlib import closing

import diskcache
import pytest
import tiny
from mock_openai import MockServer, assessment, usual
from support import HISTORY, graded, read_jsonl, refuse, spawn, succeed, toy_rows, write_jsonl

import tutorlens
from tutorlens.core import cache
from tutorlens.graders.finetuned import ensemble
from tutorlens.remote.calls import request_id

JUDGE = ("--model", "judge:mock")
SECRET = "Maya of class 4B wrote 54"


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", toy_rows(4))


def on_disk(text):
    return any(text.encode() in path.read_bytes() for path in cache.root().rglob("*") if path.is_file())


def batch_output(source, answer=usual):
    succeed("batch", "write", source, *JUDGE, "-o", requests := source.with_name("requests.jsonl"))
    rows = [{"custom_id": row["custom_id"], "response": {"body": answer(row["body"])}} for row in read_jsonl(requests)]
    return write_jsonl(source.with_name("output.jsonl"), rows)


def limited(limit, most, *arguments):
    with spawn(*arguments, preexec_fn=lambda: resource.setrlimit(limit, (most, most))) as process:
        message = process.communicate()[1].decode()
    return process.returncode, message


def fine_tuning(source, encoder):
    settings = tiny.settings(encoder("bert"), predict=[], epochs=1)
    flags = [part for key, value in settings.items() for part in ("--set", f"{key}={json.dumps(value)}")]
    write_jsonl(source, toy_rows())
    return "train", source, "--recipe", "sysupporter", *flags, "-o", source.with_name("model")


@pytest.mark.parametrize("command", [("grade", *JUDGE), ("probe", "mock", "--turns")])
def test_file_handles_stay_flat(llm, tmp_path, command):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows(200))
    status, message = limited(resource.RLIMIT_NOFILE, 64, *command, source, "-o", tmp_path / "out.jsonl")
    assert (status, len(llm.requests) >= 200) == (0, True), message


def test_a_batch_serves_at_any_address(llm, source, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("OPENAI_BASE_URL")
        succeed("batch", "read", batch_output(source), *JUDGE)
    assert (all(row["rationale"] for row in graded(source, *JUDGE)), llm.requests) == (True, [])
    succeed("cache", "batches", "--clear")
    succeed("grade", source, *JUDGE)
    assert len(llm.requests) == 12


def test_a_server_has_its_own_answers(llm, source, monkeypatch):
    output = batch_output(source, lambda body: assessment(body, rationale="Batch."))
    first = graded(source, *JUDGE)
    with MockServer() as other, monkeypatch.context() as patch:
        other.answer = lambda body: assessment(body, rationale="Other.")
        patch.setenv("OPENAI_BASE_URL", other.url)
        assert {row["rationale"] for row in graded(source, *JUDGE)} == {"Other."}
    succeed("batch", "read", output, *JUDGE)
    assert (graded(source, *JUDGE), len(llm.requests)) == (first, 12)


def test_the_working_is_not_kept(llm, source):
    llm.answer = lambda body: assessment(body, working=SECRET)
    succeed("batch", "read", batch_output(source, llm.answer), *JUDGE)
    succeed("grade", source, "--model", "judge:other")
    assert (on_disk("It asks."), on_disk(SECRET)) == (True, False)


def test_an_earlier_release_s_answer_is_used_and_loses_its_working(llm):
    judge = tutorlens.load("judge:mock")
    body = judge.predictor.request(*tutorlens.read([{"history": HISTORY, "reply": "Why?"}]))
    text = assessment(body, working=SECRET * 50)["choices"][0]["message"]["content"]
    with diskcache.Cache(cache.folder("answers"), eviction_policy="none") as store:
        store[cache.fingerprint(llm.url, request_id(body))] = text.encode()
    assert on_disk(SECRET)
    assert (judge.grade_one(HISTORY, "Why?").rationale, llm.requests, on_disk(SECRET)) == ("It asks.", [], False)


def test_clearing_removes_the_text_and_nothing_else(llm, source):
    llm.answer = lambda body: assessment(body, rationale=SECRET)
    succeed("grade", source, *JUDGE)
    with cache.store("histories") as store:
        store["large, and so in a file of its own"] = SECRET.encode() * 2000
    (own := cache.folder("runs") / "notes.txt").write_text("The user's own.")
    assert str(cache.root()) in succeed("cache").stdout
    assert "Did you mean 'answers'" in refuse("cache", "answer", "--clear")
    succeed("cache", "answers", "--clear")
    assert on_disk(SECRET)
    succeed("cache", "--clear")
    assert (on_disk(SECRET), own.exists()) == (False, True)


@pytest.mark.parametrize("spoil", [lambda old: b"?" * len(old), lambda old: old[: len(old) // 2]])
def test_a_damaged_store_names_its_fix(llm, source, tmp_path, spoil):
    succeed("grade", source, *JUDGE)
    database = cache.root() / "answers" / "cache.db"
    database.write_bytes(spoil(database.read_bytes()))
    for command in (("grade", source, *JUDGE), ("probe", "mock", "-o", tmp_path / "out.jsonl")):
        assert refuse(*command).endswith("tutorlens cache answers --clear\n")
    succeed("cache", "answers", "--clear")
    succeed("grade", source, *JUDGE)


def test_a_damaged_value_is_asked_for_again(llm, source):
    expected = graded(source, *JUDGE)
    with closing(sqlite3.connect(cache.root() / "answers" / "cache.db")) as database, database:
        database.execute("UPDATE Cache SET value = CAST(replace(value, '90', '10') AS BLOB) WHERE rowid = 1")
        database.execute("UPDATE Cache SET value = x'ff', tag = NULL WHERE rowid = 2")
    assert (graded(source, *JUDGE), len(llm.requests)) == (expected, 14)


def test_no_room_for_answers(llm, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows(100))
    status, message = limited(resource.RLIMIT_FSIZE, 400_000, "grade", source, *JUDGE)
    assert (status, "set TUTORLENS_CACHE" in message.splitlines()[-1], "Traceback" in message) == (2, True, False)
    assert 0 < len(llm.requests) < 300


def test_no_room_for_a_checkpoint(llm, source, encoder):
    status, message = limited(resource.RLIMIT_FSIZE, 50_000, *fine_tuning(source, encoder))
    assert (status, "set TUTORLENS_CACHE" in message.splitlines()[-1], "Traceback" in message) == (2, True, False)


def test_a_damaged_checkpoint_names_its_fix(llm, source, encoder, monkeypatch):
    def interrupt(*_):
        raise tutorlens.TutorlensError("stopped")

    monkeypatch.setattr(ensemble.Ensemble, "held_out", interrupt)
    refuse(*(command := fine_tuning(source, encoder)))
    (checkpoint,) = cache.files("runs")
    for size in (50_000, 100, 0):
        os.truncate(checkpoint, size)
        assert refuse(*command).endswith("tutorlens cache runs --clear\n")
    succeed("cache", "runs", "--clear")
    assert "stopped" in refuse(*command)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_encoder_names_its_fix(source, encoder, tmp_path, name):
    os.truncate(shutil.copytree(encoder("bert"), folder := tmp_path / "encoder") / name, 50)
    write_jsonl(source, toy_rows())
    settings = ("--set", f"encoder={folder}", "--set", "layers=[1, 2]", "--set", "style_data=0")
    assert "Download the encoder again" in refuse(
        "train", source, "--recipe", "accurate", *settings, "-o", tmp_path / "m"
    )
