"""Where unfinished runs and slow features are kept."""

import hashlib
import os
from pathlib import Path
from typing import Any

import msgspec
import platformdirs


def folder(name: str) -> Path:
    path = Path(os.environ.get("TUTORLENS_CACHE") or platformdirs.user_cache_path("tutorlens"), name)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def fingerprint(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()


def store(name: str) -> Any:
    """A mapping on disk. Give it text keys and bytes alone, which it keeps as they are: it would pickle the rest."""
    import diskcache

    return diskcache.Cache(folder(name), eviction_policy="none")
