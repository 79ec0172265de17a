import json
import shutil

import msgspec
import pytest
from msgspec.structs import replace
from support import HISTORY, ROOT, SAMPLES, refuse

import tutorlens
from tutorlens.graders import folder
from tutorlens.graders.model import Model
from tutorlens.reading import reader
from tutorlens.training import card


def edit_manifest(path, **changes):
    (path / "manifest.json").write_text(json.dumps(json.loads((path / "manifest.json").read_bytes()) | changes))


DAMAGE = {
    "the file's checksum is wrong": lambda path: (path / "grades.safetensors").write_bytes(b"x"),
    "the file is missing": lambda path: (path / "grades.safetensors").unlink(),
    "is damaged": lambda path: (path / "manifest.json").write_text("{"),
    "its checksum is wrong": lambda path: edit_manifest(path, tasks={"actionability": ["No", "Yes"]}),
    "Upgrade tutorlens": lambda path: edit_manifest(path, format=99, tasks=None),
    "no such model folder": shutil.rmtree,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_folder_is_refused(tmp_path, cause):
    DAMAGE[cause](shutil.copytree(folder.locate("fast"), tmp_path / "model"))
    assert cause in refuse("grade", SAMPLES / "clean.jsonl", "--model", tmp_path / "model")


def test_bundled_weights_stay_small_and_plain():
    files = [file for file in (ROOT / "src/tutorlens/bundled").rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in files) < 25_000_000
    assert {file.suffix for file in files} == {".json", ".md", ".safetensors"}


def saved_again(model, target):
    folder.save(model, target, card.render)
    return tutorlens.load(target)


def test_a_model_keeps_its_own_formula_and_its_id_covers_it(fast, tmp_path):
    rubric = replace(fast.manifest.rubric, penalties={})
    lenient = saved_again(Model(replace(fast.manifest, rubric=rubric), fast.predictor), tmp_path / "lenient")
    same = saved_again(fast, tmp_path / "same")
    scores = [model.grade_one(HISTORY, "The answer is 56.").score for model in (fast, same, lenient)]
    assert scores[0] == scores[1] < scores[2]
    assert same.grader != lenient.grader


def test_an_edited_rubric_is_refused(fast, tmp_path):
    saved_again(fast, tmp_path)
    edit_manifest(tmp_path, rubric=msgspec.to_builtins(replace(fast.manifest.rubric, terms_of_a_problem=9)))
    assert "its checksum is wrong" in refuse("grade", SAMPLES / "clean.jsonl", "--model", tmp_path)


def test_the_id_covers_the_reading(fast, monkeypatch):
    monkeypatch.setattr(reader, "signature", lambda: "another")
    assert tutorlens.load("fast").grader != fast.grader
