"""The server under load. benchmarks/load.py has the times and the memory."""

import asyncio
import gzip
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from fastapi.testclient import TestClient
from support import HISTORY, spawn

from tutorlens.web import guard
from tutorlens.web.app import create_app

ROW = {"history": HISTORY, "reply": "Not quite."}


async def post(app, body, path="/v1/grade", is_whole=True, gone=None):
    """The status. The client sends nothing more, and leaves once `gone` is set."""
    unsent = [{"type": "http.request", "body": body, "more_body": not is_whole}]
    sent = []

    async def receive():
        if unsent:
            return unsent.pop()
        await (gone or asyncio.Event()).wait()
        return {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    await app({"type": "http", "method": "POST", "path": path, "headers": [], "query_string": b""}, receive, send)
    return sent[0]["status"]


def rows(count):
    return json.dumps([ROW] * count).encode()


@pytest.fixture
def batches(fast, monkeypatch):
    """The sizes of the batches graded so far, and an event for the first."""
    sizes = []
    started = threading.Event()
    grade = fast.grade

    def watched(records):
        sizes.append(len(records))
        started.set()
        return grade(records)

    monkeypatch.setattr(fast, "grade", watched)
    return sizes, started


def test_stalled_clients_keep_nobody_out_and_time_out(fast, monkeypatch):
    monkeypatch.setattr(guard, "_IDLE_SECONDS", 0.3)
    app = create_app(fast)

    async def run():
        return await asyncio.gather(*(post(app, b"[", is_whole=False) for _ in range(128)), post(app, rows(1)))

    assert asyncio.run(run()) == [408] * 128 + [200]


def test_large_bodies_past_the_room_are_refused_and_small_ones_are_not(fast, monkeypatch):
    monkeypatch.setattr(guard, "_IDLE_SECONDS", 0.3)
    app = create_app(fast)

    async def run():
        return await asyncio.gather(
            *(post(app, b" " * 15_000_000, is_whole=False) for _ in range(6)), post(app, rows(1))
        )

    assert asyncio.run(run()) == [408] * 4 + [429, 429, 200]


def test_a_small_request_passes_a_large_one_which_stops_when_its_client_goes(fast, batches):
    sizes, started = batches
    app = create_app(fast)

    async def run():
        gone = asyncio.Event()
        large = asyncio.create_task(post(app, rows(60_000), gone=gone))
        await asyncio.to_thread(started.wait)
        small = await post(app, rows(64))
        gone.set()
        return small, await large

    assert asyncio.run(run()) == (200, 499)
    assert 64 in sizes
    assert sum(sizes) < 60_000


def test_an_upload_may_not_unpack_without_end(fast):
    app = create_app(fast)
    bomb = gzip.compress(b"[" + b"{}," * 12_000_000, 1)
    for body, status in ((bomb, 422), (gzip.compress(bomb), 422), (gzip.compress(rows(2)), 200)):
        assert asyncio.run(post(app, body, "/v1/report")) == status


def test_idle_connections_make_room_for_others():
    resource = pytest.importorskip("resource")

    def few_handles():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    with spawn("serve", "--port", 0, preexec_fn=few_handles, text=True) as process, ExitStack() as stack:
        stack.callback(process.kill)
        url = process.stderr.readline().split()[-1]
        assert httpx.get(f"{url}/healthz", trust_env=False, timeout=60).status_code == 200
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(url).port))) for _ in range(270)]
        assert httpx.post(f"{url}/v1/grade", json=[ROW], trust_env=False, timeout=60).status_code == 200
        assert idle[0].recv(1) == b""
        process.terminate()
        assert process.stderr.read() == ""


def test_a_slow_reply_keeps_nobody_from_the_health_check(fast, monkeypatch):
    started, answered = threading.Event(), threading.Event()

    def slowly(_):
        started.set()
        assert answered.wait(30)
        return []

    monkeypatch.setattr(fast, "grade", slowly)
    with TestClient(create_app(fast), base_url="http://localhost") as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(client.post, "/v1/grade", json=[ROW])
        started.wait(30)
        assert client.get("/healthz").status_code == 200
        answered.set()
        assert slow.result().status_code == 200
