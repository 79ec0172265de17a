"""Write audits as rows, and read them back."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import msgspec

from tutorlens.core.errors import RowError, TutorlensError
from tutorlens.core.lessons import LESSON_FORMAT, Audit, HouseRule, is_an_audit
from tutorlens.formats import results, saved
from tutorlens.formats.reader import Input

_JSON_COLUMNS = ("findings", "unchecked", "distress", "turns", "account", "house_rules")
_NULLABLE = ("tutor", "reference", "error")


def _flat(audit: Audit) -> dict[str, Any]:
    """With a count of each rule's findings."""
    row = msgspec.structs.asdict(audit)
    meta = results.meta_columns(row.pop("meta"))
    lists = {name: results.ENCODER.encode(row.pop(name)).decode() for name in _JSON_COLUMNS}
    counts = Counter(f"findings.{finding.rule}" for finding in audit.findings)
    return row | counts | meta | lists


def write_into(file: IO[bytes], audits: Iterable[Audit], target: Path | str) -> None:
    """`target`'s extension gives the format."""
    results.writer_for(target)(audits if results.is_jsonl(target) else map(_flat, audits), file)


def are_audits(name: Input) -> bool:
    return is_an_audit(saved.first_row(name))


def _unflattened(row: Mapping[str, Any]) -> dict[str, Any]:
    plain = {name: value for name, value in row.items() if "." not in name}
    plain |= {name: None for name in _NULLABLE if not plain.get(name)}
    lists = {name: msgspec.json.decode(row.get(name) or "") for name in _JSON_COLUMNS}
    meta = {name.removeprefix("meta."): value for name, value in row.items() if name.startswith("meta.")}
    return plain | lists | {"meta": meta}


def read(inputs: Sequence[Input]) -> Iterator[Audit]:
    for origin, cells in saved.rows(inputs):
        try:
            saved.check_format(cells, LESSON_FORMAT)
            yield msgspec.convert(cells if "meta" in cells else _unflattened(cells), Audit, strict=False)
        except (RowError, msgspec.MsgspecError) as error:
            raise TutorlensError(f"{origin}: is not a result of `audit`: {error}") from None


def house_rules_in(inputs: Sequence[Input]) -> dict[str, HouseRule]:
    """Those of each input's first audit."""
    firsts = (next(read([name]), None) for name in inputs if are_audits(name))
    return {name: rule for audit in firsts if audit for name, rule in audit.house_rules.items()}
