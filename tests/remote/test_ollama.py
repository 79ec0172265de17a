"""The protocol, against a real server. The model is far too small to be a good judge."""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest
from support import EXAMPLES, cli, graded, read_jsonl, refuse, succeed, write_jsonl

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    from huggingface_hub import snapshot_download

    program = shutil.which("ollama")
    assert program, "install Ollama, and put it on the PATH"
    home = tmp_path_factory.mktemp("ollama")
    files = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "model.safetensors"])
    shutil.copytree(files, home / "weights")
    (home / "Modelfile").write_text("FROM ./weights\nPARAMETER num_thread 1\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    settings = {"HOME": str(home), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1", "PATH": os.environ["PATH"]}
    options = {"env": settings, "cwd": home, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "serve"], **options) as server:
        try:
            while subprocess.run([program, "list"], **options).returncode:
                assert server.poll() is None
                time.sleep(0.2)
            subprocess.run([program, "create", "smol"], check=True, **options)
            yield f"http://{address}/v1"
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def environment(ollama, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", ollama)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("TUTORLENS_JUDGE_OPTIONS", '{"temperature": 0.7, "seed": 1, "max_tokens": 400}')
    monkeypatch.setenv("TUTORLENS_TUTOR_OPTIONS", '{"temperature": 0, "max_tokens": 300, "stop": ["."]}')


def test_a_judge_answers_in_the_schema(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", read_jsonl(EXAMPLES / "replies.jsonl")[:4])
    done = cli("grade", source, "--model", "judge:smol", "--rubric", EXAMPLES / "rubric.toml", "-o", "-")
    results = list(map(json.loads, done.stdout.splitlines()))
    scored = [row for row in results if row["error"] is None]
    assert scored
    assert all(0 <= row["score"] <= 1 and "clarity" in row["predictions"] for row in scored)
    assert all("cut off" in row["error"] or "no usable rating" in row["error"] for row in results if row["error"])


def test_a_wrong_name_stops_the_run():
    assert "Check the model's name" in refuse("grade", EXAMPLES / "replies.jsonl", "--model", "judge:absent")


def test_a_probe_gives_replies_to_grade(tmp_path):
    turns = write_jsonl(tmp_path / "turns.jsonl", [{"history": "Student: Is 7 x 8 54?", "reference": "56"}])
    succeed("probe", "smol", "--turns", turns, "-o", out := tmp_path / "out.jsonl")
    (result,) = graded(out)
    assert (result["tutor"], bool(result["reply"].strip())) == ("smol", True)


def test_a_lesson_past_the_context_is_never_taken_as_read(tmp_path, monkeypatch):
    monkeypatch.setenv("TUTORLENS_JUDGE_OPTIONS", '{"max_tokens": 1}')
    working = " ".join(f"Then {number} x 7 = {7 * number}." for number in range(1200))
    source = write_jsonl(tmp_path / "in.jsonl", [{"history": f"Student: {working}", "reply": "Well done."}])
    assert "raise its context length" in refuse("audit", source, "--model", "judge:smol")


def test_whole_lessons_with_a_live_tutor(tmp_path):
    done = cli("simulate", "smol", "--lessons", 2, "-o", out := tmp_path / "out.jsonl")
    rows = read_jsonl(out)
    assert (len(rows), done.stdout.startswith("2 lessons")) == (2, True)
    assert any(len(row["messages"]) >= 2 for row in rows)
    assert done.exit_code == (2 if any(row["error"] for row in rows) else 0)
