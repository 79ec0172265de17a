"""Install into clean environments outside the checkout, and grade there."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SAMPLES, graded

pytestmark = pytest.mark.heavy


def run(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_copy_grades_without_torch(tmp_path, kind):
    if kind == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    package = next(tmp_path.glob("*.whl")) if kind == "wheel" else f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", tmp_path / "env")
    programs, sample = tmp_path / "env" / "bin", shutil.copy(SAMPLES / "clean.jsonl", tmp_path)
    run(programs / "pip", "install", "--no-compile", package)
    assert "torch" not in run(programs / "pip", "list")
    lines = run(programs / "tutorlens", "grade", sample, "-o", "-", "--report", "page.html", cwd=tmp_path).splitlines()
    assert [json.loads(line)["score"] for line in lines] == pytest.approx(
        [row["score"] for row in graded(sample)], abs=1e-5
    )
    assert len(run(programs / "tutorlens", "identify", sample, "--distinct", "-o", "-", cwd=tmp_path).splitlines()) == 2
    assert "sysupporter" in run(programs / "tutorlens", "recipe", cwd=tmp_path)
