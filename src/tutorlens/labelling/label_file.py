"""The file behind the labelling page. It is whole at every moment, and no label in it is ever lost to a new sample."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.core.records import Record
from tutorlens.formats import json_rows
from tutorlens.formats import results as writers
from tutorlens.formats.source import open_source
from tutorlens.labelling.drawing import id_of
from tutorlens.labelling.rows import Row, for_page


def not_overwritten(path: Path) -> TutorlensError:
    return TutorlensError(
        f"{path}: already holds another sample, which is never overwritten. "
        f"Choose a new file, and give --labels {path} to leave out the replies in this one."
    )


class LabelFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def rows(self) -> list[Row]:
        """Read afresh each time, so that an edit made elsewhere is kept."""
        if not self.path.exists():
            return []
        rows = []
        with open_source(self.path) as source:
            for origin, cells in json_rows.rows(source):
                if isinstance(cells, RowError):
                    raise TutorlensError(f"{origin}: {cells}")
                if not isinstance(cells.get("reply_id"), str) or cells.get("label_source") != "human":
                    raise not_overwritten(self.path)
                rows.append(cells)
        return rows

    def extend(self, drawn: Sequence[Record], rater: str | None) -> None:
        """Start the sample, or add to it what a larger draw has."""
        rows = self.rows()
        held = {row["reply_id"] for row in rows}
        wanted = {id_of(record) for record in drawn}
        if not (held <= wanted or wanted <= held):
            raise not_overwritten(self.path)
        earlier_rater = rows[0].get("rater") if rows else rater
        if rater and rater != earlier_rater:
            raise TutorlensError(f"{self.path}: is another rater's. Give each rater a file of their own.")
        if added := [for_page(record, earlier_rater) for record in drawn if id_of(record) not in held]:
            writers.write_rows(rows + added, self.path)

    def save(self, reply_id: str, labels: Mapping[str, str | None]) -> None:
        """None takes a label away."""
        rows = self.rows()
        matching = [row for row in rows if row["reply_id"] == reply_id]
        if not matching:
            raise TutorlensError(f"{self.path}: no longer holds this reply. Load the page again.")
        for row in matching:
            row.update(labels)
        writers.write_rows(rows, self.path)
