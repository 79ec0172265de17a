"""A program written against a release's docs keeps working. `documented.json` holds the names that they show."""

import json
from pathlib import Path

import pytest
from release import surface

RELEASES = [json.loads(path.read_bytes()) for path in sorted(Path(__file__).parent.glob("*/documented.json"))]


def documented(part):
    return [item for release in RELEASES for item in release[part].items()]


def test_python_names_and_arguments():
    names = surface.python_names()
    assert {name for name, _ in documented("names")} - names.keys() == set()
    for name, released in documented("names"):
        if released:
            today = names[name]
            positional = [parameter for parameter in released if parameter[1] != "KEYWORD_ONLY"]
            assert today[: len(positional)] == positional, name
            assert [parameter for parameter in released if parameter not in today] == [], name
            assert [parameter for parameter in today if parameter not in released and parameter[2] is None] == [], name


def test_commands_and_flags():
    for command, flags in documented("flags"):
        assert set(flags) - surface.flags(command) == set(), command


def test_json_keys():
    for command, keys in documented("keys"):
        assert set(keys) - surface.json_keys(command) == set(), command


@pytest.mark.parametrize(("part", "today"), [("routes", surface.routes), ("variables", surface.variables)])
def test_routes_and_variables(part, today):
    assert {name for release in RELEASES for name in release[part]} - today() == set()
