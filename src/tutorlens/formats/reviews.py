"""Read the file of `--reviewed`: a row for each finding, with its `id` and a `review`."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tutorlens.core.errors import EmptyFileError, RowError, TutorlensError, listing
from tutorlens.core.tasks import fold_name, match_label
from tutorlens.formats import saved
from tutorlens.formats.native import text_or_none

_OPENS_WITH_AN_ID = re.compile(rb"[^\w{]*f[0-9a-f]{11}\b")
_CONFIRMED = "confirmed"
_SPELLINGS = {"confirm": _CONFIRMED, "dismiss": "dismissed"}


def _review(row: Mapping[str, object]) -> dict[str, bool]:
    """Empty if it is blank."""
    cells = {fold_name(str(name)): value for name, value in row.items()}
    if not cells.keys() >= {"id", "review"}:
        raise RowError(f"a review needs the columns 'id' and 'review'; found: {listing(row)}.")
    name, review = text_or_none(cells["id"], "id"), text_or_none(cells["review"], "review")
    if not review:
        return {}
    if not name:
        raise RowError("the id is blank. Copy it from the finding.")
    word = match_label("review", _SPELLINGS.get(review.casefold(), review), (_CONFIRMED, "dismissed"))
    return {name.lower(): word == _CONFIRMED}


def read(paths: Sequence[str] | None) -> dict[str, bool]:
    """By id: whether it is confirmed. A later row overrules an earlier one."""
    return {name: is_confirmed for path in paths or () for name, is_confirmed in _in_file(path).items()}


def _in_file(path: str) -> dict[str, bool]:
    found: dict[str, bool] = {}
    with suppress(EmptyFileError):
        for origin, row in saved.rows([path]):
            try:
                found |= _review(row)
            except RowError as error:
                raise TutorlensError(f"{origin}: {error}") from None
    if not found and Path(path).is_file() and _OPENS_WITH_AN_ID.match(Path(path).read_bytes()):
        raise TutorlensError(f"{path}, line 1: holds a review where the header should be. Add the line: id,review")
    return found
