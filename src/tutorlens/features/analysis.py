"""Set a batch of replies against their dialogues."""

from collections.abc import Sequence

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.records import Dialogue, Record
from tutorlens.features import places
from tutorlens.features.passages import Passages
from tutorlens.features.places import within
from tutorlens.features.steps import Steps
from tutorlens.features.terms import NONE, TermIndex
from tutorlens.features.tokens import GIVES, NUMBER, Tokens, distinct
from tutorlens.maths import sums
from tutorlens.maths.text import body, numbers
from tutorlens.maths.working import read_working

_SMALL_NUMBER = 3  # as in "step 2" or "the two sides"
_QUOTABLE_SLIPS = 20


class Histories:
    """The different dialogues of a batch, indexed."""

    def __init__(self, records: Sequence[Record]) -> None:
        numbered: dict[tuple[Dialogue, str | None], int] = {}
        #: By reply: its dialogue's position in `workings`.
        self.dialogue_of = np.array([numbered.setdefault((r.dialogue, r.reference), len(numbered)) for r in records])
        self.workings = [read_working(dialogue, reference) for dialogue, reference in numbered]
        self.passages = Passages(self.workings)
        self.index = TermIndex(self.passages, len(self.workings))
        self.steps = Steps(self.passages, self.index, len(self.workings))


class Analysis:
    def __init__(self, records: Sequence[Record], histories: Histories) -> None:
        self.records = records
        self.dialogue_of = histories.dialogue_of
        self.workings = histories.workings
        self.passages = histories.passages
        self.index = histories.index
        self.steps = histories.steps

        self.bodies = [body(record.reply) for record in records]
        self.equations = {row: self._own_equations(row) for row, record in enumerate(records) if "=" in record.reply}
        self.tokens = tokens = Tokens.of_texts(self.bodies)
        with_term = tokens.term.nonzero()[0]
        entries = np.full(len(tokens.term), NONE)
        entries[with_term] = self.index.find(self.dialogue_of[tokens.text[with_term]], tokens.term[with_term])
        #: By token of a reply: where the dialogue has its term, and whether the history does.
        self.token_places = self.steps.term_places[entries]
        self.is_shared = within(self.token_places, places.HISTORY)

        terms = with_term[distinct(tokens.text[with_term], tokens.term[with_term])]
        #: By different term of a reply: the reply, the dialogue's entry, its places, and whether it is a number.
        self.term_reply = tokens.text[terms]
        self.term_entry = entries[terms]
        self.term_places = self.token_places[terms]
        self.term_is_number = tokens.are(NUMBER)[terms]

        #: By reply: the step that it is about (or NONE), and how many terms they share.
        self.step, self.step_overlap = self.steps.match(
            self.dialogue_of, self.term_reply, self.term_entry, self.term_is_number
        )
        self.states_answer = self._states_answer()

    def count(self, which: Array) -> Array:
        """For each reply, how many of its different terms are marked in `which`."""
        return np.bincount(self.term_reply, which, len(self.records))

    def count_within(self, wanted: int, outside: int = 0) -> Array:
        return self.count(within(self.term_places, wanted, outside))

    def dialogue_terms(self, wanted: int, outside: int = 0) -> Array:
        """For each reply, how many different terms its dialogue has in these places."""
        return np.asarray(self.index.count_within(wanted, outside)[self.dialogue_of])

    def _own_equations(self, row: int) -> list[sums.Equation]:
        """Quoting the student's slip is no slip of the tutor's."""
        reply = self.records[row].reply
        slips = self.workings[self.dialogue_of[row]].slips
        quoted = [numbers(slip.text) for slip in slips[-_QUOTABLE_SLIPS:]]
        found = sums.equations(reply)
        return [own for own in found if own.correct or numbers(reply[own.start : own.end]) not in quoted]

    def _states_answer(self) -> Array:
        """A small number, or one that the problem gives, counts as the answer only if it is stated as an outcome."""
        needed = self.dialogue_terms(places.FINAL)
        has_numbers = (needed > 0) & (self.count_within(places.FINAL) == needed)
        outcomes = self.tokens.follow(GIVES) & within(self.token_places, places.FINAL)
        is_outcome = np.bincount(self.tokens.text, outcomes, len(self.records)) > 0
        is_given = self.dialogue_terms(places.FINAL, outside=places.PROBLEM) == 0
        largest = np.array([max(working.reference.final_numbers, default=0) for working in self.workings])
        is_small = largest[self.dialogue_of] <= _SMALL_NUMBER
        return np.asarray(has_numbers & (is_outcome | ~(is_given | is_small)))
