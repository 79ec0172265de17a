"""Write a release's folder with that release installed: python tests/release/record.py FOLDER

FOLDER holds the invented `rows.jsonl.gz` and the `recipes`. Run this once for a release, and never again.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import surface
import tiny

TRAINING_ROWS = 170
ENCODER_COMMIT = "0" * 40


def run(arguments):
    return subprocess.run([*surface.COMMAND, *arguments.split()], stdout=subprocess.PIPE, check=True).stdout


def save(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(gzip.compress(content, mtime=0))


def train_models(hub_cache):
    """The encoder comes from a made-up Hub cache, so that no model holds a path. Tests find it as a folder."""
    snapshot = Path(hub_cache, "models--tiny--encoder", "snapshots", ENCODER_COMMIT)
    snapshot.mkdir(parents=True)
    tiny.bert(snapshot)
    os.environ |= {"HF_HUB_CACHE": hub_cache, "HF_HUB_OFFLINE": "1"}
    for recipe in sorted(Path("recipes").glob("*.toml")):
        measure = "--measure" if recipe.stem == "logistic-regression" else ""
        run(f"train training.jsonl.gz --recipe {recipe} -o models/{recipe.stem} {measure}")
    shutil.copytree(snapshot, "tiny/encoder")


def main(folder):
    os.chdir(folder)
    lines = gzip.decompress(Path("rows.jsonl.gz").read_bytes()).splitlines(keepends=True)
    save("training.jsonl.gz", b"".join(lines[:TRAINING_ROWS]))
    for name in ("fast", "accurate"):
        save(f"grades/{name}.jsonl.gz", run(f"grade rows.jsonl.gz --every-turn --model {name} -o -"))
        save(f"authors/{name}.jsonl.gz", run(f"identify rows.jsonl.gz --every-turn --model {name} -o -"))
    with tempfile.TemporaryDirectory() as hub_cache:
        train_models(hub_cache)
    for model in sorted(Path("models").iterdir()):
        save(f"grades/{model.name}.jsonl.gz", run(f"grade rows.jsonl.gz --every-turn --model {model} -o -"))
        save(f"authors/{model.name}.jsonl.gz", run(f"identify rows.jsonl.gz --every-turn --model {model} -o -"))
    run("grade rows.jsonl.gz --model models/stacked -o results/grades.parquet")
    for suffix in ("jsonl", "csv", "zip"):
        run(f"grade training.jsonl.gz --model models/extra-trees -o results/grades.{suffix}")
    run("identify training.jsonl.gz --model models/extra-trees --distinct -o results/authors.csv")
    run("crossval training.jsonl.gz --recipe recipes/logistic-regression.toml -o results/folds.parquet")
    found = {
        "names": surface.python_names(),
        "flags": surface.flags(),
        "routes": surface.routes(),
        "keys": surface.json_keys("."),
    }
    save("surface.json.gz", json.dumps(found, indent=1).encode())


if __name__ == "__main__":
    main(sys.argv[1])
