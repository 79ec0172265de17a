"""What a figure rests on."""

from collections.abc import Mapping
from typing import NamedTuple

from tutorlens.core.errors import listing
from tutorlens.core.labels import whose
from tutorlens.core.questions import Task
from tutorlens.stats.figures import RestsOn


class Basis(NamedTuple):
    """What is known of the grader behind some grades."""

    # In words, such as "the bundled model fast".
    grader: str
    # By measure: its mean error in the difference between two tutors that it has not seen.
    errors: Mapping[str, float]
    is_judge: bool = False
    # What it was asked, for the tasks that are the user's own.
    questions: Mapping[str, Task] = {}

    def words(self, sources: Mapping[str, RestsOn]) -> str:
        """For figures with these sources, by measure."""
        measures: dict[str, list[str]] = {}
        for measure, source in sources.items():
            measures.setdefault(f"{self.grader} alone" if source == "grader" else whose(source), []).append(measure)
        if len(measures) == 1:
            return next(iter(measures))
        return "; and on ".join(f"{source}, for {listing(own)}" for source, own in measures.items())
