"""The commands and code in the docs run, and their links lead somewhere."""

import json
import re
import shlex
import shutil

import pytest
from support import EXAMPLES, ROOT, succeed

from tutorlens.training import recipes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def beside_examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/how-to.md"])
def test_commands(page, beside_examples):
    commands = [
        line
        for block in blocks(page, "sh")
        for line in block.replace("\\\n", "").splitlines()
        if line.startswith("tutorlens ")
    ]
    assert commands
    for command in commands:
        succeed(*shlex.split(command, comments=True)[1:])


def test_python_examples(beside_examples):
    names = {}
    for block in blocks("docs/api.md", "python"):
        exec(block, names)
    assert 0 < names["result"].score < 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_recipe_key_is_documented():
    text = (ROOT / "docs" / "recipes.md").read_text("utf-8")
    assert [key for key in recipes.every_key() if not re.search(rf"`\[?{key}[`.\]]", text)] == []


def test_the_close_call_is_settled_by_its_labels():
    command = ("compare", EXAMPLES / "close-call.jsonl", "--baseline", "old", "--candidate", "new", "--json")
    labelled = (*command, "--labels", EXAMPLES / "close-call-labels.csv", "--margin", 0.2)
    assert [json.loads(succeed(*own).stdout)["verdict"] for own in (command, labelled)] == ["can't tell", "better"]
    assert "accept a drop of up to 0.19" in " ".join(succeed(*command[:-1], *labelled[-4:-2]).stdout.split())
