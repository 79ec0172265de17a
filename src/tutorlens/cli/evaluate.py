"""`evaluate`, and the printing of figures that `crossval` shares."""

from collections.abc import Sequence
from typing import Annotated

from typer import Option

from tutorlens import pipeline
from tutorlens.analysis import evaluation
from tutorlens.analysis.evaluation import Figures
from tutorlens.analysis.problems import problem_of
from tutorlens.analysis.rates import UNNAMED
from tutorlens.analysis.signature import signature
from tutorlens.atomic import write_bytes
from tutorlens.cli import options as shared
from tutorlens.cli.terminal import figure, note, print_json, say, span, table
from tutorlens.errors import TutorlensError, listing
from tutorlens.formats import saved
from tutorlens.models.folder import BUNDLED, load, locate, read_manifest
from tutorlens.models.manifest import Manifest
from tutorlens.records import RESULT_FORMAT, Record, Result
from tutorlens.tasks import TUTOR

_WIDEST_MATRIX = 9


@shared.reads_files
def evaluate(
    reading: shared.ReadingFlags,
    files: shared.Files,
    model_name: Annotated[
        str | None, Option("--model", metavar="M", help="fast (default), accurate, or a folder.")
    ] = None,
    predictions: Annotated[str | None, Option(metavar="P", help="Score saved results, not a model.")] = None,
    against: Annotated[
        str | None, Option(metavar="P", help="Another grader's saved results, for a paired test.")
    ] = None,
    distinct: Annotated[bool, Option("--distinct", help="Identify tutors as `identify --distinct` does.")] = False,
    as_json: shared.Json = False,
    report: shared.Report = None,
) -> None:
    """How well does a model match the labels?"""
    if predictions and (model_name or distinct):
        raise TutorlensError("--predictions scores results as they were saved. Leave out --model and --distinct.")
    pipeline.check_output(report, files, (".html", ".htm"))
    model = None if predictions else load(model_name or "fast")
    stored = list(saved.read([predictions])) if predictions else []
    tasks = model.manifest.tasks if model else evaluation.tasks_of(result for _, result in stored)
    graded = {task: labels for task, labels in tasks.items() if task != TUTOR}
    reader = reading.reader(graded)
    records = evaluation.labelled(shared.read_all(reader, files), tasks)
    warnings = []
    if model:
        results = pipeline.predict_all(model, records, distinct, any(r.tutor in model.tutors for r in records))
    else:
        results, spare = evaluation.join(records, stored, str(predictions))
        warnings += [f"{spare} predictions match no labelled reply, and are left out."] if spare else []
    grader = _only_grader(results)
    found: Figures = {"format": RESULT_FORMAT, "grader": grader, "signature": signature(records, grader=grader)}
    found |= evaluation.evaluate(records, results)
    found["trained_on"] = seen = _trained_on(records, grader, model.manifest if model else None)
    if seen:
        warnings.append(
            f"the model was trained on the problems of {seen} of these {len(records)} replies, so these figures "
            "flatter it. Use new data, or `tutorlens crossval`."
        )
    found["warnings"] = warnings + found["warnings"]
    if against:
        others = evaluation.join(records, saved.read([against]), against)[0]
        found["against"] = {"grader": _only_grader(others), "tasks": evaluation.paired_test(records, results, others)}
    if report:
        from tutorlens.analysis import report as pages

        page = pages.Replies(graded)
        for record, result in zip(records, results, strict=True):
            page.add(record, result, record.tutor or UNNAMED)
        write_bytes(report, pages.evaluate_page(page, found, reader.log.skipped))
    show(found, as_json)


def _only_grader(results: Sequence[Result]) -> str:
    graders = sorted({result.grader for result in results})
    if len(graders) > 1:
        raise TutorlensError(
            f"the results mix graders ({listing(graders)}). Score one, and give the other as --against."
        )
    return graders[0]


