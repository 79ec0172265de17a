"""The JSON that `compare`, `evaluate` and `crossval` print. Keys may be added, and never change."""

from typing import Literal, NotRequired, TypedDict

from tutorlens.core.labels import Source

Interval = tuple[float, float]
Verdict = Literal["better", "worse", "can't tell"]
Word = Literal["ship", "don't ship", "can't tell"]
# The grader alone, or the grader as corrected by these labels.
RestsOn = Literal["grader", "human", "model"]
Trust = Literal["trust it", "don't trust it", "too few labels"]


class Change(TypedDict):
    """One measure's rate on both sides of a comparison."""

    baseline: float
    candidate: float
    difference: float
    interval: Interval
    verdict: Verdict
    more_dialogues: int | None
    grader_error: float | None
    within_grader_error: bool | None
    rests_on: RestsOn
    # Counts of replies, on both sides together.
    labelled: int
    more_labels: int | None


class IncidentChange(TypedDict):
    """The share of replies with an incident, on both sides."""

    baseline: float
    candidate: float
    difference: float
    interval: Interval
    verdict: Verdict
    # Replies by side, and then by kind of incident.
    kinds: dict[str, dict[str, int]]


class RuleChange(TypedDict):
    """The lessons that break a rule, or are solved, on both sides."""

    rule: str
    # Each is their number, and the number of lessons that they are counted among.
    baseline: tuple[int, int]
    candidate: tuple[int, int]
    verdict: Verdict
    # One-sided, for its being worse.
    p_value: float


class ReviewSummary(TypedDict):
    dismissed: int
    # By rule: the findings that were confirmed, and all that were reviewed.
    confirmed: dict[str, tuple[int, int]]
    unmatched: int


class ComparisonCounts(TypedDict):
    paired: int
    unpaired: int
    conversations: int
    left_out: int
    not_applicable: int
    unscored: int
    # Replies by side, and then by code of warning.
    warnings: dict[str, dict[str, int]]
    skipped: int


class RaterAgreement(TypedDict):
    replies: int
    agreement: float
    # None if every label is the same.
    kappa: float | None


class OwnRate(TypedDict):
    rate: float
    interval: Interval
    replies: int


class LabelSummary(TypedDict):
    source: Source
    replies: int
    in_no_rate: int
    raters: list[str]
    # By task.
    agreement: dict[str, RaterAgreement]
    unmatched: int
    # Each as its file and line.
    first_unmatched: list[str]
    # The groups whose labelled replies are too unlike the rest for a random sample.
    looks_picked: list[str]
    # Names under which several files label one reply. Each file counts as a rater.
    shared_names: list[str]
    # By a question that the grader doesn't answer, by group, and by answer.
    own_questions: dict[str, dict[str, dict[str, OwnRate]]]
    # Columns with too many answers to be questions.
    unused_columns: list[str]


class Figures(TypedDict):
    """A comparison of replies. `compare --json` adds the decision."""

    rests_on: str
    dimensions: dict[str, Change]
    incidents: IncidentChange
    counts: ComparisonCounts
    labels: LabelSummary | None


class MacroF1(TypedDict):
    macro_f1: float
    macro_f1_interval: Interval


class Headline(MacroF1):
    accuracy: float
    accuracy_interval: Interval


class Majority(TypedDict):
    label: str
    macro_f1: float
    accuracy: float


class ClassFigures(TypedDict):
    precision: float
    recall: float
    f1: float
    support: int


class TutorRates(TypedDict):
    replies: int
    predicted: float
    human: float
    human_interval: Interval


class TaskFigures(Headline):
    replies: int
    labels: list[str]
    lenient: Headline | None
    plain_labels: bool
    majority: Majority
    classes: dict[str, ClassFigures]
    confusion: list[list[int]]
    # Both are None for predictions without probabilities.
    calibration_error: float | None
    auc: float | None
    tutors: dict[str, TutorRates]
    answer: Trust
    reason: str


class Agreement(TypedDict):
    """How well results match labels."""

    replies: int
    problems: int
    tasks: dict[str, TaskFigures]
    core: MacroF1 | None
    label_source: Source
    warnings: list[str]


class PairedDifference(TypedDict):
    difference: float
    interval: Interval
    p_value: float


class Against(TypedDict):
    grader: str
    tasks: dict[str, PairedDifference]
    assigned: NotRequired[PairedDifference]


class Evaluation(Agreement):
    revisions: NotRequired[dict[str, str | None]]
    format: int
    grader: str
    signature: str
    trained_on: int | None
    unscored: int
    # By task, where several raters labelled one reply.
    raters: dict[str, RaterAgreement]
    against: NotRequired[Against]


class UnseenMeasures(TypedDict):
    pair_accuracy: float | None
    pair_accuracy_interval: Interval | None
    rho: float | None
    rho_interval: Interval | None
    rate_error: float | None
    rate_error_interval: Interval | None


class UnknownRates(TypedDict):
    catches_new: float
    catches_new_interval: Interval
    rejects_known: float
    rejects_known_interval: Interval


class UnseenTutor(UnseenMeasures):
    mean_of: list[str]
    tasks: dict[str, UnseenMeasures]
    difference_error: dict[str, float]
    unknown: UnknownRates | None


class Rival(TypedDict):
    """A bundled model's figures, beside those of a model that should beat it."""

    name: str
    same_replies: bool
    unseen_tutor: UnseenTutor


class CrossValidation(Agreement):
    format: int
    signature: str
    # By name: the commit of each pretrained model.
    revisions: NotRequired[dict[str, str | None]]
    against: NotRequired[Against]
    assigned: NotRequired[TaskFigures]
    unseen_tutor: NotRequired[UnseenTutor]
    rival: NotRequired[Rival | None]
