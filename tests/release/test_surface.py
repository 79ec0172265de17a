"""A program written against a release keeps working. Never regenerate `surface.json.gz`, or loosen these tests."""

import gzip
import json
from pathlib import Path

import pytest
from release import surface

RELEASE = Path(__file__).with_name("4d0fb77")
RELEASED = json.loads(gzip.decompress((RELEASE / "surface.json.gz").read_bytes()))
NAMES = surface.python_names()


@pytest.mark.parametrize("name", [name for name, parameters in RELEASED["names"].items() if parameters])
def test_arguments_keep_their_places_and_defaults(name):
    released, today = RELEASED["names"][name], NAMES[name]
    positional = [parameter for parameter in released if parameter[1] != "KEYWORD_ONLY"]
    assert today[: len(positional)] == positional
    assert [parameter for parameter in released if parameter not in today] == []
    assert [parameter for parameter in today if parameter not in released and parameter[2] is None] == []


def test_names():
    assert RELEASED["names"].keys() - NAMES.keys() == set()


def test_flags_and_their_defaults():
    assert RELEASED["flags"].items() - surface.flags().items() == set()


def test_routes():
    assert set(RELEASED["routes"]) - set(surface.routes()) == set()


def test_json_keys():
    today = surface.json_keys(RELEASE)
    for command, keys in RELEASED["keys"].items():
        assert set(keys) - set(today[command]) == set(), command
