"""The kinds of output, and whether the file that is already there may be replaced by one."""

import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.core.lessons import Audit, is_an_audit
from tutorlens.core.records import Grade
from tutorlens.formats.reader import Reader
from tutorlens.formats.results import SUFFIXES, is_jsonl
from tutorlens.formats.source import open_source

Cells = Mapping[str, Any]

SUBMISSION = ".zip"
SIMULATED_COLUMN = "simulated_student"
SUMMARY_MARK = "<!-- tutorlens -->"
_HEAD_BYTES = 65_536
_PAGE_HEAD = re.compile(rb"default-src 'none'.*<title>(tutorlens[^<]*|[^<]* tutorlens)</title>", re.DOTALL)
_UNREADABLE = (TutorlensError, OSError, ValueError, RecursionError, msgspec.MsgspecError, zipfile.BadZipFile)


class Kind(NamedTuple):
    # Ends the sentence "FILE is not ...".
    name: str
    # True of every row that the command writes, and of no row that somebody else wrote or added to.
    is_own: Callable[[Cells], object]
    # Empty for any.
    suffixes: Sequence[str] = SUFFIXES


@lru_cache
def _are_a_results(*columns: str) -> bool:
    """In a table, `TASK` goes with `TASK.LABEL`. Any further column is somebody's notes."""
    known = {*Grade.__struct_fields__, *(name.partition(".")[0] for name in columns if "." in name)}
    return {"grader", "history_hash"} <= set(columns) and all("." in name or name in known for name in columns)


def _has_only(row: Cells, keys: Sequence[str]) -> bool:
    return all("." in name or name in keys for name in row)


RESULTS = Kind("earlier results", lambda row: _are_a_results(*row))
GRADES = Kind("an output of `grade`", lambda row: RESULTS.is_own(row) and "score" in row, (*SUFFIXES, SUBMISSION))
AUTHORS = Kind("an output of `identify`", lambda row: RESULTS.is_own(row) and "score" not in row, GRADES.suffixes)
AUDITS = Kind("an output of `audit`", lambda row: is_an_audit(row) and _has_only(row, Audit.__struct_fields__))
AUGMENTED = Kind("an output of `data augment`", lambda row: row.keys() >= {"augmentation", "history", "reference"})
REQUESTS = Kind(
    "an output of `batch write`",
    lambda row: "body" in row and re.search(r"-[0-9a-f]{32}$", str(row.get("custom_id"))),
    (".jsonl",),
)
SIMULATIONS = Kind("an output of `simulate`", lambda row: SIMULATED_COLUMN in row and "messages" in row, (".jsonl",))
PAGE = Kind("a report of tutorlens", lambda _: False, (".html", ".htm"))
SUMMARY = Kind("a summary of tutorlens", lambda _: False, ())


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def has_content(path: Path) -> bool:
    return path.is_file() and (path.stat().st_size > _HEAD_BYTES or bool(_head(path).strip(b"\xef\xbb\xbf \t\r\n")))


def _rows(path: Path) -> Iterator[Cells]:
    if is_jsonl(path):  # as strict as the writer, which is several times quicker than reading any JSON
        with path.open("rb") as file:
            yield from map(msgspec.json.Decoder(dict).decode, filter(bytes.strip, file))
        return
    with open_source(path) as source:
        for _, cells in Reader(is_quiet=True).rows(source, source.container):
            if isinstance(cells, RowError):
                raise cells
            yield cells


def _is_of(kind: Kind, path: Path) -> bool:
    if kind is PAGE:
        return bool(_PAGE_HEAD.search(_head(path)))
    if kind is SUMMARY:
        return _head(path).startswith(SUMMARY_MARK.encode())
    if path.suffix.lower() == SUBMISSION:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist() == ["predictions.json"]
    is_own = _head(path).startswith(b"PAR1")  # only in Parquet do no rows mean no content
    for row in _rows(path):
        if not (is_own := bool(kind.is_own(row))):
            break
    return is_own


def check_kind(path: Path, kind: Kind) -> None:
    try:
        if not has_content(path) or _is_of(kind, path):
            return
    except _UNREADABLE:
        pass
    raise not_replaced(path, kind.name)


def not_replaced(path: Path, expected: str) -> TutorlensError:
    return TutorlensError(f"{path}: is not {expected}, and is never overwritten without --force. Choose another name.")


def fuller_is_kept(target: str | Path, failed: int) -> TutorlensError:
    return TutorlensError(
        f"{target}: is unchanged, since it holds more than this run, in which {failed:,} got no answer. The answers "
        "that came are cached. Run it again to ask for the rest, or choose another name to save these alone."
    )


def keep_fuller(target: str | Path | None, done: int, failed: int) -> None:
    """A run with failures never replaces a file with more good rows than it has itself."""
    if not failed or target is None or str(target) == "-":
        return
    try:
        held = sum(not row.get("error") for row in _rows(Path(target))) if has_content(Path(target)) else 0
    except _UNREADABLE:  # --force let it through
        return
    if held > done:
        raise fuller_is_kept(target, failed)
