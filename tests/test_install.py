"""Install into clean environments outside the checkout, and grade there."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import httpx
import pyarrow
import pyarrow.parquet
import pytest
from support import EXAMPLES, ROOT, SAMPLES, graded

pytestmark = pytest.mark.heavy


def run(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def scores_in(output):
    return [json.loads(line)["score"] for line in output.splitlines()]


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_copy_grades_without_torch(tmp_path, kind):
    if kind == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    package = next(tmp_path.glob("*.whl")) if kind == "wheel" else f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", tmp_path / "env")
    programs, sample = tmp_path / "env" / "bin", shutil.copy(SAMPLES / "clean.jsonl", tmp_path)
    run(programs / "pip", "install", "--no-compile", package)
    assert "torch" not in run(programs / "pip", "list")
    output = run(programs / "tutorlens", "grade", sample, "-o", "-", "--report", "page.html", cwd=tmp_path)
    assert scores_in(output) == pytest.approx([row["score"] for row in graded(sample)], abs=1e-5)
    assert len(run(programs / "tutorlens", "identify", sample, "--distinct", "-o", "-", cwd=tmp_path).splitlines()) == 2
    with_encoder = run(programs / "tutorlens", "grade", sample, "--model", "accurate", "-o", "-", cwd=tmp_path)
    assert scores_in(with_encoder) == pytest.approx(
        [row["score"] for row in graded(sample, "--model", "accurate")], abs=1e-5
    )
    finetuned = ROOT / "tests" / "release" / "4d0fb77" / "models" / "finetune"
    assert len(scores_in(run(programs / "tutorlens", "grade", sample, "--model", finetuned, "-o", "-"))) == 2
    quick = ("--set", "style_data=0", "--set", "folds=2", "--set", "predict=actionability")
    run(
        programs / "tutorlens",
        "train",
        EXAMPLES / "labelled.csv",
        "--recipe",
        "accurate",
        "-o",
        tmp_path / "model",
        *quick,
    )
    assert "sysupporter" in run(programs / "tutorlens", "recipe", cwd=tmp_path)


def test_the_lowest_versions_read_every_container(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["serve"]]
    run(sys.executable, "-m", "venv", tmp_path / "env")
    programs = tmp_path / "env" / "bin"
    run(programs / "pip", "install", "--no-compile", ROOT, *(own.replace(">=", "==").split(",")[0] for own in wanted))
    cues = ["Student: 7 x 8 = 54", "", "Tutor: Not quite."]
    text = "".join(f"{at}\n00:00:0{at}.000 --> 00:00:0{at}.500\n{cue}\n\n" for at, cue in enumerate(cues, 1))
    (tmp_path / "in.vtt").write_text(f"WEBVTT\n\n{text}")
    (tmp_path / "in.srt").write_text(text.replace(".000", ",000").replace(".500", ",500"))
    times = pyarrow.array([1_700_000_000_123_456_789], pyarrow.timestamp("ns"))
    table = pyarrow.table({"history": ["Student: 7 x 8 = 54"], "reply": ["No."], "at": times})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    files = [*tmp_path.glob("in.*"), SAMPLES / "exports" / "percent-cell.xlsx", SAMPLES / "table-spreadsheet.csv"]
    for model in ("fast", "accurate"):
        output = run(programs / "tutorlens", "grade", *files, "--model", model, "-o", "-")
        expected = [row["score"] for row in graded(*files, "--model", model)]
        assert scores_in(output) == pytest.approx(expected, abs=1e-3)
    run(programs / "tutorlens", "audit", *files, "--report", tmp_path / "page.html")
    with subprocess.Popen(
        [programs / "tutorlens", "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert httpx.get(f"{server.stderr.readline().split()[-1]}/healthz", trust_env=False).status_code == 200
        finally:
            server.kill()
