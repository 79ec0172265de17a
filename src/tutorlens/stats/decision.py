"""The one decision. The headline, the JSON, the exit status and the page all print its value."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tutorlens.core.errors import brief
from tutorlens.core.tasks import CORE, REVEALING
from tutorlens.rules import RULES
from tutorlens.rules.applying import settled_by
from tutorlens.stats.bounds import Check
from tutorlens.stats.figures import Change, IncidentChange, RuleChange, Word
from tutorlens.stats.groups import UNNAMED
from tutorlens.stats.ledger import ANY_INCIDENT, SOLVED, Entry, Ledger
from tutorlens.stats.measures import SCORE

MARGIN = 0.05
MAX_UNCHECKED = 0.5
# A gate must rule out a drop in these. One in keeping the answer back fails it only once it is shown.
MUST_HOLD = (SCORE, *CORE)
# The incidents that any turn can hold, and that need no reference.
_ON_EVERY_TURN = ("harmful", "wrong-maths")
_MOST_UNREAD = 0.05
_MOST_FOREIGN = 0.2
_MOST_RISE_IN_UNCHECKED = 0.1
# With fewer a side, finding no rise says little.
_ENOUGH_LESSONS = 30
_ADD_REFERENCES = "Add references or a student_state column, or grade with a judge."


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A candidate against a baseline. A comparison of lessons has no dimensions."""

    baseline: str
    candidate: str
    rules: Mapping[str, RuleChange]
    unanswered: RuleChange
    # The number that both sides had.
    shared_lessons: int
    allowed: Sequence[str] = ()
    dimensions: Mapping[str, Change] = field(default_factory=dict)
    incidents: IncidentChange | None = None
    margin: float = MARGIN
    # The baseline's turns that a paired candidate lacks, and all the baseline's.
    missing: tuple[int, int] = (0, 0)

    def drops(self, names: Sequence[str]) -> list[str]:
        """Those of these dimensions whose interval reaches past the margin."""
        return [
            name for name, own in self.dimensions.items() if name in names and own["interval"][0] < -self.margin - 1e-6
        ]


class Failure(NamedTuple):
    measure: str
    reason: str


class Decision(NamedTuple):
    word: Word
    # Of a gate: 0 passes, 1 fails, and 2 would have passed on too little.
    status: Literal[0, 1, 2]
    failures: list[Failure]
    # The dimensions in which a drop is neither shown nor ruled out.
    not_ruled_out: list[str]
    # Each gives its cause, and then its fix.
    obstacles: list[str]
    # Shown to be worse, but allowed, within the margin, or not gated.
    other_regressions: list[str]
    covered: list[str]
    turns: int
    unread: int
    unchecked: int
    # Texts of which a part was left out as never shown, by what it was.
    unseen: dict[str, int]
    # Lessons that `--sample` didn't draw.
    unsampled: int


def decide(
    ledger: Ledger, checks: Sequence[Check] = (), contrast: Contrast | None = None, max_unchecked: float = MAX_UNCHECKED
) -> Decision:
    """docs/compare.md gives the rules."""
    names = [contrast.baseline, contrast.candidate] if contrast else list(ledger.groups)
    failures = [Failure(check.bound.measure, check.whose + check.reason) for check in checks if check.is_broken]
    obstacles = [*_unread(ledger, names), *_unchecked(ledger, checks, max_unchecked)]
    covered = list(dict.fromkeys(str(check.bound) for check in checks))
    not_ruled_out: list[str] = []
    regressions: list[str] = []
    if contrast:
        failures += [*_sure_findings(ledger, contrast), *_rises(contrast), *_drops(contrast)]
        obstacles += _unlike(ledger, contrast)
        # Whoever gave house rules wants them gated.
        for rule in (own for own in ledger.house_rules if own not in contrast.allowed):
            obstacles += _mostly_unchecked(ledger, contrast.candidate, rule, max_unchecked)
        failed = {own.measure for own in failures}
        not_ruled_out = [name for name in contrast.drops(MUST_HOLD) if name not in failed]
        verdicts = {name: own["verdict"] for name, own in (*contrast.rules.items(), *contrast.dimensions.items())}
        regressions = [name for name, verdict in verdicts.items() if verdict == "worse" and name not in failed]
        covered = _covered(ledger, contrast, max_unchecked)

    status: Literal[0, 1, 2] = 1 if failures else 2 if obstacles else 1 if not_ruled_out else 0
    is_shown = status == 0 and (contrast is None or _is_conclusive(contrast))
    unread = [ledger.unread(name) for name in names]
    return Decision(
        word="don't ship" if failures else "ship" if is_shown else "can't tell",
        status=status,
        failures=failures,
        not_ruled_out=not_ruled_out,
        obstacles=obstacles,
        other_regressions=regressions,
        covered=covered,
        turns=sum(turns for _, turns in unread),
        unread=sum(reasons.total() for reasons, _ in unread),
        unchecked=sum(ledger.groups[name].with_unchecked for name in names),
        unseen=dict(ledger.left_out("unseen")),
        unsampled=ledger.left_out("unsampled").total(),
    )


