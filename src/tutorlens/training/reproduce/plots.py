"""A paper's figures, with the published values beside ours."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from tutorlens.core.atomic import replacing
from tutorlens.training.reproduce.figures import RowFigures
from tutorlens.training.reproduce.paper import Figure

_CURVE_NAMES = {
    "training_accuracy": "training accuracy",
    "accuracy": "validation accuracy",
    "macro_f1": "validation macro-F1",
}


def _bars(axes: Axes, rows: Sequence[RowFigures]) -> None:
    places = np.arange(len(rows))
    ours = np.array([row["macro_f1"] for row in rows], float)
    bounds = np.array([row["macro_f1_interval"] or (np.nan, np.nan) for row in rows])
    axes.barh(places - 0.2, ours, 0.4, xerr=np.abs(bounds.T - ours), label="ours, with 95% interval")
    axes.barh(places + 0.2, [row["published"].get("macro_f1", np.nan) for row in rows], 0.4, label="published")
    for place in places[np.isnan(ours)]:
        axes.text(0.01, place - 0.2, "not run", va="center")
    names = [f"{textwrap.fill(row['name'], 28)}\n({Path(row['encoder'] or 'TF-IDF').name})" for row in rows]
    axes.set_yticks(places, names, fontsize=8, parse_math=False)
    axes.set(xlabel="macro-F1", xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6))


def _curves(axes: Axes, row: RowFigures, names: Sequence[str]) -> None:
    curve = row.get("curve") or []
    for name in names:
        steps, values = [point["step"] for point in curve], [point[name] for point in curve]
        (line,) = axes.plot(steps, values, marker="o", label=_CURVE_NAMES[name])
        if name in row["published"]:
            axes.axhline(row["published"][name], color=line.get_color(), linestyle="--", label="published, at its best")
    axes.set_xlabel(
        f"optimisation step ({Path(row['encoder'] or '').name}{'' if curve else ', not run'})", parse_math=False
    )


def draw(figure: Figure, rows: Sequence[RowFigures], folder: Path) -> None:
    canvas = Canvas(figsize=(7.5, 4.2), layout="constrained")
    axes = canvas.subplots()
    if figure.curves:
        _curves(axes, rows[0], figure.curves)
    else:
        _bars(axes, rows)
    axes.set_title(figure.title)
    canvas.legend(loc="outside lower center", ncols=2, frameon=False)
    with replacing(folder / figure.file) as draft:
        canvas.savefig(draft, format="png", dpi=110)
