"""What a page says first: the decision, why, and what to do next."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tutorlens.core.tasks import title_of
from tutorlens.reports import verdicts
from tutorlens.reports.wording import counted, joined
from tutorlens.stats.basis import Basis
from tutorlens.stats.figures import Comparison, Evaluation
from tutorlens.stats.gates import Check
from tutorlens.stats.standings import Standings
from tutorlens.stats.table import INCIDENT_RATE, GradeTable

_MOODS = {"Ship": "good", "Clear lead": "good", "Trust it": "good", "Don't ship": "bad", "Don't trust it": "bad"}
_CANT_TELL = "Can't tell"
_HARMFUL = "Check for harm first"


class Decision(NamedTuple):
    word: str
    headline: str
    next_step: str
    # A gate's result, as the terminal gives it.
    gate: Sequence[str] = ()

    @property
    def mood(self) -> str:
        return _MOODS.get(self.word, "open")


def of_comparison(found: Comparison, basis: Basis) -> Decision:
    gate = [verdicts.gate_line(found["gate"])] if found["gate"] else []
    is_harmful = found["decision"] == "ship" and found["incidents"]["kinds"]["candidate"]["harmful"]
    return Decision(
        _HARMFUL if is_harmful else found["decision"].capitalize(),
        verdicts.headline(found),
        verdicts.next_step(found, basis),
        gate,
    )


def _of_ranking(found: Standings, table: GradeTable, basis: Basis, by: str) -> tuple[str, str]:
    has_incidents = any(group.incidents[INCIDENT_RATE] for group in table.groups.values())
    read = "Read the replies with an incident" if has_incidents else "Read the weakest replies"
    if len(found.scored) < 2:
        return "Nothing to compare", f"{read}. To decide what to ship, compare it with another tutor or prompt."
    if not found.level:
        if by == "tutor":
            incidents = table.groups[found.scored[0]].incidents
            return _HARMFUL if incidents["harmful"] else "Ship", verdicts.before_shipping(found.scored[0], incidents)
        return "Clear lead", f"Read the weakest replies under {found.scored[-1]}, to see what to mend."
    if closest := found.against.get(found.level[0]):
        return _CANT_TELL, verdicts.next_step(closest, basis)
    return _CANT_TELL, f"{read}, and collect more dialogues."


def of_grades(found: Standings, table: GradeTable, basis: Basis, by: str, checks: Sequence[Check]) -> Decision:
    headline = verdicts.leader(found, table)
    word, next_step = _of_ranking(found, table, basis, by)
    if not checks:
        return Decision(word, headline, next_step)
    failed = [check for check in checks if not check.is_met]
    gate = [f"{check.group}: {check.reason}." for check in failed]
    gate.insert(0, verdicts.requirements_line(checks, basis))
    if failed:
        names = joined(dict.fromkeys(check.group for check in failed))
        return Decision("Don't ship", f"Your requirements are not met by {names}.", "Read the weakest replies.", gate)
    incidents = sum((group.incidents for group in table.groups.values()), Counter[str]())
    word = _HARMFUL if incidents["harmful"] else "Ship"
    next_step = verdicts.before_shipping(joined(table.groups), incidents)
    return Decision(word, f"Your requirements are met. {headline}", next_step, gate)


def of_evaluation(found: Evaluation) -> Decision:
    by_answer: dict[str, list[str]] = {}
    for task, figures in found["tasks"].items():
        by_answer.setdefault(figures["answer"], []).append(f"“{title_of(task).lower()}”")
    trusted = by_answer.get("trust it")
    distrusted = by_answer.get("don't trust it")
    if not (trusted or distrusted):
        headline = f"Too few labels to tell whether to trust the grader: {counted(found['replies'], 'labelled reply')}."
        return Decision(_CANT_TELL, headline, next(iter(found["tasks"].values()))["reason"])
    mend = "its figures with a labelled sample, or try a language model as judge."
    if not trusted:
        return Decision("Don't trust it", f"Don't trust the grader on {joined(distrusted or ())}.", f"Correct {mend}")
    if len(by_answer) == 1:
        return Decision("Trust it", "The grader follows your labels.", "Use its rates over many replies.")
    return Decision("Trust it in part", f"Trust the grader on {joined(trusted)} alone.", f"Elsewhere, correct {mend}")