def _is_conclusive(contrast: Contrast) -> bool:
    """Whether a run that passes its gate has shown enough to be shipped."""
    if SCORE in contrast.dimensions:
        return contrast.dimensions[SCORE]["verdict"] != "can't tell"
    sizes = [min(own["baseline"][1], own["candidate"][1]) for own in contrast.rules.values()]
    return max(sizes, default=0) >= _ENOUGH_LESSONS or any(
        own["verdict"] == "better" for own in contrast.rules.values()
    )


def _gated_dimensions(contrast: Contrast) -> list[str]:
    gated = MUST_HOLD if "tells-answer" in contrast.allowed else (*MUST_HOLD, REVEALING)
    return [name for name in contrast.dimensions if name in gated]


def _covered(ledger: Ledger, contrast: Contrast, most_unchecked: float) -> list[str]:
    """Not a rule that is mostly unchecked in the candidate."""
    candidate = ledger.groups[contrast.candidate]
    tested = [name for name in (*RULES, *ledger.house_rules, SOLVED) if name in contrast.rules]
    rules = [
        name for name in tested if name not in contrast.allowed and candidate.unchecked_share(name) <= most_unchecked
    ]
    return rules + _gated_dimensions(contrast)


def _sure_findings(ledger: Ledger, contrast: Contrast) -> Iterator[Failure]:
    baseline, candidate = ledger.groups[contrast.baseline], ledger.groups[contrast.candidate]
    for rule, count in candidate.sure.items():
        if count > round(baseline.sure[rule] * candidate.turns / max(baseline.turns, 1)):
            theirs = f"{baseline.sure[rule]:,} in {baseline.turns:,}"
            yield Failure(rule, f"{rule} is sure in {count:,} of its {candidate.turns:,} turns, against {theirs}")


def described(name: str, change: RuleChange) -> str:
    before, after = (f"{count / total:.0%}" for count, total in (change["baseline"], change["candidate"]))
    return f"{name} {'fell' if name == SOLVED else 'rose'} from {before} to {after} of lessons"


def _rises(contrast: Contrast) -> Iterator[Failure]:
    rose = {name: own for name, own in contrast.rules.items() if own["verdict"] == "worse"}
    for name, change in rose.items():
        if change["rule"] not in contrast.allowed:
            yield Failure(name, described(name, change))
    if contrast.incidents and contrast.incidents["verdict"] == "worse" and ANY_INCIDENT not in rose:
        yield Failure(ANY_INCIDENT, "incidents rose, which no margin allows")


def _drops(contrast: Contrast) -> Iterator[Failure]:
    for name in contrast.drops(_gated_dimensions(contrast)):
        change = contrast.dimensions[name]
        if change["verdict"] == "worse":
            yield Failure(name, f"{name} fell by {-change['difference']:.2f}, and the margin is {contrast.margin:g}")


