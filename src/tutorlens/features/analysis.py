"""Set a batch of replies against their dialogues."""

from collections.abc import Sequence

import numpy as np

from tutorlens.core.arrays import Array
from tutorlens.core.records import Record
from tutorlens.features import places
from tutorlens.features.history import History
from tutorlens.features.passages import Passages
from tutorlens.features.places import within
from tutorlens.features.steps import Steps
from tutorlens.features.terms import NONE, TermIndex
from tutorlens.reading.replies import ReadReply
from tutorlens.reading.utterances import Utterance
from tutorlens.text.tokens import GIVES, NUMBER, Tokens, distinct
from tutorlens.text.words import body

_SMALL_NUMBER = 3  # as in "step 2" or "the two sides"


def _sums(kept: str, reply: ReadReply) -> list[bool]:
    """Quoting a slip is no slip of the tutor's."""
    text = reply.turn.text
    holding = [claim for claim in reply.turn.claims if claim.holds and claim.value is not None]
    false = [claim.words for claim in reply.exchange.tutor.false_claims if claim.is_arithmetic]
    written = [(text[own.start : own.end], True) for own in holding]
    written += [(text[own.start : own.end], False) for own in false]
    return [holds for claim, holds in written if "=" in claim and claim in kept]


class Dialogues:
    """The different dialogues of a batch, indexed."""

    def __init__(self, replies: Sequence[ReadReply]) -> None:
        numbered: dict[Utterance, int] = {}
        #: By reply: its dialogue's position in `histories`.
        self.dialogue_of = np.array([numbered.setdefault(reply.history, len(numbered)) for reply in replies])
        self.histories = list(map(History, numbered))
        self.passages = Passages(self.histories)
        self.index = TermIndex(self.passages, len(numbered))
        self.steps = Steps(self.passages, self.index, len(numbered))


class Analysis:
    def __init__(self, records: Sequence[Record], replies: Sequence[ReadReply], dialogues: Dialogues) -> None:
        """A record's reply may be cut down from the one that was read."""
        self.records = records
        self.dialogue_of = dialogues.dialogue_of
        self.histories = dialogues.histories
        self.passages = dialogues.passages
        self.index = dialogues.index
        self.steps = dialogues.steps

        self.bodies = [body(record.reply) for record in records]
        #: By reply that has an equals sign: whether each of its sums holds.
        self.sums = {row: _sums(own.reply, replies[row]) for row, own in enumerate(records) if "=" in own.reply}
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

    def _states_answer(self) -> Array:
        """A small number, or one that the problem gives, counts as the answer only if it is stated as an outcome."""
        needed = self.dialogue_terms(places.FINAL)
        has_numbers = (needed > 0) & (self.count_within(places.FINAL) == needed)
        outcomes = self.tokens.follow(GIVES) & within(self.token_places, places.FINAL)
        is_outcome = np.bincount(self.tokens.text, outcomes, len(self.records)) > 0
        is_given = self.dialogue_terms(places.FINAL, outside=places.PROBLEM) == 0
        largest = np.array([max(history.reference.final_numbers, default=0) for history in self.histories])
        is_small = largest[self.dialogue_of] <= _SMALL_NUMBER
        return np.asarray(has_numbers & (is_outcome | ~(is_given | is_small)))
