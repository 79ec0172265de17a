"""Is the candidate better than the baseline? docs/compare.md gives the method."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tutorlens.analysis import bootstrap
from tutorlens.analysis.conversations import Place, conversations
from tutorlens.analysis.evaluation import Figures, tasks_of
from tutorlens.analysis.rates import SCORE, measures
from tutorlens.analysis.signature import signature
from tutorlens.errors import TutorlensError, brief, listing
from tutorlens.models.ngrams import Array
from tutorlens.records import RESULT_FORMAT, Grade
from tutorlens.tasks import CORE, TUTOR

BETTER, WORSE, UNCLEAR, TOO_FEW = "better", "worse", "can't tell", "too few dialogues"
SIDES = ("baseline", "candidate")
_FALSE_VERDICTS = 0.04  # a little under the promised 5%, since the t interval is itself approximate
_LEAST_CONVERSATIONS = 8
_SMALLEST_EFFECT = 0.01
_POWER_80 = 0.84


class Sample:
    """The two sides' applicable replies, as numbers."""

    def __init__(self, sided: Iterable[tuple[str, Grade]]) -> None:
        self.places: list[Place] = []
        self.not_applicable = Counter[str]()
        self.tasks: dict[str, tuple[str, ...]] = {}
        self.grader = ""
        values = []
        for side, result in sided:
            if not self.grader:
                self.grader = result.grader
                self.tasks = {task: labels for task, labels in tasks_of([result]).items() if task != TUTOR}
            elif result.grader != self.grader:
                raise TutorlensError(
                    f"the results come from different graders ({listing([self.grader, result.grader])}), "
                    "so a difference may be the graders'. Grade both sides with one model."
                )
            if not result.applicable:
                self.not_applicable[side] += 1
                continue
            try:
                values.append(np.array(measures(result, self.tasks)))
            except KeyError as error:
                raise TutorlensError(
                    f"a result for {brief(result.dialogue_id)} lacks {error}. Grade it again."
                ) from None
            self.places.append(Place(side, result.dialogue_id, result.history_hash, result.turn))
        self.values: Array = np.array(values)


def _contributions(places: Sequence[Place], values: Array) -> tuple[Array, Array]:
    """Each row's weight and weighted values, by (paired or not, side), and whether it is paired.

    Several replies by one side to a shared history count as one.
    """
    cells = Counter((place.group, place.history_hash) for place in places)
    side = np.array([SIDES.index(place.group) for place in places])
    paired = np.array([all((name, place.history_hash) in cells for name in SIDES) for place in places])
    weight = np.where(paired, [1 / cells[place.group, place.history_hash] for place in places], 1.0)
    rows = np.zeros((len(places), 2, 2, 1 + values.shape[1]))
    rows[np.arange(len(places)), (~paired).astype(int), side] = np.column_stack([weight, weight[:, None] * values])
    return rows, paired


def _rates(totals: Array) -> Array:
    """Each side's rates: its paired and unpaired means, weighted by how many comparisons each kind holds."""
    counts, sums = totals[..., :1], totals[..., 1:]
    worth = 2 * counts.prod(axis=-2, keepdims=True) / np.maximum(counts.sum(axis=-2, keepdims=True), 1e-12)
    with np.errstate(invalid="ignore"):
        return np.asarray((worth * sums / np.maximum(counts, 1e-12)).sum(axis=-3) / worth.sum(axis=-3))