def _trained_on(records: Sequence[Record], grader: str, manifest: Manifest | None) -> int | None:
    """None if the grader of saved results isn't at hand."""
    if manifest is None and (name := grader.partition("@")[0]) in BUNDLED:
        manifest = read_manifest(locate(name))
    if manifest is None or manifest.grader != grader:
        return None
    problems = set(manifest.problems)
    return sum(problem_of(record.dialogue) in problems for record in records)


def show(found: Figures, as_json: bool) -> None:
    for warning in found["warnings"]:
        note(f"warning: {warning}")
    if as_json:
        print_json(found)
        return
    tasks = found["tasks"] | ({"tutor, assigned": found["assigned"]} if "assigned" in found else {})
    for task, figures in tasks.items():
        _print_details(task, figures)
    say(f"{found['replies']:,} replies on {found['problems']:,} problems", "bold")
    rows = []
    for task, own in tasks.items():
        name, view = (f"{task} (y/n)", own["lenient"]) if own["plain_labels"] else (task, own)
        others = (own["majority"]["macro_f1"], own["auc"], own["calibration_error"])
        rows.append([name, figure(view["macro_f1"]), span(view["macro_f1_interval"]), *map(figure, others)])
    if core := found["core"]:
        rows.append(["core mean", figure(core["macro_f1"]), span(core["macro_f1_interval"]), "", "", ""])
    table(["task", "macro-F1", "95% interval", "majority", "AUC", "calib."], rows)
    if "against" in found:
        say()
        say(f"Macro-F1 of {found['grader']} minus {found['against']['grader']}", "bold")
        tested = found["against"]["tasks"].items()
        rows = [
            [task, f"{own['difference']:+.3f}", span(own["interval"], "+"), figure(own["p_value"])]
            for task, own in tested
        ]
        table(["task", "difference", "95% interval", "p"], rows)
    if "unseen_tutor" in found:
        _print_unseen(found["unseen_tutor"])
    say(found["signature"], "dim")


def _print_details(task: str, figures: Figures) -> None:
    say(task, "bold")
    views = {"exact": figures, "lenient": figures["lenient"], "majority": figures["majority"]}
    for name, view in views.items():
        if view:
            within = span(view["accuracy_interval"]) if "accuracy_interval" in view else ""
            say(f"{name:8}  macro-F1 {figure(view['macro_f1'])}  accuracy {figure(view['accuracy'])} {within}")
    has_matrix = len(figures["labels"]) <= _WIDEST_MATRIX
    rows = [
        [
            f"{number} {label}",
            *(figure(own[name], 2) for name in ("precision", "recall", "f1")),
            *(counts if has_matrix else []),
        ]
        for number, ((label, own), counts) in enumerate(
            zip(figures["classes"].items(), figures["confusion"], strict=True), 1
        )
    ]
    table(
        ["true label", "prec.", "rec.", "F1", *(f"→{number}" for number in range(1, len(rows) + 1) if has_matrix)], rows
    )
    if figures["tutors"]:
        say()
        rates = [
            [name or UNNAMED, own["replies"], figure(own["predicted"], 2), figure(own["human"], 2)]
            for name, own in figures["tutors"].items()
        ]
        table(["tutor", "replies", "predicted rate", "labelled rate"], rates)
    say()


def _print_unseen(unseen: Figures) -> None:
    names = ("pair_accuracy", "rho", "rate_error")
    say()
    say("With the tutor left out of training too", "bold")
    errors = unseen["difference_error"]
    rows = [
        [task, *(figure(own[name]) for name in names), figure(errors[task])] for task, own in unseen["tasks"].items()
    ]
    table(["task", "pair accuracy", "ρ", "rate error", "difference error"], rows)
    for figures, shown in ((unseen, names), (unseen["unknown"] or {}, ("catches_new", "rejects_known"))):
        for name in filter(figures.__contains__, shown):
            title = f"mean {name}" if figures is unseen else f"unknown {name}"
            say(f"{title.replace('_', ' ')}: {figure(figures[name])} {span(figures[f'{name}_interval'])}")
