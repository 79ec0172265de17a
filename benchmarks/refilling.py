"""Refilling masks, against an earlier release's source: python benchmarks/refilling.py RELEASE/src"""

import os
import subprocess
import sys
import tempfile

HISTORIES = 64
SCRIPT = f"""
import time
import tutorlens
from tutorlens.fitting.contextual import contextual_copies
from tutorlens.training import recipes

recipe = recipes.load("thapar")
records = list(tutorlens.read("mrbench"))[::30][:{HISTORIES} + 2]
contextual_copies(records[-2:], recipe)
start = time.perf_counter()
copies = contextual_copies(records[:-2], recipe)
print(time.perf_counter() - start)
print(*(own.dialogue.hash for own in copies))
"""


def run(source):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"TUTORLENS_CACHE": cache, "PYTHONPATH": source}
        printed = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, check=True, stdout=subprocess.PIPE)
    seconds, *hashes = printed.stdout.split()
    return float(seconds), hashes


if __name__ == "__main__":
    (before, theirs), (after, ours) = run(sys.argv[1]), run("")
    same = sum(map(bytes.__eq__, theirs, ours))
    print(f"{HISTORIES / after:.1f} histories/s, {before / after:.2f}x; {same} of {HISTORIES} copies are the same")
