"""The web page's messages never send its user to the terminal."""

import json

import pytest
from fastapi.testclient import TestClient
from support import SAMPLES

from tutorlens.web.app import create_app

FILES = [path for path in [*SAMPLES.iterdir(), *(SAMPLES / "inputs").iterdir()] if path.is_file()]


@pytest.fixture(scope="module")
def client(fast):
    return TestClient(create_app(fast), base_url="http://localhost")


@pytest.mark.parametrize("path", sorted(FILES), ids=lambda path: path.name)
def test_a_file_gets_a_report_or_a_message_that_names_it(client, path):
    content = path.read_bytes()
    choices = json.dumps({"files": [[path.name, len(content)]]})
    answer = client.post("/page/review", content=f"{choices}\n".encode() + content).json()
    shown = answer.get("problem") or answer["report"].partition("<main>")[2].partition("<script")[0]
    assert path.name in shown
    assert "--" not in shown
