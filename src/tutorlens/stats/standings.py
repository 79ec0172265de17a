"""Which of several groups leads, by the rule that `compare` follows."""

from typing import NamedTuple

from tutorlens.stats import comparison
from tutorlens.stats.basis import Basis
from tutorlens.stats.comparison import Comparison
from tutorlens.stats.estimates import LEAST_CONVERSATIONS
from tutorlens.stats.measures import SCORE
from tutorlens.stats.table import GradeTable, Rate

_MOST_COMPARED = 50


class Standings(NamedTuple):
    # By group, the highest score first, and then by measure.
    rates: dict[str, dict[str, Rate]]
    # By group: the first group as the candidate, and this one as the baseline. Groups too small to test have none.
    against: dict[str, Comparison]

    @property
    def scored(self) -> list[str]:
        return [name for name, rates in self.rates.items() if SCORE in rates]

    @property
    def level(self) -> list[str]:
        """The other groups that the first is not shown to be better than."""
        beaten = {name for name, found in self.against.items() if found.verdict == "better"}
        return [name for name in self.scored[1:] if name not in beaten]

    @property
    def tied(self) -> list[str]:
        """Those of them whose score is not even shown to be lower."""
        lower = {
            name for name, found in self.against.items() if found.contrast.dimensions[SCORE]["verdict"] == "better"
        }
        return [name for name in self.level if name not in lower]


def standings(table: GradeTable, basis: Basis) -> Standings:
    rates = {name: table.rates(name) for name in table.groups}
    ranked = sorted(rates, key=lambda name: -rates[name][SCORE].value if SCORE in rates[name] else 1)
    found = Standings({name: rates[name] for name in ranked}, {})
    testable = [name for name in found.scored if table.groups[name].replies >= LEAST_CONVERSATIONS]
    if testable and testable[0] == ranked[0]:
        for name in testable[1:_MOST_COMPARED]:
            found.against[name] = comparison.compare(table, name, ranked[0], basis)
    return found
