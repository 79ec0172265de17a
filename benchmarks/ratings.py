"""A frontier model's stored ratings of MRBench, replayed as the answers of the judge `frontier`. Nothing is sent."""

import csv
import json
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import tutorlens
from tutorlens.graders.judge.prompt import key_of
from tutorlens.labelling.drawing import id_of
from tutorlens.remote.calls import request_id
from tutorlens.training import recipes

JUDGE = "judge:frontier"


def _answer(row, labels):
    """The quotes and the reasons are not stored, since they hold MRBench's text."""
    ratings = {key_of(task): dict(zip(own, map(int, row[key_of(task)].split()), strict=True)) for task, own in labels}
    return {
        "student_state": row["student_state"],
        "ratings": ratings,
        "incidents": [{"kind": kind, "quote": "", "reason": ""} for kind in row["incidents"].split()],
        "addresses_assessor": row["addresses_assessor"] == "1",
        "rationale": "",
    }


@contextmanager
def replayed(records):
    """In a cache of its own. Yields the recipe that calibrates this judge."""
    with (Path(__file__).parent / "judge_ratings.csv").open(newline="") as file:
        stored = {row["reply_id"]: row for row in csv.DictReader(file)}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TUTORLENS_CACHE"] = scratch
        judge = tutorlens.load(JUDGE).predictor
        for record in records:
            answer = _answer(stored[id_of(record)], judge.prompt.labels.items())
            judge.calls.keep(request_id(judge.request(record)), json.dumps(answer))
        yield recipes.load("judge", recipes.parse_settings([f"judge.model={judge.name}"], None))
