"""The reader's figures against the amount of its data: python -m benchmarks.learning_curve

It is scored on the `dev` briefs, with references, and draws docs/learning-curve.svg.
"""

import tempfile
from pathlib import Path
from statistics import fmean

from matplotlib import rcParams
from matplotlib.figure import Figure

from benchmarks.lessons import audited, measures
from tools import labelled
from tools.train_reader import train
from tutorlens.reading import reader

SHARES = (0.125, 0.25, 0.5, 1)
MEASURES = ("verdict right", "bad lessons found", "harmful: found", "sound lessons with a finding")


def figures(share, lessons):
    with tempfile.TemporaryDirectory() as scratch:
        if share < 1:
            train(Path(scratch), share)
        rows = measures(lessons, audited(lessons, reader.load(Path(scratch)) if share < 1 else None, True, False))
    return [fmean(value for _, value in rows[measure]) for measure in MEASURES]


def main():
    lessons = labelled.lessons("dev")
    sizes = [round(share * len(labelled.lessons("train"))) for share in SHARES]
    curves = zip(*(figures(share, lessons) for share in SHARES), strict=True)
    axes = Figure(figsize=(6.5, 3.2), layout="constrained").subplots()
    for measure, curve in zip(MEASURES, curves, strict=True):
        print(measure, *(f"{size}: {value:.3f}" for size, value in zip(sizes, curve, strict=True)), sep=" | ")
        axes.plot(sizes, curve, marker="o", label=measure)
    axes.set(xscale="log", ylim=(0, 1), xlabel="training lessons, with the same share of the other data")
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    rcParams["svg.fonttype"] = "none"
    axes.figure.savefig(Path(__file__).parent.parent / "docs" / "learning-curve.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
