import os
from functools import cache
from pathlib import Path

import pytest
from browsing import watch
from hypothesis import settings
from mock_openai import KEY, MockServer
from support import cli, write_jsonl

import tutorlens

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "OMP_NUM_THREADS": "1"}


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["TUTORLENS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def llm(monkeypatch, tmp_path):
    """A mock language model at OPENAI_BASE_URL, and an empty cache."""
    with MockServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("TUTORLENS_CACHE", str(tmp_path / "cache"))
        yield server


@pytest.fixture(scope="session")
def fast():
    return tutorlens.load("fast")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("TUTORLENS_DATA")
    if not folder:
        pytest.skip("needs the public data sets: set TUTORLENS_DATA to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny "bert", "roberta" or "deberta"."""
    import tiny

    return cache(lambda family: getattr(tiny, family)(tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def browser():
    import shutil

    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "install Chromium, and put it on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    return expect


@pytest.fixture
def open_report(browser, tmp_path):
    """Rows in the command become a file."""
    watched = []

    def run(*command, **device):
        arguments = [write_jsonl(tmp_path / "in.jsonl", own) if isinstance(own, list) else own for own in command]
        done = cli(*arguments, "--report", path := tmp_path / "page.html")
        assert done.exit_code in (0, 1), done.output
        page = browser.new_context(offline=True, **device).new_page()
        watched.append((page, watch(page, "file:")))
        page.goto(path.as_uri())
        return page

    yield run
    for page, faults in watched:
        page.context.close()
        assert not faults
