import csv
import json
import os
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pyarrow.parquet
import pytest
from support import HISTORY, SAMPLES, graded, refuse, succeed, write_jsonl

import tutorlens
from tutorlens.core import atomic
from tutorlens.core.tasks import THREE_WAY
from tutorlens.formats import saved

ROWS = [
    {"history": HISTORY, "reply": "=1+1", "tutor": "@bot"},
    {"history": HISTORY, "reply": "'-7 x 8 = 54'\nAgain?", "late": "+column"},
]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_results_read_back_whole(tmp_path, fast, suffix):
    succeed("grade", write_jsonl(tmp_path / "in.jsonl", ROWS), "-o", out := tmp_path / f"out{suffix}")
    found = [result for _, result in saved.read([out])]
    for ours, theirs in zip(fast.grade(tutorlens.read(ROWS)), found, strict=True):
        assert (ours.key, ours.score, ours.predictions, ours.evidence) == (
            theirs.key,
            theirs.score,
            theirs.predictions,
            theirs.evidence,
        )
    assert found[1].meta["late"] == "+column"


def test_csv_cells_never_start_a_formula(tmp_path):
    succeed("grade", write_jsonl(tmp_path / "in.jsonl", ROWS), "-o", tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["reply"], first["tutor"], second["meta.late"]) == ("'=1+1", "'@bot", "'+column")


def test_parquet_has_a_column_for_each_probability(tmp_path):
    rows = [row | {"mixed": value} for row, value in zip(ROWS, (1, "one"), strict=True)]
    succeed("grade", source := write_jsonl(tmp_path / "in.jsonl", rows), "-o", tmp_path / "out.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert table["actionability.No"] == [
        row["predictions"]["actionability"]["probabilities"]["No"] for row in graded(source)
    ]
    assert table["meta.mixed"] == ["1", "one"]


@pytest.mark.parametrize("command", ["grade", "identify"])
def test_a_submission_keeps_the_input_and_labels_every_reply(tmp_path, fast, command):
    succeed(command, SAMPLES / "bea.json", "-o", tmp_path / "bea.zip")
    entries = json.loads(zipfile.ZipFile(tmp_path / "bea.zip").read("predictions.json"))
    annotations = [reply.pop("annotation") for entry in entries for reply in entry["tutor_responses"].values()]
    assert entries == json.loads((SAMPLES / "bea.json").read_bytes())
    core = ("Mistake_Identification", "Mistake_Location", "Providing_Guidance", "Actionability")
    keys, labels = (core, THREE_WAY) if command == "grade" else (("Tutor_Identification",), fast.tutors)
    assert all(tuple(found) == keys and set(found.values()) <= set(labels) for found in annotations)


def test_a_submission_refuses_to_drop_a_reply(tmp_path):
    assert "twice" in refuse("grade", write_jsonl(tmp_path / "in.jsonl", [ROWS[0]] * 2), "-o", tmp_path / "bea.zip")


def test_results_of_a_newer_format_are_refused(tmp_path):
    path = write_jsonl(tmp_path / "new.jsonl", [row | {"format": 2} for row in graded(SAMPLES / "clean.jsonl")])
    with pytest.raises(tutorlens.TutorlensError, match="Upgrade"):
        list(saved.read([path]))


@pytest.mark.parametrize(("system", "mode"), [("win32", 0o777), ("linux", 0o700)])
def test_a_draft_inherits_its_folders_permissions_on_windows(tmp_path, monkeypatch, system, mode):
    """There, 0o700 is the one mode that cuts a folder off from its parent's permissions."""
    atomic.write_bytes(tmp_path / "out", b"The lock's library is loaded for the real system.")
    modes = {}
    mkdir = os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: mkdir(path, modes.setdefault(str(path), mode)))
    monkeypatch.setattr(atomic, "sys", SimpleNamespace(platform=system))
    with atomic.replacing(tmp_path / "out") as draft:
        draft.touch()
    assert modes[str(draft.parent)] == mode


DIES_BETWEEN_THE_MOVES = """
import os, pathlib, sys
from tutorlens.core.atomic import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.mkdir()
    os.replace = lambda *paths: (os.rename(*paths), os._exit(9))
"""


def test_a_folder_that_a_killed_run_set_aside_comes_back(tmp_path):
    (model := tmp_path / "model").mkdir()
    (model / "weights").write_text("earlier")
    assert subprocess.run([sys.executable, "-c", DIES_BETWEEN_THE_MOVES, model]).returncode == 9
    assert not model.exists()
    atomic.write_bytes(tmp_path / "other", b"")
    assert ((model / "weights").read_text(), len(list(tmp_path.iterdir()))) == ("earlier", 2)
