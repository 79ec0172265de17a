"""`compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tutorlens.auditing.auditor import Auditor
from tutorlens.cli import gating
from tutorlens.cli import options as shared
from tutorlens.core.errors import TutorlensError, listing, unknown
from tutorlens.formats import audits, saved
from tutorlens.formats import reviews as review_files
from tutorlens.formats.earlier import PAGE, SIMULATED_COLUMN, SUMMARY
from tutorlens.formats.options import ReadLog
from tutorlens.formats.outputs import check_output
from tutorlens.graders.protocol import Remote
from tutorlens.reports import gates, labels, summaries, verdicts
from tutorlens.reports.audits import distress_heading, name_of
from tutorlens.reports.comparisons import print_comparison
from tutorlens.reports.replies import Replies
from tutorlens.reports.terminal import note, print_json, warn_of, warn_of_unscored
from tutorlens.rules import RULES
from tutorlens.running.basis import basis_of, read_sample, reader_of, tasks_behind
from tutorlens.running.sides import Sides
from tutorlens.stats import comparison
from tutorlens.stats.basis import Basis
from tutorlens.stats.comparison import Comparison
from tutorlens.stats.decision import MARGIN
from tutorlens.stats.ledger import Ledger
from tutorlens.stats.reviews import Reviews
from tutorlens.stats.table import NOT_ENGLISH, GradeTable


@shared.reads_files
def compare(
    flags: shared.InputFlags,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE", help="Replies, results, audits or simulations.")
    ] = None,
    baseline: Annotated[str | None, Option(metavar="TUTOR", help="Leave out both names to compare two files.")] = None,
    candidate: Annotated[str | None, Option(metavar="TUTOR", help="The new tutor.")] = None,
    model_name: shared.ModelName = "fast",
    fail_if_worse: Annotated[bool, Option("--fail-if-worse", help="Exit 1 unless a real drop is ruled out.")] = False,
    margin: Annotated[float, Option(help="The largest drop that the gate accepts.")] = MARGIN,
    allow: Annotated[list[str] | None, Option(metavar="HABIT", help="A habit that may rise. Repeatable.")] = None,
    reviewed: gating.Reviewed = None,
    summary: gating.Summary = None,
    as_json: shared.Json = False,
    report: shared.Report = None,
    force: shared.Force = False,
    by: Annotated[str | None, Option(metavar="COLUMN", help="The names are values of this column.")] = None,
    label_files: shared.LabelFiles = None,
    rubric: shared.RubricFile = None,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """Is the new tutor better?"""
    if not 0 <= margin < 1:
        raise TutorlensError("--margin is a share of replies. Give a number from 0 to below 1, such as 0.05.")
    sides = Sides(files or [], baseline, candidate, by)
    house_rules = audits.house_rules_in(sides.files) if _are_lessons(sides.files) else {}
    kinds: dict[str, str] = {name: rule.kind for name, rule in (RULES | house_rules).items()}
    allowed = [_habit(name, kinds) for name in allow or ()]
    inputs = [*flags.inputs(sides.files), *(label_files or ()), *(reviewed or ())]
    check_output(report, inputs, PAGE, force)
    check_output(summary, inputs, SUMMARY, force)
    reviews = Reviews(review_files.read(reviewed))
    flags.check_saved(bool(sides.saved) or _are_lessons(sides.files))
    unanswered = 0
    if _are_lessons(sides.files):
        from tutorlens.reports import banners, lesson_pages, rendering

        if label_files or rubric:
            raise TutorlensError("these are lessons, and --labels and --rubric are for replies.")
        lessons = lesson_pages.Lessons()
        ledger = Ledger()
        auditor = Auditor(model_name)
        if auditor.judge:
            auditor.judge.calls.limit(max_calls, concurrency)
        for name, audit in sides.audits(auditor):
            kept = reviews.applied(audit)
            ledger.add(name, kept)
            (lessons if report else lessons.table).add(name, kept)
        sides.account_in(ledger)
        if in_distress := lessons.table.in_distress:
            note(f"warning: {distress_heading(lessons.table)} They include {listing(map(name_of, in_distress), 5)}.")
        basis = reader_of(sides.grader)
        found = comparison.compare_lessons(ledger, sides.baseline, sides.candidate, sides.grader, allowed)
        if report:
            run = rendering.Run.of(sides.files, ReadLog(), by, gates.of_reviews(reviews.summary()))
            banner = banners.of_comparison(found, basis, fail_if_worse)
            page = lesson_pages.page(lessons, run, banner, found, reviews.is_confirmed)
            shared.write_report(report, page, lessons.table.unanswered if auditor.judge else 0)
    else:
        model = shared.load_model(
            model_name, shared.rubric_for(model_name, rubric, label_files), max_calls, concurrency
        )
        reader = flags.reader(model.tasks)
        sample = None
        if label_files:
            tasks, formula = tasks_behind(sides.saved, model.manifest)
            sample = read_sample(label_files, sides.files, reader.options, tasks, formula, rubric)
        table = GradeTable(sample=sample)
        ledger = table.ledger
        replies = Replies()
        for name, record, grade in sides.grades(model, reader):
            counted = reviews.applied(grade)
            table.add(name, counted)
            if report:
                replies.add(name, record, counted)
        sides.account_in(ledger)
        shared.finish_reading(reader, found=True)
        warn_of_unscored(table.unscored, table.first_unscored)
        unanswered = table.unscored if isinstance(model.predictor, Remote) else 0
        basis = basis_of(table, model.manifest)
        found = comparison.compare(table, sides.baseline, sides.candidate, basis, margin, allowed)
        _warn(found, table)
        if report:
            from tutorlens.reports import pages, rendering

            run = rendering.Run.of(sides.files, reader.log, by, gates.of_reviews(reviews.summary()))
            shared.write_report(
                report, pages.compare_page(replies, table, found, basis, run, fail_if_worse), unanswered
            )

    notes = gates.of_reviews(reviews.summary())
    if summary:
        _summarise(summary, found, ledger, basis, notes)
    if as_json:
        print_json(gates.as_json(found, basis, fail_if_worse, reviews.summary()))
    else:
        print_comparison(found, basis, _to_read(found, ledger, with_words=True), notes)
    if fail_if_worse:
        gating.finish(found.decision, gates.of_comparison(found, basis), beside_tables=not as_json)
    shared.finish_asking(unanswered)


def _habit(text: str, kinds: Mapping[str, str]) -> str:
    name = text.strip().replace("_", "-")
    if kinds.get(name) == "incident":
        raise TutorlensError(f"--allow {name}: an incident is never allowed. Dismiss a false one with --reviewed.")
    if name not in kinds:
        raise TutorlensError("--allow: " + unknown("habit", text, [own for own in kinds if kinds[own] == "habit"]))
    return name


def _are_lessons(files: Sequence[str]) -> bool:
    kinds = {audits.are_audits(file) or SIMULATED_COLUMN in saved.first_row(file): file for file in files}
    if len(kinds) > 1:
        raise TutorlensError(
            f"{kinds[True]} holds audited or simulated lessons, and {kinds[False]} doesn't. "
            "Run `tutorlens audit FILE -o OUT.jsonl` on it, and compare that."
        )
    return True in kinds


def _to_read(found: Comparison, ledger: Ledger, with_words: bool) -> list[str]:
    """The candidate's gravest findings, and those behind a failure."""
    rules = found.contrast.rules
    failed = [rules[own.measure]["rule"] if own.measure in rules else own.measure for own in found.decision.failures]
    gravest = [name for name, rule in RULES.items() if rule.sure]
    return gating.findings_to_read(
        ledger.groups[found.contrast.candidate], gravest + failed + list(RULES) * bool(failed), with_words
    )


def _summarise(target: Path, found: Comparison, ledger: Ledger, basis: Basis, notes: Sequence[str]) -> None:
    contrast = found.contrast
    rows = [
        [name, f"{own['baseline']:.2f}", f"{own['candidate']:.2f}", own["verdict"]]
        for name, own in contrast.dimensions.items()
    ]
    table = [["", contrast.baseline, contrast.candidate, "verdict"], *gates.rule_rows(found), *rows]
    points = [*verdicts.reasons(found), *_to_read(found, ledger, with_words=False)]
    closing = [f"Next: {verdicts.next_step(found, basis)}", *notes, gates.of_comparison(found, basis)]
    gating.write_summary(target, summaries.markdown(verdicts.headline(found), points, table, closing))


def _warn(found: Comparison, table: GradeTable) -> None:
    warn_of({NOT_ENGLISH: foreign} if (foreign := table.warnings[NOT_ENGLISH]) else {})
    for line in [*verdicts.doubts(found), *(labels.warnings(table.sample.summary()) if table.sample else ())]:
        note(f"warning: {line}")
