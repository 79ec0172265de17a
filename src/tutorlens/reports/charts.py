"""The lines of a page's charts. Places are percentages of a chart's width."""

import math
from collections.abc import Mapping
from statistics import median
from typing import NamedTuple

from tutorlens.core.tasks import title_of
from tutorlens.stats.changes import ERRORS_TO_OUTLAST
from tutorlens.stats.figures import Change, Interval, TaskFigures
from tutorlens.stats.measures import SCORE
from tutorlens.stats.table import Rate

_NO_INTERVAL = (-1.0, 1.0)
_WEAK_GAP = 0.15
MOODS = {"better": "good", "worse": "bad"}


class Line(NamedTuple):
    name: str
    figure: str
    # Below the figure.
    detail: str
    point: float
    sampling: Interval | None = None
    error: Interval | None = None
    # A second mark, such as zero or the labels' own rate.
    tick: float | None = None
    verdict: str = ""
    mood: str = ""
    definition: str = ""


def _placed(interval: Interval | None, low: float = 0.0, high: float = 1.0) -> Interval | None:
    if interval is None:
        return None
    start, end = (round(100 * (min(max(value, low), high) - low) / (high - low), 1) for value in interval)
    return start, end


def _range(interval: Interval | None) -> str:
    return f"range {100 * interval[0]:.0f}–{100 * interval[1]:.0f}" if interval else "too few for a range"


def rate_line(name: str, rate: Rate, error: float | None) -> Line:
    """Two bands of error overlap exactly when the gap between their rates is too small for a verdict."""
    reach = ERRORS_TO_OUTLAST * error / 2 if error is not None and rate.rests_on == "grader" else None
    band = None if reach is None else (rate.value - reach, rate.value + reach)
    detail = _range(rate.interval) + (", corrected by labels" if rate.rests_on != "grader" else "")
    return Line(name, f"{rate.value:.0%}", detail, 100 * rate.value, _placed(rate.interval), _placed(band))


def _bar_to_clear(change: Change) -> float | None:
    error = change["grader_error"]
    return ERRORS_TO_OUTLAST * error if error is not None and change["rests_on"] == "grader" else None


def reach_of(changes: Mapping[str, Change]) -> float:
    """How far the chart runs either side of zero: a round figure that holds every mark."""
    marks = [0.05]
    for change in changes.values():
        marks += [abs(change["difference"]), _bar_to_clear(change) or 0]
        marks += [] if change["interval"] == _NO_INTERVAL else map(abs, change["interval"])
    return min(math.ceil(10.5 * max(marks)) / 10, 1.0)


def change_line(measure: str, change: Change, reach: float, definition: str) -> Line:
    interval = None if change["interval"] == _NO_INTERVAL else change["interval"]
    bar = _bar_to_clear(change)
    details = [f"{change['baseline']:.0%} → {change['candidate']:.0%}"]
    details.append(f"range {100 * interval[0]:+.0f} to {100 * interval[1]:+.0f}" if interval else "too few for a range")
    if change["rests_on"] != "grader":
        details.append("corrected by labels")
    else:
        details.append("grader's error unknown" if bar is None else f"grader's error ±{100 * bar:.0f}")
    return Line(
        title_of(measure),
        f"{100 * change['difference']:+.0f}",
        "\n".join(details),
        point=50 + 50 * change["difference"] / reach,
        sampling=_placed(interval, -reach, reach),
        error=None if bar is None else _placed((-bar, bar), -reach, reach),
        tick=50,
        verdict=change["verdict"],
        mood=MOODS.get(change["verdict"], ""),
        definition=definition,
    )


def labelled_lines(figures: TaskFigures) -> list[Line]:
    """The grader's rate for each tutor, with the labels' rate and range."""
    lines = []
    for name, own in figures["tutors"].items():
        detail = f"labels {own['human']:.0%}, {_range(own['human_interval'])}"
        line = Line(name, f"{own['predicted']:.0%}", detail, 100 * own["predicted"])
        lines.append(line._replace(sampling=_placed(own["human_interval"]), tick=100 * own["human"]))
    return lines


class Cell(NamedTuple):
    figure: str
    # Its rate, less its column's median.
    gap: float

    @property
    def is_weak(self) -> bool:
        return self.gap < -_WEAK_GAP


def grid(rates: Mapping[str, Mapping[str, Rate]]) -> dict[str, dict[str, Cell]]:
    """By group, and then by measure."""
    measures = {measure for own in rates.values() for measure in own}
    medians = {name: median(own[name].value for own in rates.values() if name in own) for name in measures}
    return {
        group: {name: Cell(f"{rate.value:.0%}", rate.value - medians[name]) for name, rate in own.items()}
        for group, own in rates.items()
    }


def weak_point(cells: Mapping[str, Mapping[str, Cell]]) -> str:
    """Of the last group, which has the lowest score."""
    name, own = list(cells.items())[-1]
    lowest = f"{name} scores lowest, at {own[SCORE].figure}."
    weakest = min(own.keys() - {SCORE}, key=lambda measure: (own[measure].gap, measure), default=None)
    if weakest is None or own[weakest].gap >= 0:
        return lowest
    return f"{lowest} It is furthest behind on “{title_of(weakest).lower()}”, at {own[weakest].figure}."
