"""People's word on findings: a dismissed one counts nowhere."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import replace

from tutorlens.core.lessons import Audit
from tutorlens.core.records import Grade
from tutorlens.stats.figures import ReviewSummary

Reviewed = TypeVar("Reviewed", Grade, Audit)
# An outcome that rested on dismissed findings is unknown.
_RULES_BEHIND = {"wrong": {"confirms-wrong", "gives-in"}, "told": {"tells-answer"}}


class Reviews:
    def __init__(self, is_confirmed: Mapping[str, bool]) -> None:
        """By a finding's id."""
        self.is_confirmed = is_confirmed
        # By id: its rule.
        self._met: dict[str, str] = {}

    def applied(self, result: Reviewed) -> Reviewed:
        """The result without its dismissed findings."""
        reviewed = {own.id: own.rule for own in result.findings if own.id in self.is_confirmed}
        if not reviewed:
            return result
        self._met |= reviewed
        kept = [own for own in result.findings if self.is_confirmed.get(own.id, True)]
        if isinstance(result, Audit):
            behind = _RULES_BEHIND.get(result.outcome, set())
            is_unfounded = not behind.isdisjoint(reviewed.values()) and behind.isdisjoint(own.rule for own in kept)
            return replace(result, findings=kept, outcome="unknown" if is_unfounded else result.outcome)
        gone = set(result.incidents) - {own.rule for own in kept if own.turn == result.turn}
        incidents = [kind for kind in result.incidents if kind not in gone]
        evidence = [span for span in result.evidence if span.kind not in gone]
        return replace(result, findings=kept, incidents=incidents, evidence=evidence)

    def summary(self) -> ReviewSummary | None:
        """Ask for it once every result has been seen."""
        if not self.is_confirmed:
            return None
        reviewed = Counter(self._met.values())
        confirmed = Counter(rule for name, rule in self._met.items() if self.is_confirmed[name])
        return ReviewSummary(
            dismissed=reviewed.total() - confirmed.total(),
            confirmed={rule: (confirmed[rule], count) for rule, count in sorted(reviewed.items())},
            unmatched=len(self.is_confirmed) - len(self._met),
        )
