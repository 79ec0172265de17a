"""A labelled sample, joined to the grades of its replies."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Literal, NamedTuple

from tutorlens.core import labels
from tutorlens.core.dialogues import reply_id
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.records import Grade, Record
from tutorlens.core.rubrics import Rubric
from tutorlens.core.tasks import TEACHING_COLUMN, Tasks
from tutorlens.stats import raters
from tutorlens.stats.conversations import Place
from tutorlens.stats.correction import Parts
from tutorlens.stats.estimates import LEAST_CONVERSATIONS, Estimate
from tutorlens.stats.figures import LabelSummary
from tutorlens.stats.measures import SCORE, counts_in, labelled_values, measure_of, scope_of
from tutorlens.stats.sums import Frame, Sums

Labeller = Literal["human", "model"]
_MOST_TRUSTED_FIRST: tuple[Labeller, ...] = ("human", "model")
_MOST_NAMED = 20


class _Rating(NamedTuple):
    """One rater's labels for one reply."""

    record: Record
    rater: str
    source: Labeller
    values: dict[str, float]
    # From its text, and then from its `reply_id` column, which outlasts what a spreadsheet does to text.
    ids: tuple[str, str]


class Side(NamedTuple):
    group: str
    frame: Frame
    # The grader's rate of one measure, over all the group's replies.
    rate: Estimate


def _rating(file: str, record: Record, rubric: Rubric, tasks: Tasks) -> _Rating:
    source: Labeller = "model" if labels.is_model_labelled(record) else "human"
    ids = reply_id(record.dialogue.hash, record.reply), labels.cell(record, "reply_id")
    return _Rating(record, labels.rater_of(record) or file, source, labelled_values(record, rubric, tasks), ids)


class LabelledSample:
    def __init__(self, files: Mapping[str, Iterable[Record]], rubric: Rubric, tasks: Tasks) -> None:
        self._tasks = [*tasks, TEACHING_COLUMN]
        self._ratings: list[_Rating] = []
        for file, records in files.items():
            own = [rating for record in records if (rating := _rating(file, record, rubric, tasks)).values]
            if not own:
                raise TutorlensError(
                    f"{file}: has no labels yet. Fill in a column named after a task: {listing(tasks)}. "
                    "Tasks of your own need the --model and --rubric that have them."
                )
            self._ratings += own
        self._wanted = {name for rating in self._ratings for name in rating.ids}
        self._graded: dict[str, list[tuple[Place, Grade]]] = {}
        # The measures whose sample the grader finds unlike the rest.
        self._picked: dict[str, None] = {}

    def see(self, place: Place, grade: Grade) -> None:
        """Every grade must be seen before anything else is asked."""
        name = grade.reply_id or reply_id(grade.history_hash, grade.reply)
        if name in self._wanted:
            self._graded.setdefault(name, []).append((place, grade))

    def _id_of(self, rating: _Rating) -> str | None:
        return next((name for name in rating.ids if name in self._graded), None)

    @cached_property
    def _matched(self) -> dict[str, list[_Rating]]:
        found: dict[str, list[_Rating]] = {}
        for rating in self._ratings:
            if name := self._id_of(rating):
                found.setdefault(name, []).append(rating)
        if not found:
            raise TutorlensError(
                f"no label matches a reply, first {self._ratings[0].record.origin}. Labels join replies by their text "
                "and history, so read the replies with the flags that `label` had, such as --every-turn."
            )
        return found

    def _sums(self, group: str, measure: str, source: Labeller) -> tuple[Sums, Sums]:
        """The labels, as the mean of their raters, and the grader's values on the sample that they are of."""
        labelled = Sums()
        sampled = Sums()
        for name, ratings in self._matched.items():
            own = [rating.values for rating in ratings if rating.source == source]
            given = [values[measure] for values in own if measure in values]
            # A reply that a rater found no mistake in has a score alone, and is part of the sample all the same.
            if not (given or any(SCORE in values for values in own)):
                continue
            for place, grade in self._graded[name]:
                if place.group == group and counts_in(grade, scope_of(measure)):
                    sampled.add(place, [measure_of(grade, measure)])
                    if given:
                        labelled.add(place, [fmean(given)])
        return labelled, sampled

    def _parts(self, side: Side, measure: str, source: Labeller) -> Parts | None:
        labelled, sampled = self._sums(side.group, measure, source)
        if side.frame.conversations_in(labelled) < LEAST_CONVERSATIONS:
            return None
        gap = side.frame.rates(sampled) - side.rate
        found = Parts(side.frame.rates(labelled), gap, gap.clusters / side.rate.clusters, labelled.replies)
        if measure == SCORE and found.looks_picked:
            self._picked[side.group] = None
        return found

    def parts(self, sides: Sequence[Side], measure: str) -> tuple[Labeller, list[Parts]] | None:
        """From the most trusted source that has enough labels for every side, if any has."""
        for source in _MOST_TRUSTED_FIRST:
            found = [own for side in sides if (own := self._parts(side, measure, source))]
            if len(found) == len(sides):
                return source, found
        return None

    def summary(self) -> LabelSummary:
        """Ask for it after the rates, which find out whether the sample looks picked."""
        matched = [rating for ratings in self._matched.values() for rating in ratings]
        unmatched = [rating.record.origin for rating in self._ratings if not self._id_of(rating)]
        agreement = {}
        for task in self._tasks:
            if found := raters.agreement([_by_people(ratings, task) for ratings in self._matched.values()]):
                agreement[task] = found
        graded = [grade for name in self._matched for _, grade in self._graded[name]]
        return LabelSummary(
            source=labels.source_of(rating.record for rating in matched),
            replies=len(graded),
            in_no_rate=sum(not counts_in(grade, "turns") for grade in graded),
            raters=sorted({rating.rater for rating in matched}),
            agreement=agreement,
            unmatched=len(unmatched),
            first_unmatched=unmatched[:_MOST_NAMED],
            looks_picked=list(self._picked),
        )


def _by_people(ratings: Iterable[_Rating], task: str) -> list[str]:
    """One label for each rater."""
    given = {
        own.rater: own.record.labels[task] for own in ratings if own.source == "human" and task in own.record.labels
    }
    return list(given.values())
