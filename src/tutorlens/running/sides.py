"""Gather the grades of a baseline and a candidate, from replies or from saved results."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from tutorlens.auditing.auditor import Auditor
from tutorlens.core.errors import TutorlensError, unknown
from tutorlens.core.lessons import Audit
from tutorlens.core.records import Grade, LeftOut, Record
from tutorlens.formats import audits, saved
from tutorlens.formats.lessons import read_lessons
from tutorlens.formats.reader import Reader
from tutorlens.graders.model import Model
from tutorlens.running import streams, workers
from tutorlens.stats.groups import check_grouping, group_of
from tutorlens.stats.ledger import Ledger
from tutorlens.stats.table import different_graders


def _audits_in(file: str, auditor: Auditor) -> Iterator[Audit]:
    if audits.are_audits(file):
        return audits.read([file])
    return streams.audited(auditor, read_lessons(file), workers.default_count())


class Sides:
    def __init__(self, files: Sequence[str], baseline: str | None, candidate: str | None, by: str | None) -> None:
        given = [name for name in (baseline, candidate) if name is not None]
        self._by_file = not files or not given
        self._by = by
        self._seen: set[str] = set()
        self.grader = ""
        # What the rows of other tutors say was left out.
        self._left_out: list[LeftOut] = []
        self.names = given or list(files)
        if len(self.names) != 2:
            raise TutorlensError("name two tutors with --baseline and --candidate, or give exactly two files.")
        self.baseline, self.candidate = self.names
        if self.baseline == self.candidate:
            raise TutorlensError(f"the baseline and the candidate are both {self.baseline}. Name two different ones.")
        if by and self._by_file:
            raise TutorlensError("--by needs its two values as --baseline and --candidate, after the files.")
        self.files = self.names if self._by_file else list(files)

    @cached_property
    def saved(self) -> list[str]:
        """The files that hold saved results."""
        return list(filter(saved.are_results, self.files))

    def grades(self, model: Model, reader: Reader) -> Iterator[tuple[str, Record | None, Grade]]:
        """Each reply of either side, with that side's name. Saved results come without their record."""
        grade = None
        for file, record, grade in self._in_files(model, reader):
            name = file if self._by_file else group_of(grade, self._by)
            self._seen.add(name)
            if name in self.names:
                yield name, record, grade
            elif grade.account:
                self._left_out += grade.account.left_out
        self._check_names(grade)

    def audits(self, auditor: Auditor) -> Iterator[tuple[str, Audit]]:
        audit = None
        for file, audit in ((path, own) for path in self.files for own in _audits_in(path, auditor)):
            name = file if self._by_file else group_of(audit, self._by)
            self._seen.add(name)
            if name not in self.names:
                self._left_out += audit.account.left_out
                continue
            self.grader = self.grader or audit.grader
            if audit.grader != self.grader:
                raise different_graders(self.grader, audit.grader, "Audit both with one model and one --rules file.")
            yield name, audit
        self._check_names(audit)

    def account_in(self, ledger: Ledger) -> None:
        ledger.leave_out(None, self._left_out)

    def _check_names(self, example: Record | Grade | Audit | None) -> None:
        if example:
            check_grouping(self._seen, self._by, example)
        for name in self.names:
            if name not in self._seen:
                raise TutorlensError(unknown(self._by or "tutor", name, sorted(self._seen)))

    def _taking_part(self, reader: Reader, files: Sequence[str], file: str) -> Iterator[Record]:
        """Other tutors' replies need no grade, and a mistyped name should show before a judge is paid."""
        record = None
        for record in reader.read([file]):
            name = file if self._by_file else group_of(record, self._by)
            self._seen.add(name)
            if name in self.names:
                yield record
            else:
                self._left_out += record.left_out
        if file == files[-1] and not self.saved:
            self._check_names(record)

    def _in_files(self, model: Model, reader: Reader) -> Iterator[tuple[str, Record | None, Grade]]:
        for file in self.saved:
            yield from ((file, None, grade) for grade in saved.grades([file]))
        files = [file for file in self.files if file not in self.saved]
        unread = [self._taking_part(reader, files, file) for file in files]
        with streams.announced(model, *unread) as every_stream:
            for file, records in zip(files, every_stream, strict=True):
                for record, grade in streams.graded(model, records, workers.default_count()):
                    yield file, record, grade
