"""The report and the results of an uploaded file."""

import io
from collections.abc import Sequence

from tutorlens.core.records import Record
from tutorlens.formats import audits
from tutorlens.formats import results as writers
from tutorlens.graders.model import Model
from tutorlens.reports import banners, lesson_pages, pages
from tutorlens.reports.rendering import Run
from tutorlens.reports.replies import Replies
from tutorlens.running.basis import basis_of, reader_of
from tutorlens.stats import comparison
from tutorlens.stats.groups import Grouping
from tutorlens.stats.ledger import Ledger
from tutorlens.stats.standings import standings
from tutorlens.stats.table import GradeTable
from tutorlens.web.jobs import Job


def of_replies(
    records: Sequence[Record], model: Model, job: Job, run: Run, grouping: Grouping, pair: Sequence[str] = ()
) -> dict[str, str]:
    table = GradeTable()
    replies = Replies()
    grades = []
    for record, grade in zip(records, job.grade(records), strict=True):
        grades.append(grade)
        name = grouping.name(grade)
        if not pair or name in pair:
            table.add(name, grade)
            replies.add(name, record, grade)
        else:
            table.ledger.leave_out(None, record.left_out)
    basis = basis_of(table, model.manifest)
    if pair:
        found = comparison.compare(table, pair[0], pair[1], basis)
        page = pages.compare_page(replies, table, found, basis, run)
    else:
        page = pages.grade_page(replies, table, standings(table, basis), basis, run)
    sheet = io.BytesIO()
    writers.write_csv(map(writers.flatten, grades), sheet)
    return {"report": page.decode(), "results": sheet.getvalue().decode()}


def of_lessons(
    records: Sequence[Record], job: Job, run: Run, grouping: Grouping, pair: Sequence[str]
) -> dict[str, str]:
    lessons = lesson_pages.Lessons()
    ledger = Ledger()
    every = list(job.audit(records))
    for audit in every:
        name = grouping.name(audit)
        if not pair or name in pair:
            lessons.add(name, audit)
            ledger.add(name, audit)
        else:
            ledger.leave_out(None, audit.account.left_out)
    found = comparison.compare_lessons(ledger, pair[0], pair[1], every[0].grader, ()) if pair else None
    banner = found and banners.of_comparison(found, reader_of(found.grader), is_gated=False)
    sheet = io.BytesIO()
    audits.write_into(sheet, every, "results.csv")
    return {"report": lesson_pages.page(lessons, run, banner, found).decode(), "results": sheet.getvalue().decode()}
