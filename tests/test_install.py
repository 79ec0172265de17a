"""Install into clean environments outside the checkout, and grade there."""

import json
import os
import shutil
import subprocess
import sys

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
