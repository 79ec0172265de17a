"""The server and a report under load. python benchmarks/load.py [server] [report] [lessons]"""

import gzip
import json
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

COMMAND = [sys.executable, "-m", "tutorlens"]


def rows(count):
    return [
        {"history": f"Student: {at // 8} + 1 = 0", "reply": f"Let’s check it, take{at}.", "tutor": f"t{at % 8}"}
        for at in range(count)
    ]


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1024


def post(url, body):
    """The status, and the seconds that it took."""
    start = time.perf_counter()
    try:
        status = httpx.post(url, content=body, timeout=600).status_code
    except httpx.TransportError:  # refused before the whole body was sent
        status = "cut off"
    return status, round(time.perf_counter() - start, 2)


def server():
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline().decode())[0]
            _load(address, process)
        finally:
            process.kill()


def _load(address, process):
    url = f"{address}/v1/grade"
    small = json.dumps(rows(64))
    post(url, small)
    print("64 replies alone:", post(url, small))
    stalled = [socket.create_connection(("127.0.0.1", httpx.URL(url).port)) for _ in range(128)]
    for connection in stalled:
        connection.sendall(b"POST /v1/grade HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n[")
    print("beside 128 stalled clients:", post(url, small), "which get", stalled[0].recv(12).decode())
    with ThreadPoolExecutor(48) as pool:
        large = pool.submit(post, url, json.dumps(rows(100_000)))
        beside = []
        while not large.done():
            beside.append(post(url, small)[1])
            time.sleep(0.5)
        print(f"beside 100,000 replies, which take {large.result()[1]} s: at most {max(beside)} s")
        bomb = gzip.compress(b"[" + b"{}," * 80_000_000)
        print(f"a gzip of {len(bomb) // 1000} KB that unpacks to 240 MB:", post(f"{address}/v1/report", bomb))
        body = json.dumps([row | {"notes": "x" * 900} for row in rows(15_500)]).encode()
        statuses = Counter(status for status, _ in pool.map(post, [url] * 48, [body] * 48))
        print(f"48 bodies of {len(body) / 1e6:.0f} MB: {dict(statuses)}")
    print(f"peak memory: {peak_megabytes(process)} MB")


def _timed_filters(command, lines, steps):
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        (source := Path(folder, "in.jsonl")).write_text("".join(json.dumps(row) + "\n" for row in lines))
        start = time.perf_counter()
        subprocess.run([*COMMAND, command, source, "--report", f"{folder}/page.html"], check=True, capture_output=True)
        written = time.perf_counter()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(Path(folder, "page.html").as_uri(), timeout=120_000)
        print(f"{command}: written in {written - start:.0f} s, open in {time.perf_counter() - written:.0f} s")
        script = """([id, value]) => { const start = performance.now(); byId(id).value = value;
            byId("show").dispatchEvent(new Event("change"));
            document.body.offsetHeight; return performance.now() - start; }"""
        for control, value in steps:
            print(f"  {control} {value!r}: {page.evaluate(script, [control, value]):.0f} ms")


def report():
    steps = [("search", "let's"), ("search", "take99999."), ("search", ""), ("group", "t3"), ("order", "strongest")]
    _timed_filters("grade", rows(100_000), steps)


def lessons():
    examples = list(
        map(json.loads, (Path(__file__).parent.parent / "examples/lessons.jsonl").read_bytes().splitlines())
    )
    many = [examples[at % len(examples)] | {"id": f"lesson-{at}"} for at in range(20_000)]
    steps = [("search", "not in any lesson"), ("search", ""), ("show", "gives-in"), ("group", "prompt-a"), ("show", "")]
    _timed_filters("audit", many, [*steps, ("order", "file")])


if __name__ == "__main__":
    for name in sys.argv[1:] or ["server", "report", "lessons"]:
        {"server": server, "report": report, "lessons": lessons}[name]()
