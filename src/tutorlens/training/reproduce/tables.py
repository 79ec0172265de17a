"""A reproduction's tables, in Markdown."""

from collections.abc import Iterator, Mapping, Sequence

from tutorlens.training.reproduce.figures import Reproduction, RowFigures
from tutorlens.training.reproduce.paper import Paper, Table


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _markdown_table(title: str, header: Sequence[str], lines: Sequence[Sequence[object]]) -> Iterator[str]:
    yield from (f"## {title}", "")
    for cells in (header, ["---"] * len(header), *lines):
        yield "| " + " | ".join("–" if cell is None else str(cell).replace("|", "\\|") for cell in cells) + " |"
    yield ""


def _cells(row: RowFigures) -> list[str]:
    encoder = row["encoder"] or "TF-IDF"
    if row["encoder"] != row["paper_encoder"]:
        encoder += f" (in place of {row['paper_encoder']})"
    f1: str = row["status"]
    if interval := row["macro_f1_interval"]:
        f1 = f"{_number(row['macro_f1'])} [{interval[0]:.3f}, {interval[1]:.3f}]"
    ours = {
        "macro_f1": f1,
        "accuracy": _number(row["accuracy"]),
        "training_accuracy": _number(row["training_accuracy"]),
    }
    cells = [row["name"], encoder]
    for name, value in ours.items():
        cells += [value, _number(row["published"].get(name))]
    return cells


def _recall(table: Table, by_name: Mapping[str, RowFigures]) -> Iterator[str]:
    rows = {name: by_name[name]["recall"] for name in table.rows if "recall" in by_name.get(name, {})}
    if rows:
        sizes = {label: size for label, (_, size) in next(iter(rows.values())).items()}
        lines = [
            [label, size, *(_number(rows[name][label][0]) if name in rows else "not run" for name in table.rows)]
            for label, size in sizes.items()
        ]
        yield from _markdown_table(table.title, ["label", "held-out replies", *table.rows], lines)


def markdown(paper: Paper, summary: Reproduction) -> str:
    by_name = {figures["name"]: figures for figures in summary["rows"]}
    lines = [f"# {paper.title}", "", f"`{summary['command']}`", "", f"Signature: `{summary['signature']}`", ""]
    lines += ["Intervals are 95%, from resampling problems. Published figures come from other rows than ours.", ""]
    if dialogues := paper.presets[summary["preset"]].dialogues:
        lines += [f"**This preset fits and scores on {dialogues} dialogues in all, so its scores mean nothing.**", ""]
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
    if paper.recall:
        lines += _recall(paper.recall, by_name)
    differences = [
        [found["question"], "{:+.3f} [{:+.3f}, {:+.3f}]".format(found["difference"], *found["interval"])]
        for found in summary["contrasts"]
    ]
    lines += _markdown_table("Differences", ["question", "macro-F1"], differences) if differences else []
    lines += [f"![{figure.title}]({figure.file})\n" for figure in paper.figures if figure.file in summary["figures"]]
    lines += [f"- Not run: {name}: {figures['reason']}" for name, figures in by_name.items() if "reason" in figures]
    return "\n".join(lines) + "\n"
