"""The file behind the labelling page. It is whole at every moment, and no label in it is ever lost to a new sample."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from tutorlens.core.cache import fingerprint
from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.core.questions import Task
from tutorlens.core.records import Record
from tutorlens.formats import json_rows
from tutorlens.formats import results as writers
from tutorlens.formats.earlier import has_content, not_replaced
from tutorlens.formats.source import open_source
from tutorlens.labelling.drawing import id_of
from tutorlens.labelling.rows import Row, for_page

_QUESTIONS = "questions"


def _not_overwritten(path: Path) -> TutorlensError:
    return TutorlensError(
        f"{path}: already holds another sample, which is never overwritten without --force. "
        f"Choose a new file, and give --labels {path} to leave out the replies in this one."
    )


class LabelFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Two pages on one file would write over each other's answers."""
        from filelock import FileLock, Timeout

        real = self.path.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(real.with_name(f".{real.name}.lock"), timeout=0)
        try:
            claim = lock.acquire()
        except Timeout:
            raise TutorlensError(
                f"{self.path}: is open in another `tutorlens label`. Use its page, stop it, or choose another file."
            ) from None
        with claim:
            try:
                yield
            finally:
                with suppress(OSError):  # on Windows, releasing it removes it
                    Path(lock.lock_file).unlink()

    def identity(self) -> str:
        """The same after a restart, and different for a copy, or for a new file in this one's place."""
        first = next(iter(self.rows()), {})
        return fingerprint(self.path.resolve().as_uri(), first.get("rater"), first.get("file_id"))

    def rows(self) -> list[Row]:
        """Read afresh each time, so that an edit made elsewhere is kept."""
        if not has_content(self.path):
            return []
        rows = []
        with open_source(self.path) as source:
            for origin, cells in json_rows.rows(source):
                if isinstance(cells, RowError):
                    raise TutorlensError(f"{origin}: {cells}")
                if not isinstance(cells.get("reply_id"), str) or cells.get("label_source") != "human":
                    raise not_replaced(self.path, "a label page's file")
                rows.append(cells)
        return rows

    def _resumed(self, drawn: Sequence[Record], rater: str | None) -> list[Row]:
        rows = self.rows()
        held = {row["reply_id"] for row in rows}
        wanted = {id_of(record) for record in drawn}
        if not (held <= wanted or wanted <= held):
            raise _not_overwritten(self.path)
        if rows and rater and rater != rows[0].get("rater"):
            raise TutorlensError(f"{self.path}: is another rater's. Give each rater a file of their own.")
        return rows

    def extend(self, drawn: Sequence[Record], rater: str | None, force: bool = False) -> None:
        """Start the sample, or add to it what a larger draw has. `force` replaces a file that can't be resumed."""
        try:
            rows = self._resumed(drawn, rater)
        except TutorlensError:
            if not force:
                raise
            rows = []
        held = {row["reply_id"] for row in rows}
        rater, file_id = (rows[0].get("rater"), rows[0].get("file_id")) if rows else (rater, secrets.token_hex(4))
        if added := [for_page(record, rater, file_id) for record in drawn if id_of(record) not in held]:
            writers.write_rows(rows + added, self.path)

    def questions(self) -> dict[str, Task]:
        """Those that were last asked, which the first row holds."""
        try:
            return msgspec.convert(next(iter(self.rows()), {}).get(_QUESTIONS, {}), dict[str, Task])
        except msgspec.ValidationError as error:
            raise TutorlensError(f"{self.path}, line 1: its questions are damaged ({error}). Give --task.") from None

    def keep_questions(self, asked: Mapping[str, Task]) -> None:
        first, *rest = self.rows()
        writers.write_rows([first | {_QUESTIONS: asked}, *rest], self.path)

    def save(self, reply_id: str, labels: Mapping[str, str | None]) -> None:
        """None takes a label away."""
        rows = self.rows()
        matching = [row for row in rows if row["reply_id"] == reply_id]
        if not matching:
            raise TutorlensError(f"{self.path}: no longer holds this reply. Load the page again.")
        for row in matching:
            row.update(labels)
        writers.write_rows(rows, self.path)
