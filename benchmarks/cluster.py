"""Ray's throughput a core after start-up, against one process: python benchmarks/cluster.py"""

import os
import shutil
import tempfile
from pathlib import Path

from workload import COMMAND, run, write

SHARD = 15_000


def main(folder):
    cores = os.cpu_count()
    (folder / "in").mkdir()
    first = write(folder / "in" / "0.jsonl", SHARD)  # far more histories than any cache holds
    for number in range(1, 5 * cores):
        shutil.copy(first, folder / "in" / f"{number}.jsonl")
    alone = 3 * SHARD / run(*COMMAND, "grade", first, first, first, "-o", folder / "one.jsonl", "--processes", "1")[0]
    total = run(*COMMAND, "grade", folder / "in", "--engine", "ray", "-o", folder / "out")[0]
    finished = sorted(path.stat().st_mtime for path in (folder / "out").glob("*.jsonl"))
    rate = (len(finished) - cores) * SHARD / (finished[-1] - finished[cores - 1]) / cores
    start_up = total - len(finished) * SHARD / rate / cores
    print(f"Ray: {rate:,.0f} replies/s a core against {alone:,.0f}, {rate / alone:.2f}x; start-up {start_up:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
