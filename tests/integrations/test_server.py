import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient
from support import HISTORY, SAMPLES, graded, read_jsonl, refuse, serving, succeed, toy_rows

from tutorlens.web.app import create_app

ROW = {"history": HISTORY, "reply": "Not quite, my secret friend."}


@pytest.fixture(scope="module")
def url():
    with serving() as (_, address):
        yield address


def begin_request(url, *headers):
    connection = socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=30)
    connection.sendall("\r\n".join(["POST /v1/grade HTTP/1.1", "Host: localhost", *headers, "", ""]).encode())
    return connection


@pytest.mark.parametrize("name", ["clean.jsonl", "chat-tools-and-reasoning.jsonl"])
def test_the_same_results_as_the_command(url, name):
    rows = read_jsonl(SAMPLES / name)
    assert httpx.post(f"{url}/v1/grade", json=rows, timeout=30).json() == graded(SAMPLES / name)
    expected = succeed("identify", SAMPLES / name, "--distinct", "-o", "-").stdout.splitlines()
    assert httpx.post(f"{url}/v1/identify?distinct=true", json=rows, timeout=30).json() == list(
        map(json.loads, expected)
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (json.dumps([ROW, {"history": HISTORY}]), "record 1: there is no 'reply'"),
        ("[5]", "record 0"),
        ("{}", "a list"),
        ("[{", "not valid JSON"),
        (b"\xff", "the body"),
    ],
)
def test_bad_bodies_get_422(url, body, expected):
    response = httpx.post(f"{url}/v1/grade", content=body)
    assert (response.status_code, expected in response.json()["detail"]) == (422, True)


def test_too_large_a_body_is_refused_before_it_ends(url):
    with begin_request(url, "Content-Length: 999999999") as connection:
        assert b" 413 " in connection.recv(100)
    with begin_request(url, "Transfer-Encoding: chunked") as connection:
        connection.sendall((b"f4240\r\n" + b" " * 10**6 + b"\r\n") * 16 + b"1\r\n \r\n")
        assert b" 413 " in connection.recv(100)


def test_metrics_count_replies(url):
    def replies():
        return float(re.search(r"^tutorlens_replies_total (\S+)", httpx.get(f"{url}/metrics").text, re.MULTILINE)[1])

    before = replies()
    assert len(httpx.post(f"{url}/v1/grade", json=toy_rows(), timeout=30).json()) == replies() - before == 90


def test_keys_hosts_and_overload(fast):
    assert "needs an API key" in refuse("serve", "--host", "0.0.0.0")
    locked = TestClient(create_app(fast, "sesame"))
    statuses = [
        locked.post("/v1/grade", json=[], headers={"Authorization": f"Bearer {key}"}).status_code
        for key in ("x", "sesame")
    ]
    assert [*statuses, locked.get("/metrics").status_code, locked.get("/healthz").status_code] == [401, 200, 401, 200]
    assert TestClient(create_app(fast), base_url="http://other.test").get("/").status_code == 403
    busy = TestClient(create_app(fast, most_in_flight=0), base_url="http://localhost")
    assert (busy.post("/v1/grade", json=[]).status_code, busy.get("/healthz").status_code) == (429, 200)


def test_sigterm_finishes_the_request_in_flight_and_logs_no_text():
    body = json.dumps([ROW]).encode()
    with (
        serving() as (process, url),
        begin_request(url, f"Content-Length: {len(body)}", "Expect: 100-continue") as connection,
    ):
        assert b" 100 " in connection.recv(100)
        httpx.post(f"{url}/v1/grade?secret", json=[ROW | {"actionability": "secret"}])
        process.send_signal(signal.SIGTERM)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        connection.sendall(body)
        assert b" 200 " in connection.recv(100)
        assert b"secret" not in b"".join(process.communicate(timeout=30))
        assert process.returncode == 0


@pytest.mark.heavy
def test_schemathesis_finds_no_failure(url, tmp_path):
    # A body can fit the schema and still be no dialogue, so 422 is a right answer to well-formed data.
    (tmp_path / "schemathesis.toml").write_text(
        '[checks.positive_data_acceptance]\nexpected-statuses = ["2xx", "422"]\n'
    )
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{url}/openapi.json",
        "--max-examples=40",
        "--seed=0",
    ]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-4000:]