def estimate(places: Sequence[Place], values: Array) -> tuple[list[Figures], Figures]:
    """For each column of `values`: both rates, the difference, its interval and a verdict. And the counts."""
    from scipy.special import stdtrit

    rows, paired = _contributions(places, values)
    sums = bootstrap.group_sums(conversations(places), rows)
    usable = (sums[..., 0].sum(axis=0) > 0).all(axis=1)  # unpaired rows on one side alone have nothing to meet
    takes_part: Array = np.asarray(sums[..., 0][:, usable].any(axis=1))
    sums, size = sums[takes_part.any(axis=1)], int(takes_part.sum(axis=0).min())
    baseline, candidate = _rates(sums.sum(axis=0))
    draws = _rates(bootstrap.resample(sums))
    errors = np.nanstd(draws[:, 1] - draws[:, 0], axis=0) * math.sqrt(size / max(size - 1, 1))
    reach = float(stdtrit(max(size - 1, 1), 1 - _FALSE_VERDICTS / 2 / values.shape[1]))
    found = [
        {
            "baseline": float(before),
            "candidate": float(after),
            **_judge(float(after - before), float(error), reach, size),
        }
        for before, after, error in zip(baseline, candidate, errors, strict=True)
    ]
    counts = {"paired": int(paired.sum()), "unpaired": int((~paired).sum()), "conversations": size}
    return found, counts | {"left_out": 0 if usable[1] else counts["unpaired"]}


def _judge(difference: float, error: float, reach: float, size: int) -> Figures:
    is_enough = size >= _LEAST_CONVERSATIONS
    width = reach * error + 1e-9 if is_enough else 2
    low, high = max(-1.0, difference - width), min(1.0, difference + width)
    verdict = BETTER if low > 0 else WORSE if high < 0 else UNCLEAR
    # As data grows, `reach` falls towards the normal quantile, which is about 3 for nine measures.
    needed = size * ((min(reach, 3.2) + _POWER_80) * error / max(abs(difference), _SMALLEST_EFFECT)) ** 2
    more = max(1, math.ceil(max(needed, _LEAST_CONVERSATIONS) - size)) if verdict == UNCLEAR else None
    return {"difference": difference, "interval": (low, high), "verdict": verdict, "more_dialogues": more}


def compare(sample: Sample, names: Sequence[str], grader_error: Mapping[str, float]) -> Figures:
    for side, name in zip(SIDES, names, strict=True):
        if not any(place.group == side for place in sample.places):
            raise TutorlensError(f"{brief(name)} has no applicable reply, so there is nothing to compare.")
    found, counts = estimate(sample.places, sample.values)
    dimensions: dict[str, Any] = dict(zip((SCORE, *sample.tasks), found, strict=True))
    for name, figures in dimensions.items():
        figures["grader_error"] = error = grader_error.get(name)
        figures["within_grader_error"] = None if error is None else abs(figures["difference"]) < error
    return {
        "format": RESULT_FORMAT,
        **dict(zip(SIDES, names, strict=True)),
        "grader": sample.grader,
        "verdict": dimensions[SCORE]["verdict"],
        "dimensions": dimensions,
        "counts": counts | {"not_applicable": sample.not_applicable.total()},
        "signature": signature(grader=sample.grader, draws=bootstrap.DRAWS),
    }


def gate(comparison: Figures, margin: float) -> Figures:
    """Passes only if the intervals of the score and the core dimensions rule out a drop larger than `margin`."""
    gated = {name: figures for name, figures in comparison["dimensions"].items() if name in (SCORE, *CORE)}
    failing = [name for name, figures in gated.items() if figures["interval"][0] < -margin - 1e-6]
    worse = [name for name in failing if gated[name]["verdict"] == WORSE]
    reason = WORSE if worse else TOO_FEW if failing else None
    return {"passed": not failing, "reason": reason, "dimensions": worse or failing, "margin": margin}


def verdict_sentence(comparison: Figures) -> str:
    baseline, candidate, score = comparison["baseline"], comparison["candidate"], comparison["dimensions"][SCORE]
    if score["verdict"] == UNCLEAR:
        return (
            f"Can't tell {candidate} from {baseline}: it would take about {score['more_dialogues']:,} more dialogues."
        )
    doubt = ", though by less than the grader's own error" if score["within_grader_error"] else ""
    return f"{candidate} is {score['verdict']} than {baseline}{doubt}."