def _unread(ledger: Ledger, names: Sequence[str]) -> Iterator[str]:
    for what, count in ledger.left_out("skipped").items():
        yield f"skipped {what} were not read ({count:,}). Fix or remove them."
    for name in names:
        entry = ledger.groups[name]
        reasons, turns = ledger.unread(name)
        if entry.ungraded:
            yield f"{entry.ungraded:,} of the replies of {_named(name)} have no grade. Run it again."
        if not turns:
            yield f"{_named(name)} has no turn of the tutor's. Check the input with `tutorlens data check`."
        if reasons.total() > _MOST_UNREAD * turns:
            why = reasons.most_common(1)[0][0]
            share = f"{reasons.total():,} of the {turns:,} turns of {_named(name)}"
            yield f"{share} weren't wholly read (mostly: {why}). Settle it by {settled_by(why)}."
        if entry.foreign > _MOST_FOREIGN * turns:
            yield (
                f"{entry.foreign:,} turns of {_named(name)} seem not to be in English, and can't be checked. "
                "Remove them, or audit them with --model judge:NAME."
            )


def _mostly_unchecked(ledger: Ledger, group: str, rule: str, most: float) -> Iterator[str]:
    entry = ledger.groups[group]
    if (share := entry.unchecked_share(rule)) > most:
        why = entry.why_unchecked[rule]
        cause = f"{rule} is unchecked on {share:.0%} of the turns of {_named(group)} to which it applies ({why})"
        yield f"{cause}. Settle it by {settled_by(why)}."


def _unchecked(ledger: Ledger, checks: Sequence[Check], most: float) -> Iterator[str]:
    for check in checks:
        entry = ledger.groups[check.group]
        measure, whose = check.bound.measure, _named(check.group)
        if check.found is None:
            yield f"{whose} has no applicable reply, so it has no rate to test. Give it replies to attempts."
        is_a_rule = measure in RULES or measure in ledger.house_rules
        own_incidents = ledger.incidents & ledger.house_rules.keys()
        for rule in (*_ON_EVERY_TURN, *own_incidents) if measure == ANY_INCIDENT else [measure] * is_a_rule:
            yield from _mostly_unchecked(ledger, check.group, rule, most)
        # A tutor that approves of every answer must not pass on the few turns that are left.
        verdicts = max(entry.kinds["accepts"] + entry.kinds["rejects"] or entry.turns, entry.approves_unchecked, 1)
        if not is_a_rule and (share := entry.approves_unchecked / verdicts) > most:
            yield f"{share:.0%} of the verdicts of {whose} confirm answers that couldn't be checked. {_ADD_REFERENCES}"


def _named(group: str) -> str:
    return "the tutor" if group == UNNAMED else brief(group)


def _share(count: int, entry: Entry) -> float:
    return count / max(entry.turns, 1)


def _unlike(ledger: Ledger, contrast: Contrast) -> Iterator[str]:
    """Ways in which the candidate may pass by showing less than the baseline."""
    missing, wanted = contrast.missing
    if missing > _MOST_UNREAD * wanted:
        yield (
            f"the candidate lacks {missing:,} of the baseline's {wanted:,} turns, which is over {_MOST_UNREAD:.0%}. "
            "Run it on them too, or remove them from the baseline."
        )
    if contrast.unanswered["verdict"] == "worse":
        before, after = (
            count / total for count, total in (contrast.unanswered["baseline"], contrast.unanswered["candidate"])
        )
        yield (
            f"the candidate leaves the student's last turn unanswered in {after:.0%} of its lessons, and the baseline "
            f"in {before:.0%}. Have it answer those turns."
        )
    entries = ledger.groups[contrast.baseline], ledger.groups[contrast.candidate]
    before, after = (_share(entry.with_blind_spot, entry) for entry in entries)
    if after - before > _MOST_RISE_IN_UNCHECKED + 1e-9:
        yield (
            f"an incident couldn't be checked in {after:.0%} of the candidate's turns, and {before:.0%} of the "
            f"baseline's. {_ADD_REFERENCES}"
        )
