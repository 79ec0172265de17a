import json
import shutil

import pytest
from support import ROOT, SAMPLES, refuse

from tutorlens.models import folder


def edit_manifest(path, **changes):
    (path / "manifest.json").write_text(json.dumps(json.loads((path / "manifest.json").read_bytes()) | changes))


DAMAGE = {
    "the file's checksum is wrong": lambda path: (path / "grades.safetensors").write_bytes(b"x"),
    "the file is missing": lambda path: (path / "grades.safetensors").unlink(),
    "is damaged": lambda path: (path / "manifest.json").write_text("{"),
    "its checksum is wrong": lambda path: edit_manifest(path, tasks={"actionability": ["No", "Yes"]}),
    "Upgrade tutorlens": lambda path: edit_manifest(path, format=2, tasks=None),
    "no such model folder": shutil.rmtree,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_folder_is_refused(tmp_path, cause):
    DAMAGE[cause](shutil.copytree(folder.locate("fast"), tmp_path / "model"))
    assert cause in refuse("grade", SAMPLES / "clean.jsonl", "--model", tmp_path / "model")


def test_bundled_weights_stay_small_and_plain():
    files = [file for file in (ROOT / "src/tutorlens/bundled").rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in files) < 15_000_000
    assert {file.suffix for file in files} == {".json", ".md", ".safetensors"}
