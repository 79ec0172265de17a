"""`compare`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Exit, Option

from tutorlens import pipeline
from tutorlens.analysis import comparison as comparing
from tutorlens.analysis.evaluation import tasks_of
from tutorlens.atomic import write_bytes
from tutorlens.cli import options as shared
from tutorlens.cli.terminal import figure, note, print_json, say, span, table
from tutorlens.errors import TutorlensError, listing
from tutorlens.models.folder import BUNDLED, load, locate, read_manifest
from tutorlens.models.manifest import Manifest
from tutorlens.records import Grade
from tutorlens.tasks import TUTOR


@shared.reads_files
def compare(
    reading: shared.ReadingFlags,
    files: Annotated[list[str] | None, Argument(metavar="FILE", help="Replies or saved results.")] = None,
    baseline: Annotated[str | None, Option(metavar="TUTOR", help="Leave out both names to compare two files.")] = None,
    candidate: Annotated[str | None, Option(metavar="TUTOR", help="The new tutor.")] = None,
    model_name: shared.ModelName = "fast",
    fail_if_worse: Annotated[bool, Option("--fail-if-worse", help="Exit 1 unless a real drop is ruled out.")] = False,
    margin: Annotated[float, Option(help="The largest drop that the gate accepts.")] = 0.05,
    as_json: shared.Json = False,
    report: shared.Report = None,
    by: shared.By = None,
) -> None:
    """Is the new tutor better?"""
    if not 0 <= margin < 1:
        raise TutorlensError("--margin is a share of replies. Give a number from 0 to below 1, such as 0.05.")
    sides, model = pipeline.Sides(files or [], (baseline, candidate), by), load(model_name)
    reader = reading.reader(model.tasks)
    pipeline.check_output(report, sides.files, (".html", ".htm"))
    page = None
    if report:
        from tutorlens.analysis import report as pages

        page = pages.Replies({})

    def observed() -> Iterator[tuple[str, Grade]]:
        for side, record, result in sides.grades(model, reader):
            yield side, result
            if page:
                page.tasks = page.tasks or {
                    task: labels for task, labels in tasks_of([result]).items() if task != TUTOR
                }
                page.add(record, result, sides.names[comparing.SIDES.index(side)])

    sample = comparing.Sample(observed())
    shared.finish_reading(reader, True, fail_if_worse)
    found = comparing.compare(sample, sides.names, _grader_error(sample.grader, model.manifest))
    found["counts"]["skipped"] = reader.log.skipped
    if found["dimensions"]["score"]["grader_error"] is None:
        note(f"warning: the error of {sample.grader} is unknown. Give it as --model, trained with --measure.")
    if left_out := found["counts"]["left_out"]:
        note(f"warning: {left_out:,} replies to histories that only one side answered are not in the comparison.")
    found["gate"] = gate = comparing.gate(found, margin) if fail_if_worse else None
    if page and report:
        write_bytes(report, pages.compare_page(page, found, reader.log.skipped))
    (print_json if as_json else _print)(found)
    if gate and not gate["passed"]:
        where = listing(gate["dimensions"])
        note(f"gate failed: {gate['reason']}: a drop of over {margin:g} is not ruled out in {where}.")
        raise Exit(1)


def _grader_error(grader: str, loaded: Manifest) -> dict[str, float]:
    """Saved results name their grader, whose error is known if it is the loaded or a bundled model."""
    name = grader.partition("@")[0]
    manifest = read_manifest(locate(name)) if name in BUNDLED and grader != loaded.grader else loaded
    return manifest.difference_error if grader == manifest.grader else {}


def _print(found: Any) -> None:
    say(comparing.verdict_sentence(found), "bold")
    say()
    rows = []
    for name, own in found["dimensions"].items():
        verdict = own["verdict"] + "*" * bool(own["within_grader_error"])
        change = [f"{own['difference']:+.3f}", span(own["interval"], "+"), figure(own["grader_error"], 2)]
        rows.append([name, *change, verdict, f"{own['more_dialogues']:,}" if own["more_dialogues"] else ""])
    table(["dimension", "change", "interval", "error", "verdict", "more"], rows)
    say()
    say(
        "{paired:,} paired, {unpaired:,} unpaired and {not_applicable:,} not-applicable replies; "
        "{conversations:,} conversations.".format(**found["counts"])
    )
    say(
        "The intervals hold together at 95%, and cover sampling alone. error: the grader's own measured error "
        "(* the change is smaller). more: further dialogues needed to tell.",
        "dim",
    )
    if found["gate"]:
        say("Gate passed." if found["gate"]["passed"] else f"Gate failed: {found['gate']['reason']}.", "bold")
    say(found["signature"], "dim")
