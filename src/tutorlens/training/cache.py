"""Where unfinished runs and slow augmentations are kept."""

import hashlib
import os
from pathlib import Path

import msgspec


def folder(name: str) -> Path:
    import pooch

    path = Path(os.environ.get("TUTORLENS_CACHE") or pooch.os_cache("tutorlens"), name)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def fingerprint(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()
