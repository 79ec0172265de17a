"""What a release bundled, which git's history holds already."""

import io
import subprocess
import tarfile

import pytest
from support import ROOT


def bundled_in(commit, folder):
    """Unpack that commit's models into `folder`."""
    done = subprocess.run(["git", "archive", f"{commit}:src/tutorlens/bundled"], cwd=ROOT, capture_output=True)
    if done.returncode:
        pytest.skip(f"needs a git clone that holds the commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder
