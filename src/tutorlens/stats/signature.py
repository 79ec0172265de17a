"""A line that says how a figure was made, so that only like is compared with like."""

import hashlib
from collections.abc import Iterable

import msgspec

from tutorlens.core.records import Record
from tutorlens.version import __version__


def data_checksum(records: Iterable[Record]) -> str:
    """Depends on the replies and their labels, and not on their order or the file's format."""
    rows = sorted(msgspec.json.encode((r.key, r.reference, r.labels), order="sorted") for r in records)
    return hashlib.sha256(b"\n".join(rows)).hexdigest()


def signature(records: Iterable[Record] | None = None, **facts: object) -> str:
    data = {} if records is None else {"data": data_checksum(records)[:8]}
    return "|".join(f"{name}:{value}" for name, value in {"tutorlens": __version__, **data, **facts}.items())
