"""Replies for the speed benchmarks: MRBench's texts, changed so that no two replies or dialogues are the same."""

import compileall
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager
from itertools import count, cycle, groupby, islice
from pathlib import Path
from typing import NamedTuple

import tutorlens

COMMAND = (sys.executable, "-m", "tutorlens")
ROOT = Path(__file__).parent.parent
RELEASE = "79d0369"
MATHDIAL = Path(os.environ.get("TUTORLENS_DATA", ""), "mathdial_subset.jsonl")


def rows(size, own_history=False):
    """A serial number makes each reply and history new. About eight replies share a history, as in MRBench."""
    dialogues = [list(group) for _, group in groupby(tutorlens.read("mrbench"), lambda record: record.group)]

    def generate():
        serials = count()
        for number, records in enumerate(cycle(dialogues)):
            for record, serial in zip(records, serials, strict=False):
                history = record.dialogue.text.replace(":", f": ({serial if own_history else number})", 1)
                yield {
                    "dialogue_id": str(number),
                    "history": history,
                    "tutor": record.tutor,
                    "reply": f"{record.reply} ({serial})",
                }

    return islice(generate(), size)


def write(path, size, own_history=False):
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows(size, own_history))
    return path


def write_lessons(path, copies):
    """MathDial's lessons as chats with references. A serial number makes each turn new."""
    lessons = {record.dialogue_id: record for record in tutorlens.read(MATHDIAL)}.values()
    with open(path, "w", encoding="utf-8") as file:
        for serial, record in enumerate(list(lessons) * copies):
            turns = [*record.dialogue.turns, ("tutor", record.reply, None)]
            messages = [{"role": role, "content": f"({serial}) {text}"} for role, text, _ in turns]
            file.write(json.dumps({"messages": messages, "reference": record.reference}) + "\n")
    return path


def write_long_lessons(path, copies):
    """SimulatorArena's lessons, in long Markdown and LaTeX."""
    lessons = list(map(json.loads, MATHDIAL.with_name("simulator_arena_subset.jsonl").read_text("utf-8").splitlines()))
    with open(path, "w", encoding="utf-8") as file:
        for serial, lesson in enumerate(lessons * copies):
            messages = [own | {"content": f"({serial}) {own['content']}"} for own in lesson["messages"]]
            file.write(json.dumps({"messages": messages}) + "\n")
    return path


def write_one_lesson(path, turns):
    messages = []
    for number in range(turns // 2):
        messages.append({"role": "user", "content": f"I think {number} x 7 = {number * 7 + number % 2}."})
        messages.append({"role": "assistant", "content": f"Count in sevens to check. Now what is {number + 1} x 7?"})
    path.write_text(json.dumps({"messages": messages}) + "\n", encoding="utf-8")
    return path


def release_command(folder):
    """The command of the last release, unpacked from git's history."""
    archive = subprocess.run(["git", "archive", f"{RELEASE}:src"], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "release", filter="data")
    compileall.compile_dir(folder / "release", quiet=1)
    return (shutil.which("env"), f"PYTHONPATH={folder / 'release'}", *COMMAND)


@contextmanager
def serving():
    """A server's process and port."""
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            yield server, int(re.search(rb":(\d+)$", server.stderr.readline().strip())[1])
        finally:
            server.terminate()


class Cost(NamedTuple):
    seconds: float
    # Of the largest process.
    megabytes: float
    # Of all processes and threads.
    cpu_seconds: float


def run(*command):
    # A small process starts the command, since a child's peak memory counts its parent's at the fork.
    probe = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss, usage.ru_utime + usage.ru_stime, file=sys.stderr)
sys.exit(status > 0)"""
    done = subprocess.run(
        [sys.executable, "-S", "-c", probe, *map(os.fspath, command)], capture_output=True, check=True
    )
    elapsed, peak, cpu = map(float, done.stderr.split()[-3:])
    return Cost(elapsed, peak / (2**20 if sys.platform == "darwin" else 2**10), cpu)


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start
