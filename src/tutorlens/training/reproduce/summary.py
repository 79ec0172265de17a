"""Score a paper's runs, and write its tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from tutorlens.analysis import bootstrap, metrics
from tutorlens.analysis.evaluation import Figures, Scored, evaluate, tasks_of
from tutorlens.analysis.problems import problem_groups
from tutorlens.records import Record
from tutorlens.training.reproduce.paper import Counts, Paper, Table
from tutorlens.training.reproduce.runner import Run

_MEASURES = ("macro_f1", "accuracy", "training_accuracy")


def _scored(run: Run) -> Scored:
    task, results = run.experiment.task, run.results or []
    return Scored(task, tasks_of(results)[task], run.scored, results)


def row(run: Run, paper: Paper) -> Figures:
    experiment, is_encoder = run.experiment, run.recipe.method == "finetune"
    figures: Figures = {"name": experiment.name, "task": experiment.task, "split": experiment.split}
    figures |= dict.fromkeys((*_MEASURES, "macro_f1_interval", "predictions"))
    figures["published"] = dict(zip(_MEASURES, experiment.published, strict=False))
    figures["encoder"] = run.recipe.encoder if is_encoder else None
    figures["paper_encoder"] = paper.presets["paper"].encoders[experiment.encoder] if is_encoder else None
    figures["recipe"] = msgspec.to_builtins(run.recipe)
    if run.results is None:
        return figures | {"status": "not run", "reason": run.not_run}
    figures |= {"status": "no labels", "predictions": run.predictions, "replies": len(run.scored), "curve": run.curve}
    if run.curve:
        figures["training_accuracy"] = max(run.curve, key=lambda point: point["macro_f1"])["training_accuracy"]
    if len(_scored(run).rows):
        found = evaluate(run.scored, run.results)["tasks"][experiment.task]
        figures |= {name: found[name] for name in ("macro_f1", "accuracy", "macro_f1_interval")} | {"status": "done"}
    return figures


def contrast(first: Run, second: Run) -> Figures:
    """The difference in macro-F1. Both runs see the same resamples of problems, so shared rows are paired."""
    groups = bootstrap.number(problem_groups([*first.scored, *second.scored]))
    pair = []
    for run, own in zip((first, second), np.split(groups, [len(first.scored)]), strict=True):
        pair.append(_scored(run).matrices(np.append(own, groups.max())))
    stacked = np.stack(pair, axis=1)
    observed, draws = metrics.macro_f1(stacked.sum(axis=0)), metrics.macro_f1(bootstrap.resample(stacked))
    return {"difference": float(observed[0] - observed[1]), "interval": bootstrap.interval(draws[:, 0] - draws[:, 1])}


def counts(published: Counts, records: Sequence[Record], test: Sequence[Record]) -> list[Figures]:
    ours, tested = Counter(record.tutor for record in records), Counter(record.tutor for record in test)
    return [
        {"tutor": tutor, "train": ours[tutor], "published_train": count}
        | {"test": tested.get(tutor), "published_test": published.published_test[tutor]}
        for tutor, count in published.published.items()
    ]


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _markdown_table(title: str, header: Sequence[str], lines: Sequence[Sequence[object]]) -> Iterator[str]:
    yield from (f"## {title}", "")
    for cells in (header, ["---"] * len(header), *lines):
        yield "| " + " | ".join("–" if cell is None else str(cell).replace("|", "\\|") for cell in cells) + " |"
    yield ""


def _cells(figures: Figures) -> list[str]:
    encoder = figures["encoder"] or "TF-IDF"
    if figures["encoder"] != figures["paper_encoder"]:
        encoder += f" (in place of {figures['paper_encoder']})"
    ours = {name: _number(figures[name]) for name in _MEASURES}
    if figures["status"] == "done":
        ours["macro_f1"] += " [{:.3f}, {:.3f}]".format(*figures["macro_f1_interval"])
    else:
        ours["macro_f1"] = figures["status"]
    pairs = [cell for name in _MEASURES for cell in (ours[name], _number(figures["published"].get(name)))]
    return [figures["name"], encoder, *pairs]


def markdown(paper: Paper, summary: Mapping[str, Any]) -> str:
    by_name = {figures["name"]: figures for figures in summary["rows"]}
    lines = [f"# {paper.title}", "", f"`{summary['command']}`", "", f"Signature: `{summary['signature']}`", ""]
    lines += ["Intervals are 95%, from resampling problems. Published figures come from other rows than ours.", ""]
    changes = ", ".join(f"`{key}={value}`" for key, value in summary["settings"].items())
    lines += [f"Changed from the paper's recipe, in every table: {changes}.", ""] if changes else []
    if paper.counts:
        header = ["tutor", "train", "published", "test", "published"]
        lines += _markdown_table(paper.counts.title, header, [list(line.values()) for line in summary["counts"]])
    on_test = Table("On the test files", [name for name, figures in by_name.items() if figures["split"] == "test"])
    header = ["row", "model", "macro-F1", "published", "accuracy", "published", "training accuracy", "published"]
    for table in (*paper.tables, on_test):
        if cells := [_cells(by_name[name]) for name in table.rows if name in by_name]:
            lines += _markdown_table(table.title, header, cells)
    differences = [
        [found["question"], "{:+.3f} [{:+.3f}, {:+.3f}]".format(found["difference"], *found["interval"])]
        for found in summary["contrasts"]
    ]
    lines += _markdown_table("Differences", ["question", "macro-F1"], differences) if differences else []
    lines += [f"![{figure.title}]({figure.file})\n" for figure in paper.figures if figure.file in summary["figures"]]
    lines += [f"- Not run: {name}: {figures['reason']}" for name, figures in by_name.items() if "reason" in figures]
    return "\n".join(lines) + "\n"
