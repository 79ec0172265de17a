"""Do verdicts on unseen tutors hold? python benchmarks/verdicts.py [fast] [judge]

Each pair of the eight tutors who answer all of MRBench is graded by models that saw neither of them, nor the problem.
The grader's error comes from the pairs that hold neither. `fast` takes 60 fits.
"""

import sys
from itertools import combinations

import numpy as np
from msgspec.structs import replace
from ratings import replayed
from scipy import stats

import tutorlens
from tutorlens.core.tasks import CORE, DIMENSIONS
from tutorlens.fitting import folds
from tutorlens.labelling.drawing import draw, id_of
from tutorlens.stats import unseen
from tutorlens.stats.basis import Basis
from tutorlens.stats.comparison import compare
from tutorlens.stats.sample import LabelledSample
from tutorlens.stats.table import GradeTable
from tutorlens.training import left_out, recipes
from tutorlens.training.crossval import FOLDS

LABELLED_CONVERSATIONS = 60
SAMPLES = 25


def graded_pairs(records, recipe):
    """By pair of tutors: their records, and the grades."""
    pairs = {}
    for own, grades in left_out.together(records, recipe, DIMENSIONS, folds.assign(records, FOLDS, recipe.seed)):
        for pair in combinations(sorted({record.tutor for record in own}), 2):
            kept = [both for both in zip(own, grades, strict=True) if both[0].tutor in pair]
            pairs[pair] = tuple(zip(*kept, strict=True))
    return pairs


def changes(pair, grades, errors, sample=None):
    table = GradeTable(sample=sample)
    for grade in grades:
        table.add(grade.tutor, replace(grade, grader="folds"))
    return compare(table, *pair, Basis("", errors)).contrast.dimensions


def human_differences(pair, records, task):
    """One for each history."""
    said_yes = {}
    for record in records:
        said_yes.setdefault(record.dialogue.hash, {}).setdefault(record.tutor, []).append(record.labels[task] == "Yes")
    return np.array([np.mean(own[pair[1]]) - np.mean(own[pair[0]]) for own in said_yes.values()])


def without_labels(name, pairs, judged, rubric):
    tallies = {"sampling alone": np.zeros(2, int), "beyond the grader's error": np.zeros(2, int)}
    for pair in judged:
        records, grades = pairs[pair]
        errors = unseen.difference_errors(
            [own for other, own in pairs.items() if not {*other} & {*pair}], rubric, "human"
        )
        for tally, known in zip(tallies.values(), ({}, errors), strict=True):
            found = changes(pair, grades, known)
            for task in CORE:
                sign = {"better": 1, "worse": -1, "can't tell": 0}[found[task]["verdict"]]
                tally += abs(sign), sign * human_differences(pair, records, task).mean() < 0
    for rule, (given, opposite) in tallies.items():
        print(f"{name}, {rule}: {given} verdicts of {len(judged) * len(CORE)}, {opposite} opposite", flush=True)


def with_labels(name, pairs, judged, rubric):
    """The labels alone get a paired t interval."""
    rows = []
    for number, pair in enumerate(judged):
        records, grades = pairs[pair]
        truth = {task: human_differences(pair, records, task).mean() for task in CORE}
        for seed in range(number * SAMPLES, (number + 1) * SAMPLES):
            drawn = set(map(id_of, draw(records, 2 * LABELLED_CONVERSATIONS, seed)))
            labelled = [record for record in records if id_of(record) in drawn]
            found = changes(pair, grades, {}, LabelledSample({"": labelled}, rubric, DIMENSIONS))
            for task in CORE:
                low, high = found[task]["interval"]
                own = human_differences(pair, labelled, task)
                alone = 2 * stats.t.ppf(0.975, len(own) - 1) * stats.sem(own)
                rows.append((low <= truth[task] <= high, high - low, alone))
    held, widths, alone = np.array(rows).T
    wider = widths > 1.05 * alone
    print(
        f"{name}, {LABELLED_CONVERSATIONS} labelled conversations: {held.mean():.3f} of {len(held)} intervals hold the "
        f"human difference; ±{widths.mean() / 2:.3f} against ±{alone.mean() / 2:.3f} from the labels alone; "
        f"{wider.sum()} are over 1.05 times as wide, the widest of them ±{widths[wider].max(initial=0) / 2:.3f}"
    )


def measure(name, records, recipe):
    pairs = graded_pairs(records, recipe)
    judged = [pair for pair in pairs if "Novice" not in pair]
    for part in (without_labels, with_labels):
        part(name, pairs, judged, recipe.rubric(DIMENSIONS))


if __name__ == "__main__":
    mrbench = list(tutorlens.read("mrbench"))
    for chosen in sys.argv[1:] or ["fast", "judge"]:
        if chosen == "judge":
            with replayed(mrbench) as calibration:
                measure(chosen, mrbench, calibration)
        else:
            measure(chosen, mrbench, recipes.load(chosen, {}))
