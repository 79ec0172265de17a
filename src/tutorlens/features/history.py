"""The part of a dialogue that a reply's words are set against."""

from tutorlens.maths.claims import Claim
from tutorlens.maths.references import read_reference
from tutorlens.reading.utterances import Utterance

# Of a longer history, the opening exchange and the latest turns are compared with the reply.
_MOST_TURNS = 24


def slips_in(turn: Utterance) -> list[Claim]:
    """A student's sums that don't hold."""
    if turn.role != "student" or "=" not in turn.text:
        return []
    return [claim for claim in turn.slips if claim.value is not None]


class History:
    def __init__(self, last: Utterance) -> None:
        self.length = last.number
        recent = [last]
        while (earlier := recent[-1].previous) and len(recent) < _MOST_TURNS - len(last.first_turns):
            recent.append(earlier)
        opening = [turn for turn in last.first_turns if turn.number < recent[-1].number]
        self.turns = [*opening, *reversed(recent)]
        self.slips = [(turn, claim) for turn in self.turns for claim in slips_in(turn)]
        self.reference = read_reference(last.reference or "")
