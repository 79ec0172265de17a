"""What a release bundled, which git's history holds already."""

import io
import subprocess
import tarfile
from statistics import mean

import pytest
from support import ROOT

LABELS_THAT_STAY = 0.97


def bundled_in(commit, folder):
    """Unpack that commit's models into `folder`."""
    done = subprocess.run(["git", "archive", f"{commit}:src/tutorlens/bundled"], cwd=ROOT, capture_output=True)
    if done.returncode:
        pytest.skip(f"needs a git clone that holds the commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


def assert_labels_stay(results, released):
    kept = []
    for result, earlier in zip(results, released, strict=True):
        assert result["reply"] == earlier["reply"]
        assert result["predictions"].keys() == earlier["predictions"].keys()
        for task, prediction in earlier["predictions"].items():
            assert list(result["predictions"][task]["probabilities"]) == list(prediction["probabilities"])
            kept.append(result["predictions"][task]["label"] == prediction["label"])
    print(f"labels that stay: {mean(kept):.3f}")
    assert mean(kept) >= LABELS_THAT_STAY
