import json
import zipfile

import pytest
from msgspec.structs import replace
from support import succeed, toy_rows, write_jsonl

from tutorlens.core.tasks import CORE
from tutorlens.training import fit
from tutorlens.training.reproduce import paper as papers


@pytest.fixture
def reproduce(tmp_path, encoder, monkeypatch):
    """Runs a paper's smoke preset on toy data, with tiny encoders and one that can't be had."""
    real_load = papers.load

    def load(name, preset):
        paper, chosen = real_load(name, preset)
        encoders = dict.fromkeys(chosen.encoders, encoder("bert")) | {"deberta": "./missing"}
        return paper, replace(chosen, encoders=encoders, settings=chosen.settings | {"epochs": 1, "precision": "fp32"})

    monkeypatch.setattr(papers, "load", load)
    labelled = [row | dict.fromkeys(CORE, row["actionability"]) for row in toy_rows()]
    source = write_jsonl(
        tmp_path / "in.jsonl", [row for i, row in enumerate(labelled) if i < 60 or row["actionability"] == "Yes"]
    )

    def run(name, *flags):
        succeed("reproduce", name, "-o", tmp_path / "out", "--preset", "smoke", "--data", source, *flags)
        return json.loads((tmp_path / "out" / "results.json").read_bytes())

    return run


def test_sysupporter_rows_can_be_rescored_and_resume(reproduce, tmp_path, monkeypatch):
    test = write_jsonl(tmp_path / "test.jsonl", toy_rows(4, seed=1))
    found = reproduce("sysupporter", "--test", test)
    truth = {row["reply"]: row["tutor"] for row in toy_rows() + toy_rows(4, seed=1)}
    for row in found["rows"]:
        results = [json.loads(line) for line in (tmp_path / "out" / row["predictions"]).read_bytes().splitlines()]
        hits = [result["predictions"][row["task"]]["label"] == truth[result["reply"]] for result in results]
        assert row["accuracy"] == pytest.approx(sum(hits) / len(hits))
    assert "in place of microsoft/deberta-v3-small" in (tmp_path / "out" / "results.md").read_text("utf-8")
    assert zipfile.ZipFile(tmp_path / "out" / found["submissions"][0]).namelist() == ["predictions.json"]
    monkeypatch.delattr(fit, "fitted")
    assert reproduce("sysupporter", "--test", test)["rows"] == found["rows"]


def test_thapar_has_its_figures_tracks_and_rows_not_run(reproduce, tmp_path, encoder):
    test = write_jsonl(
        tmp_path / "test.jsonl", [{"history": row["history"], "reply": row["reply"]} for row in toy_rows(2, 1)]
    )
    found = reproduce("thapar", "--test", test, test, "--set", f"contextual.models={encoder('roberta')}")
    rows = {row["name"]: row for row in found["rows"]}
    assert [rows["DeBERTa"][key] for key in ("status", "macro_f1", "accuracy", "predictions")] == [
        "not run",
        None,
        None,
        None,
    ]
    assert (rows["track 2"]["status"], rows["oversampling"]["status"]) == ("no labels", "done")
    assert len(found["submissions"]) == len(found["contrasts"]) == 4
    assert [path.name for path in sorted((tmp_path / "out").glob("*.png"))] == [f"figure-{n}.png" for n in (2, 3, 4, 5)]


def test_the_paper_preset_estimates_its_time_on_a_cpu(reproduce, tmp_path):
    flags = ("--only", "plain", "--set", "device=cpu", "--set", "max_length=48", "--data", tmp_path / "in.jsonl")
    assert "estimated time" in succeed("reproduce", "sysupporter", "-o", tmp_path / "out", *flags).stderr


def test_a_report_says_what_it_lacks_and_what_a_setting_spoils(reproduce, tmp_path):
    reproduce("sysupporter", "--only", "weights, k=5$")
    report = (tmp_path / "out" / "results.md").read_text("utf-8")
    assert "mean nothing" in report
    assert "| not run |" in report
    flags = ("--preset", "smoke", "--data", tmp_path / "in.jsonl", "--only", "logistic", "--set", "class_weights=false")
    warnings = succeed("reproduce", "sysupporter", "-o", tmp_path / "out", *flags).stderr
    assert "are the same experiment" in warnings
    assert "noise + weights, k=5: its earlier result" in warnings
