"""Pair records with their results, check and write outputs, and gather the two sides of a comparison."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from pathlib import Path

import msgspec

from tutorlens import workers
from tutorlens.analysis.comparison import SIDES
from tutorlens.analysis.rates import check_grouping, group_of
from tutorlens.dialogues import from_turns, tidy
from tutorlens.errors import TutorlensError, unknown
from tutorlens.formats import results as writers
from tutorlens.formats import saved, submission
from tutorlens.formats.reader import Reader
from tutorlens.models.model import Model, batches
from tutorlens.records import Grade, Record, Result, Turn

OUTPUTS = (*writers.SUFFIXES, ".zip")
_GRADES = msgspec.json.Decoder(Grade)


def graded(model: Model, records: Iterable[Record], processes: int = 1) -> Iterator[tuple[Record, Grade]]:
    if processes == 1:
        return (pair for batch in batches(records) for pair in zip(batch, model.grade(batch), strict=True))
    chunks = workers.chunks(model, records, processes)
    return (pair for batch, chunk in chunks for pair in zip(batch, _GRADES.decode_lines(chunk.lines), strict=True))


def identified(
    model: Model, records: Iterable[Record], distinct: bool, unknown: bool
) -> Iterator[tuple[Record, Result]]:
    ours, theirs = tee(records)
    results = model.identify(theirs, distinct=True) if distinct else model.iter_identify(theirs, unknown=unknown)
    return zip(ours, results, strict=True)


def predict_all(model: Model, records: Sequence[Record], distinct: bool = False, authors: bool = True) -> list[Result]:
    """Every task of the model in one result a reply, for scoring."""
    found = (
        model.identify(records, distinct=distinct, unknown=False)
        if model.tutors and (authors or not model.tasks)
        else []
    )
    if not model.tasks:
        return found
    grades: list[Result] = list(model.grade(records))
    for grade, author in zip(grades, found, strict=False):
        grade.predictions |= author.predictions
    return grades


def check_output(target: str | Path | None, inputs: Sequence[str], suffixes: Sequence[str] = OUTPUTS) -> None:
    """Refuse a bad output path before any work is done."""
    if target is None or (str(target) == "-" and ".jsonl" in suffixes):
        return
    path = Path(target)
    if path.suffix.lower() not in suffixes:
        raise TutorlensError(f"{target}: {unknown('extension', path.suffix, suffixes)}")
    if path.is_dir():
        raise TutorlensError(f"{target}: is a folder. Give a file's name.")
    if path.exists() and any(os.path.exists(name) and path.samefile(name) for name in inputs):
        raise TutorlensError(f"{target}: is also an input, and would be overwritten. Choose another name.")


def write(pairs: Iterable[tuple[Record, Result]], target: str | Path) -> None:
    if Path(target).suffix.lower() == ".zip":
        submission.write(pairs, Path(target))
    else:
        writers.write((result for _, result in pairs), target)


def _continues_another(record: Record, ids: dict[str, str]) -> bool:
    """`ids` gathers the dialogue id of each history with its reply."""
    turns = record.dialogue.turns
    ids[from_turns([*turns, Turn("tutor", tidy(record.reply))]).hash] = record.dialogue_id
    return len(turns) > 2 and ids.get(from_turns(turns[:-1]).hash, record.dialogue_id) != record.dialogue_id


class Sides:
    """The grades of a baseline and a candidate, from replies or from saved results."""

    def __init__(self, files: Sequence[str], names: Sequence[str | None], by: str | None) -> None:
        given = [name for name in names if name is not None]
        self._by_file = not files or not given
        self.names = [*(given or files)]
        if len(self.names) != 2:
            raise TutorlensError("name two tutors with --baseline and --candidate, or give exactly two files.")
        if self.names[0] == self.names[1]:
            raise TutorlensError(f"the baseline and the candidate are both {self.names[0]}. Name two different ones.")
        if by and self._by_file:
            raise TutorlensError("--by needs its two values as --baseline and --candidate, after the files.")
        self.files, self._by = self.names if self._by_file else [*files], by

    def grades(self, model: Model, reader: Reader) -> Iterator[tuple[str, Record | None, Grade]]:
        """Each reply of either side, with "baseline" or "candidate"."""
        side_of, seen, result = dict(zip(self.names, SIDES, strict=True)), set[str](), None
        ids: dict[str, str] = {}
        for file in self.files:
            for record, result in self._file_grades(file, model, reader, seen):
                seen.add(name := file if self._by_file else group_of(result, self._by))
                if name in side_of:
                    if record and _continues_another(record, ids):
                        reader.log.say_once(
                            "some histories continue others under another id. Turns of one conversation must share "
                            "an id, or the intervals are too narrow: use --column dialogue_id=NAME."
                        )
                    yield side_of[name], record, result
        if result:
            check_grouping(seen, self._by, result)
        for name in self.names:
            if name not in seen:
                raise TutorlensError(unknown(self._by or "tutor", name, sorted(seen)))

    def _file_grades(
        self, file: str, model: Model, reader: Reader, seen: set[str]
    ) -> Iterator[tuple[Record | None, Grade]]:
        def wanted(record: Record) -> bool:
            if self._by_file or self._by or record.tutor is None:
                return True
            seen.add(record.tutor)
            return record.tutor in self.names

        if not saved.are_results(file):
            yield from graded(model, filter(wanted, reader.read([file])), workers.default_count(model))
            return
        for origin, result in saved.read([file]):
            if not isinstance(result, Grade):
                raise TutorlensError(f"{origin}: has no score. Give the results of `grade`, not `identify`.")
            yield None, result
