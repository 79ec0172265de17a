"""What a page says first: the decision, why, and what to do next."""

from collections.abc import Sequence
from typing import NamedTuple

from tutorlens.core.tasks import title_of
from tutorlens.reports import gates, verdicts
from tutorlens.reports.wording import counted, joined
from tutorlens.stats.basis import Basis
from tutorlens.stats.bounds import Check
from tutorlens.stats.comparison import Comparison
from tutorlens.stats.decision import Decision
from tutorlens.stats.figures import Evaluation
from tutorlens.stats.standings import Standings
from tutorlens.stats.table import GradeTable
from tutorlens.stats.trust import UNKNOWN_TRAINING, was_trained_on

_MOODS = {"Ship": "good", "Clear lead": "good", "Trust it": "good", "Don't ship": "bad", "Don't trust it": "bad"}
_CANT_TELL = "Can't tell"
_READ = "Read the incidents and the weakest replies"


class Banner(NamedTuple):
    word: str
    headline: str
    next_step: str
    # Its reasons and any gate's result, as the terminal gives them.
    lines: Sequence[str] = ()

    @property
    def mood(self) -> str:
        return _MOODS.get(self.word, "open")


def of_comparison(found: Comparison, basis: Basis, is_gated: bool) -> Banner:
    lines = verdicts.reasons(found) + [gates.of_comparison(found, basis)] * is_gated
    return Banner(found.decision.word.capitalize(), verdicts.headline(found), verdicts.next_step(found, basis), lines)


def of_ranking(found: Standings, table: GradeTable, basis: Basis, by: str) -> Banner:
    """The decision on the leader, against the closest that it doesn't beat."""
    headline = verdicts.leader(found, table)
    if len(found.scored) < 2:
        advice = f"{_READ}. To decide what to ship, compare it with another tutor or prompt."
        return Banner("Nothing to compare", headline, advice)
    closest = found.against.get((found.level or found.scored[1:])[0])
    if closest is None:
        return Banner(_CANT_TELL, headline, f"{_READ}, and collect more dialogues.")
    if by != "tutor" and not found.level:
        return Banner(
            "Clear lead", headline, f"Read the weakest replies under {found.scored[-1]}, to see what to mend."
        )
    return of_comparison(closest, basis, is_gated=False)._replace(headline=headline)


def of_bounds(decision: Decision, checks: Sequence[Check], basis: Basis) -> Banner:
    lines = [gates.of_bounds(decision, checks, basis), *(f"{failure.reason}." for failure in decision.failures)]
    next_step = decision.obstacles[0].rpartition(". ")[2] if decision.status == 2 else f"{_READ}."
    return Banner(decision.word.capitalize(), gates.headline_of_bounds(decision), next_step, lines)


def of_evaluation(found: Evaluation) -> Banner:
    if was_trained_on(found):
        headline = "The grader was trained on these problems, so these figures flatter it."
        return Banner("Trained on this data", headline, "Label replies to new problems, and evaluate it on those.")
    by_answer: dict[str, list[str]] = {}
    for task, figures in found["tasks"].items():
        by_answer.setdefault(figures["answer"], []).append(f"“{title_of(task).lower()}”")
    trusted = by_answer.get("trust it")
    distrusted = by_answer.get("don't trust it")
    if not (trusted or distrusted):
        headline = f"Too few labels to tell whether to trust the grader: {counted(found['replies'], 'labelled reply')}."
        return Banner(_CANT_TELL, headline, next(iter(found["tasks"].values()))["reason"])
    mend = "its figures with a labelled sample, or try a language model as judge."
    if not trusted:
        return Banner("Don't trust it", f"Don't trust the grader on {joined(distrusted or ())}.", f"Correct {mend}")
    caveat = [UNKNOWN_TRAINING] * (found["trained_on"] is None)
    if len(by_answer) == 1:
        return Banner("Trust it", "The grader follows your labels.", "Use its rates over many replies.", caveat)
    return Banner(
        "Trust it in part", f"Trust the grader on {joined(trusted)} alone.", f"Elsewhere, correct {mend}", caveat
    )
