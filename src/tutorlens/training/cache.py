"""Where unfinished runs and slow features are kept."""

import hashlib
import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path

import msgspec


def folder(name: str) -> Path:
    import pooch

    path = Path(os.environ.get("TUTORLENS_CACHE") or pooch.os_cache("tutorlens"), name)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def fingerprint(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()


class Store:
    """Bytes by key, in one SQLite file."""

    def __init__(self, name: str) -> None:
        self._database = sqlite3.connect(folder("features") / f"{name}.sqlite", timeout=60)
        self._database.execute("CREATE TABLE IF NOT EXISTS items (key TEXT PRIMARY KEY, value BLOB)")

    def get(self, key: str) -> bytes | None:
        row = self._database.execute("SELECT value FROM items WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def put(self, items: Mapping[str, bytes]) -> None:
        with self._database:
            self._database.executemany("REPLACE INTO items VALUES (?, ?)", items.items())

    def close(self) -> None:
        self._database.close()
