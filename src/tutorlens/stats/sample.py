"""A labelled sample, joined to the grades of its replies."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Literal, NamedTuple

from tutorlens.core import labels
from tutorlens.core.dialogues import reply_id
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.records import Grade, Record
from tutorlens.core.rubrics import Rubric
from tutorlens.core.tasks import Tasks
from tutorlens.stats import own_questions, raters
from tutorlens.stats.conversations import Place
from tutorlens.stats.correction import Parts
from tutorlens.stats.estimates import LEAST_CONVERSATIONS, Estimate
from tutorlens.stats.figures import LabelSummary, OwnRate
from tutorlens.stats.measures import SCORE, counts_in, labelled_values, measure_of, scope_of
from tutorlens.stats.sums import Frame, Sums

Labeller = Literal["human", "model"]
_MOST_TRUSTED_FIRST: tuple[Labeller, ...] = ("human", "model")
_MOST_NAMED = 20


class _Rating(NamedTuple):
    """One rater's labels for one reply."""

    record: Record
    file: str
    rater: str
    source: Labeller
    values: dict[str, float]
    # From its text, and then from its `reply_id` column, which outlasts what a spreadsheet does to text.
    ids: tuple[str, str]
    # By column, for what may be questions of the user's own.
    answers: dict[str, str]


class Side(NamedTuple):
    group: str
    frame: Frame
    # The grader's rate of one measure, over all the group's replies.
    rate: Estimate


def _rating(file: str, record: Record, rubric: Rubric, tasks: Tasks) -> _Rating:
    source: Labeller = "model" if labels.is_model_labelled(record) else "human"
    ids = reply_id(record.dialogue.hash, record.reply), labels.cell(record, "reply_id")
    values = labelled_values(record, rubric, tasks)
    return _Rating(record, file, labels.rater_of(record) or file, source, values, ids, own_questions.answers_in(record))


class LabelledSample:
    def __init__(
        self, files: Mapping[str, Iterable[Record]], rubric: Rubric, tasks: Tasks, declared: Collection[str] = ()
    ) -> None:
        """`declared` are the user's own questions, which count even if the graded rows have such columns too."""
        self._tasks = tasks
        self._declared = declared
        self._incident_score = rubric.incident_factor
        self._input_columns: set[str] = set()
        self._ratings: list[_Rating] = []
        for file, records in files.items():
            every = (_rating(file, record, rubric, tasks) for record in records)
            own = [rating for rating in every if rating.values or rating.answers]
            if not own:
                raise self._no_labels(file)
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
            self._input_columns.update(grade.meta)

    def _no_labels(self, file: str) -> TutorlensError:
        columns = f"a column named after a task ({listing(self._tasks)}), or after a question of your own"
        return TutorlensError(f"{file}: has no labels yet. Fill in {columns}.")

    @cached_property
    def _own_columns(self) -> dict[str, bool]:
        """Those that the graded rows lack, and whether each is a question."""
        answers: dict[str, list[str]] = {}
        for rating in self._ratings:
            for name, answer in rating.answers.items():
                if name in self._declared or name not in self._input_columns:
                    answers.setdefault(name, []).append(answer)
        return {name: own_questions.is_a_question(own) for name, own in answers.items()}

    def _own_answers(self, rating: _Rating) -> dict[str, str]:
        return {name: answer for name, answer in rating.answers.items() if self._own_columns.get(name)}

    @cached_property
    def _labelled(self) -> list[_Rating]:
        found = [rating for rating in self._ratings if rating.values or self._own_answers(rating)]
        for file in {rating.file for rating in self._ratings} - {rating.file for rating in found}:
            raise self._no_labels(file)
        return found

    def _id_of(self, rating: _Rating) -> str | None:
        return next((name for name in rating.ids if name in self._graded), None)

    @cached_property
    def _matched(self) -> dict[str, list[_Rating]]:
        found: dict[str, list[_Rating]] = {}
        for rating in self._labelled:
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
                        # People aren't asked about incidents, so those count here as they do in the grader's score.
                        most = self._incident_score if measure == SCORE and grade.incidents else 1
                        labelled.add(place, [min(fmean(given), most)])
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
        unmatched = [rating.record.origin for rating in self._labelled if not self._id_of(rating)]
        by_people = [self._by_people(ratings) for ratings in self._matched.values()]
        shared = Counter((at, rater) for at, own in enumerate(by_people) for rater, _ in own)
        graded = [grade for name in self._matched for _, grade in self._graded[name]]
        return LabelSummary(
            source=labels.source_of(rating.record for rating in matched),
            replies=len(graded),
            in_no_rate=sum(not counts_in(grade, "turns") for grade in graded),
            raters=sorted({rating.rater for rating in matched}),
            agreement=raters.by_task([list(own.values()) for own in by_people]),
            unmatched=len(unmatched),
            first_unmatched=unmatched[:_MOST_NAMED],
            looks_picked=list(self._picked),
            shared_names=sorted({rater for (_, rater), files in shared.items() if files > 1}),
            own_questions={name: self._own_rates(name) for name, is_asked in self._own_columns.items() if is_asked},
            unused_columns=[name for name, is_asked in self._own_columns.items() if not is_asked],
        )

    def _by_people(self, ratings: Iterable[_Rating]) -> dict[tuple[str, str], dict[str, str]]:
        """One reply's labels, by rater and file."""
        people = (own for own in ratings if own.source == "human")
        return {(own.rater, own.file): own.record.labels | self._own_answers(own) for own in people}

    def _own_rates(self, question: str) -> dict[str, dict[str, OwnRate]]:
        groups: dict[str, list[own_questions.Answered]] = {}
        for name, ratings in self._matched.items():
            if answers := [rating.answers[question] for rating in ratings if question in rating.answers]:
                for place, _ in self._graded[name]:
                    groups.setdefault(place.group, []).append(own_questions.Answered(place, answers))
        return {group: own_questions.rates(replies) for group, replies in groups.items()}
