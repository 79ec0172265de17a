"""The HTTP server on loopback, against the library and /healthz: python benchmarks/service.py"""

import http.client
import json
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import msgspec
from workload import rows, seconds, serving

import tutorlens

CLIENTS, SOAK_SECONDS = 64, 60


def call(connection, path, body=None):
    connection.request("POST" if body else "GET", path, body)
    response = connection.getresponse()
    return response.status, response.read()


def memory(process):
    return int(subprocess.run(["ps", "-o", "rss=", "-p", str(process.pid)], capture_output=True).stdout) // 1024


def soak(connect, server, batches, model):
    bodies = [json.dumps(batch).encode() for batch in batches]
    expected = [msgspec.json.encode(model.grade(tutorlens.read(batch))) for batch in batches]
    end = time.monotonic() + SOAK_SECONDS

    def client(number):
        connection, outcomes = connect(), Counter()
        while time.monotonic() < end:
            number = (number + CLIENTS + 1) % len(bodies)
            status, answer = call(connection, "/v1/grade", bodies[number])
            outcomes["right" if answer == expected[number] else f"wrong ({status})"] += 1
        return outcomes

    with ThreadPoolExecutor(CLIENTS) as pool:
        outcomes, sizes = pool.map(client, range(CLIENTS)), []
        for _ in range(4):
            time.sleep(SOAK_SECONDS / 4)
            sizes.append(memory(server))
        print(f"{CLIENTS} clients for {SOAK_SECONDS} s: {dict(sum(outcomes, Counter()))}; MB each quarter: {sizes}")


def main(server, port):
    def connect():
        return http.client.HTTPConnection("127.0.0.1", port, timeout=60)

    model, table, connection = tutorlens.load(), list(rows(6400)), connect()
    batches = [table[start : start + 64] for start in range(0, len(table), 64)]
    bodies = [json.dumps(batch).encode() for batch in batches]
    served = len(table) / seconds(lambda: [call(connection, "/v1/grade", body) for body in bodies])
    library = len(table) / seconds(lambda: model.grade(tutorlens.read(table)))
    print(f"batches of 64: {served:,.0f} replies/s against the library's {library:,.0f}, {served / library:.2f}x")
    singles = [json.dumps([row]).encode() for row in table[:1000]]
    pairs = [
        (seconds(lambda b=b: call(connection, "/v1/grade", b)), seconds(lambda: call(connection, "/healthz")))
        for b in singles
    ]
    one, health = map(median, zip(*pairs, strict=True))
    print(f"one reply: {1000 * one:.2f} ms against {1000 * health:.2f} ms for /healthz, {one / health:.1f}x")
    soak(connect, server, [batch[: 1 + number % 16] for number, batch in enumerate(batches)], model)


if __name__ == "__main__":
    with serving() as started:
        main(*started)
