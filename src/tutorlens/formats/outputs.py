"""Check an output's path before any work is done, and write results in the format that it names."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from tutorlens.core.errors import TutorlensError, unknown
from tutorlens.core.records import Record, Result
from tutorlens.formats import results, submission
from tutorlens.formats.earlier import PAGE, SUBMISSION, Kind, check_kind

Found = TypeVar("Found", bound=Result)
# Saved results come without their record.
Source = TypeVar("Source", bound=Record | None)


def _reads(name: str, path: Path) -> bool:
    """Whether reading the input `name` opens this file."""
    if name == "-":
        with suppress(OSError, ValueError):  # standard input may be no file
            return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
        return False
    is_in_folders = Path(name).is_dir() and path.suffix.lower() not in PAGE.suffixes
    files = Path(name).rglob("*") if is_in_folders else [Path(name)]
    return any(file.exists() and path.samefile(file) for file in files)


def check_output(target: str | Path | None, inputs: Sequence[str], kind: Kind, force: bool) -> None:
    """Only an empty file or an earlier output of this kind may be replaced. `force` allows any, except an input."""
    if target is None or (str(target) == "-" and ".jsonl" in kind.suffixes):
        return
    path = Path(target)
    if kind.suffixes and path.suffix.lower() not in kind.suffixes:
        raise TutorlensError(f"{target}: {unknown('extension', path.suffix, kind.suffixes)}")
    if path.is_dir():
        raise TutorlensError(f"{target}: is a folder. Give a file's name.")
    if path.is_file() and any(_reads(name, path) for name in inputs):
        raise TutorlensError(f"{target}: is also an input, and would be overwritten. Choose another name.")
    if not force:
        check_kind(path, kind)


def is_submission(target: str | Path) -> bool:
    return Path(target).suffix.lower() == SUBMISSION


def _watched(
    pairs: Iterable[tuple[Source, Found]], watch: Callable[[Source, Found], None]
) -> Iterator[tuple[Source, Found]]:
    for record, result in pairs:
        watch(record, result)
        yield record, result


@contextmanager
def saving(
    pairs: Iterable[tuple[Source, Found]], target: str | None, watch: Callable[[Source, Found], None]
) -> Iterator[None]:
    """Show each pair to `watch`, and write it to `target`, if any. The file takes its place if the block ends well."""
    if target is None:
        for record, result in pairs:
            watch(record, result)
        yield
        return
    with results.opened(target) as file:
        if is_submission(target):
            submission.write_into(file, _watched(pairs, watch))
        else:
            results.write_into(file, (result for _, result in _watched(pairs, watch)), target)
        yield
