"""Replies for the speed benchmarks: MRBench's texts, changed so that no two replies or dialogues are the same."""

import json
import os
import subprocess
import sys
import time
from itertools import count, cycle, groupby, islice

import tutorlens

COMMAND = (sys.executable, "-m", "tutorlens")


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


def run(*command):
    """Seconds, and the peak memory in MB of the largest process."""
    # A small process starts the command, since a child's peak memory counts its parent's at the fork.
    probe = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status > 0)"""
    done = subprocess.run(
        [sys.executable, "-S", "-c", probe, *map(os.fspath, command)], capture_output=True, check=True
    )
    seconds, peak = done.stderr.split()[-2:]
    return float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start
