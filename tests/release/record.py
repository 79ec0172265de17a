"""Write a release's folder with that release's code. Run it once for a release, and never again:

    PYTHONPATH=CHECKOUT/src:CHECKOUT/tests python tests/release/record.py CHECKOUT FOLDER

FOLDER holds the `recipes`. The rows are invented and model-labelled. The labels on the page and in the sheet are
copied from them, although those files take whoever fills them in for a person.
"""

import csv
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import mock_openai

import tutorlens

FIRST_RELEASE = Path(__file__).resolve().with_name("4d0fb77")
ROWS = "../4d0fb77/rows.jsonl.gz"
COMMAND = [sys.executable, "-m", "tutorlens"]
TRAINING_ROWS = 170
JUDGED_ROWS = 40
ENCODER_COMMIT = "0" * 40
# A cached answer belongs to an address. This reserved name is only that key: the cache is filled from a batch file.
CACHED_ADDRESS = "http://judge.invalid/v1"
ASKED = ("mistake_identification", "mistake_location", "providing_guidance", "actionability", "revealing_of_the_answer")


def run(arguments, **variables):
    command = [*COMMAND, *arguments.split()]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, env=os.environ | variables).stdout


def save(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(gzip.compress(content, mtime=0))


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def write_inputs():
    """Adds a scale to learn, and on some rows the student's state, which is part of a judge's request."""
    rows = list(map(json.loads, gzip.decompress(Path(ROWS).read_bytes()).splitlines()))
    training = [row | {"brevity": max(1, 3 - len(row["reply"]) // 120)} for row in rows[:TRAINING_ROWS]]
    save("training.jsonl.gz", as_lines(training))
    judged = rows[:: len(rows) // JUDGED_ROWS]
    save("judged.jsonl.gz", as_lines([*judged[:-3], *(row | {"student_state": "wrong"} for row in judged[-3:])]))
    return {row["reply"]: row for row in training}


def record_grades(name, model):
    save(f"grades/{name}.jsonl.gz", run(f"grade {ROWS} --every-turn --model {model} -o -"))
    save(f"authors/{name}.jsonl.gz", run(f"identify {ROWS} --every-turn --model {model} -o -"))


def record_models(scratch):
    """The encoder comes from a made-up Hub cache, so that no model holds a path. Tests find it as a folder."""
    shutil.copytree(FIRST_RELEASE / "tiny/encoder", scratch / "models--tiny--encoder/snapshots" / ENCODER_COMMIT)
    names = sorted({recipe.stem for recipe in Path("recipes").iterdir()} - {"judge"})
    for name in names:
        flags = f"--recipe recipes/{name}.toml -o models/{name}" + (" --measure" if name == "tfidf" else "")
        run(f"train training.jsonl.gz {flags}", HF_HUB_CACHE=str(scratch), HF_HUB_OFFLINE="1")
    shutil.copytree(FIRST_RELEASE / "tiny", "tiny")
    for name in names:
        record_grades(name, f"models/{name}")
    record_grades("fast", "fast")


def record_judge(scratch):
    grade = "grade judged.jsonl.gz --model judge/model"
    with mock_openai.MockServer() as server:
        live = {"OPENAI_BASE_URL": server.url, "NO_PROXY": "127.0.0.1"}
        run("train training.jsonl.gz --recipe recipes/judge.toml -o judge/model", **live)
        run("label training.jsonl.gz --model judge/model --sample 60 -o labels/model.jsonl", **live)
        run("label training.jsonl.gz --model judge/model --sample 60 -o labels/model.csv", **live)
        server.requests.clear()
        grades = run(f"{grade} --concurrency 1 -o -", **live, TUTORLENS_CACHE=str(scratch / "empty"))
    save("judge/grades.jsonl.gz", grades)
    save("judge/requests.jsonl.gz", as_lines(server.requests))

    cached = {"OPENAI_BASE_URL": CACHED_ADDRESS, "TUTORLENS_CACHE": "judge/cache"}
    run(f"batch write judged.jsonl.gz --model judge/model -o {scratch}/requests.jsonl", **cached)
    answers = [
        {"custom_id": row["custom_id"], "response": {"status_code": 200, "body": mock_openai.usual(row["body"])}}
        for row in map(json.loads, (scratch / "requests.jsonl").read_bytes().splitlines())
    ]
    save("judge/batch-output.jsonl.gz", as_lines(answers))
    run("batch read judge/batch-output.jsonl.gz --model judge/model", **cached)
    assert run(f"{grade} --max-calls 0 -o -", **cached) == grades


def record_sheet(row_of):
    run("label training.jsonl.gz --sample 60 --rater sheet-script -o labels/sheet.csv")
    with open("labels/sheet.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with open("labels/sheet.csv", "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {task: row_of[row["reply"].lstrip("'")][task] for task in ASKED} for row in rows)


def record_page(row_of):
    """The last replies stay unlabelled, as when a rater breaks off."""
    command = [*COMMAND, *"label training.jsonl.gz --sample 60 --rater page-script -o labels/page.jsonl".split()]  # noqa: SIM905
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as page:
        try:
            address = next(found[0] for line in page.stderr if (found := re.search(r"http://[\d.:]+", line)))
            for item in json.load(opener.open(f"{address}/items"))[:-5]:
                answer = {"reply_id": item["reply_id"], "labels": {task: row_of[item["reply"]][task] for task in ASKED}}
                opener.open(f"{address}/labels", json.dumps(answer).encode()).close()
        finally:
            page.terminate()


def record_results():
    for suffix in ("jsonl", "csv", "parquet", "zip"):
        run(f"grade training.jsonl.gz --model models/chats -o results/grades.{suffix}")
        run(f"identify training.jsonl.gz --model models/tfidf -o results/authors.{suffix}")
    run("crossval training.jsonl.gz --recipe recipes/tfidf.toml -o results/folds.parquet")


def main(checkout, folder):
    assert Path(tutorlens.__file__).is_relative_to(Path(checkout).resolve()), tutorlens.__file__
    os.chdir(folder)
    for name in ("labels", "results", "judge"):
        Path(name).mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"TUTORLENS_CACHE": f"{scratch}/cache", "OPENAI_API_KEY": mock_openai.KEY}
        os.environ |= {"ORT_DISABLE_TELEMETRY": "1"}
        row_of = write_inputs()
        record_judge(Path(scratch))
        record_sheet(row_of)
        record_page(row_of)
        record_models(Path(scratch))
        record_results()


if __name__ == "__main__":
    main(*sys.argv[1:])
