"""A language model as judge: python benchmarks/judge.py [PART...]

Parts: quality (minutes), few (minutes), distil (45 fits of `fast`), throughput (on an idle machine).
"""

import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace
from ratings import JUDGE, replayed

import tutorlens
from tutorlens.core.tasks import DIMENSIONS
from tutorlens.fitting import folds
from tutorlens.labelling.rows import from_grades
from tutorlens.stats import unseen
from tutorlens.stats.evaluation import evaluate
from tutorlens.training import fit, recipes
from tutorlens.training.crossval import FOLDS, cross_validate

sys.path.append(str(Path(__file__).parent.parent / "tests"))


def show(name, core, figures):
    parts = [f"core macro-F1 {core['macro_f1']:.3f} {_span(core['macro_f1_interval'])}"]
    parts += [
        f"{key} {figures[key]:.3f} {_span(figures[f'{key}_interval'])}"
        for key in ("pair_accuracy", "rho", "rate_error")
    ]
    print(f"{name}: {'; '.join(parts)}", flush=True)


def _span(interval):
    return f"[{interval[0]:.3f}, {interval[1]:.3f}]"


def show_grades(name, records, grades, rubric):
    show(name, evaluate(records, grades)["core"], unseen.figures(records, grades, rubric, []))


def quality():
    records = list(tutorlens.read("mrbench"))
    with replayed(records) as recipe:
        bare = tutorlens.load(JUDGE, max_calls=0)
        show_grades("uncalibrated", records, bare.grade(records), bare.manifest.rubric)
        figures = cross_validate(records, recipe, unseen_tutor=True)[0]
        show("calibrated", figures["core"], figures["unseen_tutor"])
        print("error of a difference:", figures["unseen_tutor"]["difference_error"])


def few():
    """Calibrated on 300 replies of the other tutors, on other problems."""
    records = list(tutorlens.read("mrbench"))
    with replayed(records) as recipe:
        small = replace(recipe, judge=replace(recipe.judge, replies=300))

        def graded(others, _, scored):
            with fit.fitted(small.chosen(others), small, DIMENSIONS) as judge:
                return judge.grade(scored)

        show_grades("calibrated on 300", records, _each_tutor_unseen(records, graded), recipe.rubric(DIMENSIONS))


def _each_tutor_unseen(records, graded):
    """`graded` takes the other tutors' training rows, this tutor's, and this tutor's held-out rows."""
    grades = {}
    for training, held_out in folds.splits(records, folds.assign(records, FOLDS, 0)):
        for tutor in sorted({record.tutor for record in records}):
            positions = [index for index in held_out.tolist() if records[index].tutor == tutor]
            others = [record for record in training if record.tutor != tutor]
            own = [record for record in training if record.tutor == tutor]
            grades |= zip(positions, graded(others, own, [records[index] for index in positions]), strict=True)
            print(".", end="", file=sys.stderr, flush=True)
    return [grades[index] for index in range(len(records))]


def distil():
    """Neither the judge nor `fast` sees a human label of the scored tutor, or any row of the scored problems."""
    records = list(tutorlens.read("mrbench"))
    fast = recipes.load("fast", {})
    with replayed(records) as recipe:

        def graded(others, own, scored):
            with fit.fitted(others, recipe, DIMENSIONS) as judge:
                rows = list(from_grades(own, judge.grade(own), with_messages=True))
            with fit.fitted([*others, *tutorlens.read(rows)], fast, DIMENSIONS) as model:
                return model.grade(scored)

        show_grades("fast, distilled", records, _each_tutor_unseen(records, graded), fast.rubric(DIMENSIONS))


def _serve(delay, pipe):
    """In a process of its own, so that it doesn't share the client's interpreter lock."""
    from mock_openai import MockServer

    with MockServer() as server:
        server.delay = delay
        pipe.send(server.url)
        pipe.recv()


def throughput():
    at_once, delay, size = 32, 0.2, 2000
    rows = [{"history": f"Tutor: What is {number} x 8?\nStudent: 5", "reply": "Why?"} for number in range(size)]
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=_serve, args=(delay, theirs), daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"OPENAI_BASE_URL": ours.recv(), "TUTORLENS_CACHE": scratch, "NO_PROXY": "127.0.0.1"}
        start = time.perf_counter()
        tutorlens.load("judge:mock", concurrency=at_once).grade(tutorlens.read(rows))
        rate = size / (time.perf_counter() - start)
    print(f"{rate:.0f} requests a second, {rate * delay / at_once:.2f} of the limit")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, few, distil, throughput)}
    for name in sys.argv[1:] or parts:
        parts[name]()
