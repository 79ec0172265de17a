import errno
import functools
import hashlib
import http.server
import os
import threading

import pooch
import pytest
from support import SAMPLES, refuse, succeed

from tutorlens.formats import datasets

(REMOTE,) = datasets.DATASETS["mrbench-test"]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server in place of the data's home, and an empty cache."""
    file = tmp_path / "site" / REMOTE
    file.parent.mkdir(parents=True)
    file.write_bytes((SAMPLES / "bea.json").read_bytes())
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("TUTORLENS_DATA", raising=False)
        monkeypatch.setattr(datasets, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(datasets.CHECKSUMS, REMOTE, hashlib.sha256(file.read_bytes()).hexdigest())
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        yield file
        server.shutdown()


def test_a_data_set_is_downloaded_once(mirror):
    assert mirror.name in succeed("data", "fetch", "mrbench-test").stdout
    mirror.unlink()
    assert "2 replies in 2 dialogues" in succeed("data", "check", "mrbench-test").stdout


def test_a_wrong_checksum_is_refused(mirror, monkeypatch):
    mirror.write_text("[]")
    assert "checksum is wrong" in refuse("data", "fetch", "mrbench-test")
    monkeypatch.setenv("TUTORLENS_DATA", str(mirror.parent))
    assert "differs from the published file" in refuse("grade", "mrbench-test")


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_a_full_or_locked_disk_is_not_blamed_on_the_download(mirror, monkeypatch, code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", fail)
    message = refuse("data", "fetch", "mrbench-test")
    assert "can't be stored" in message
    assert os.strerror(code) in message


def test_a_failed_download_says_where_to_get_the_file(mirror):
    mirror.unlink()
    assert "can't be downloaded" in refuse("data", "fetch", "mrbench-test")
