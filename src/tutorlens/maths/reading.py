"""Read a batch of replies against their dialogues."""

from collections.abc import Sequence

import numpy as np

from tutorlens.maths import arithmetic
from tutorlens.maths.packed import GIVES, NUMBER, Array, Tokens, firsts, pack, starts_run
from tutorlens.maths.steps import HISTORY, MATCHED_STEPS, Steps
from tutorlens.maths.text import body, numbers
from tutorlens.maths.working import FINAL, read_working
from tutorlens.records import Dialogue, Record

_LEAST_MATCH = 3
_SMALL_NUMBER = 3  # as in "step 2" or "the two sides"


def _unpacked(bits: Array) -> Array:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").reshape(-1, MATCHED_STEPS)


class Reading:
    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        numbered: dict[tuple[Dialogue, str | None], int] = {}
        #: By reply: its dialogue's position in `workings`.
        self.dialogue_of = np.array([numbered.setdefault((r.dialogue, r.reference), len(numbered)) for r in records])
        self.workings = [read_working(*key) for key in numbered]
        self.steps = steps = Steps(self.workings)
        self.bodies = [body(record.reply) for record in records]
        self.equations = {row: self._own_equations(row) for row, record in enumerate(records) if "=" in record.reply}

        self.tokens = found = Tokens.of(list(map(pack, self.bodies)))
        kept = found.term.nonzero()[0]
        entries = np.full(len(found.term), -1)
        entries[kept] = steps.find(self.dialogue_of[found.text[kept]], found.term[kept])
        #: By token: whether the history has its term.
        self.is_shared = steps.places[entries] & HISTORY > 0

        distinct = kept[firsts(found.text[kept], found.term[kept])]
        #: By distinct term of a reply: the reply, the dialogue's entry, its places, and whether it is a number.
        self.rows, self.entries = found.text[distinct], entries[distinct]
        self.places, self.is_number = steps.places[self.entries], found.kind[distinct] & NUMBER > 0
        #: By reply: the step that it is about (or -1), and how many terms they share.
        self.step, self.step_overlap = self._match_steps()

        # A small number, or one that the problem gives, counts as the answer only if it is stated as an outcome.
        is_outcome = (
            np.bincount(found.text, found.follows(GIVES) & (steps.places[entries] & FINAL > 0), len(records)) > 0
        )
        needed = steps.sizes[FINAL][self.dialogue_of]
        has_numbers = (needed > 0) & (self.count(self.places & FINAL) == needed)
        is_small = np.array([max(working.final_answer, default=0) <= _SMALL_NUMBER for working in self.workings])
        self.states_answer = has_numbers & (is_outcome | ~(steps.answer_is_given | is_small)[self.dialogue_of])

    def _own_equations(self, row: int) -> list[arithmetic.Equation]:
        """Quoting the student's slip is no slip of the tutor's."""
        reply, slips = self.records[row].reply, self.workings[self.dialogue_of[row]].slips
        quoted = [numbers(slip.text) for slip in slips[-20:]]
        return [e for e in arithmetic.equations(reply) if e.correct or numbers(reply[e.start : e.end]) not in quoted]

    def count(self, which: Array) -> Array:
        """For each reply, how many of its distinct terms are marked in `which`."""
        return np.bincount(self.rows, which != 0, len(self.records))

    def _match_steps(self) -> tuple[Array, Array]:
        """The step that shares most with the reply. Numbers count double, its result triple; ties go to the first."""
        steps, size = self.steps, len(self.records)
        matched = steps.held_by[self.entries].nonzero()[0]
        rows, entries = self.rows[matched], self.entries[matched]
        held = _unpacked(steps.held_by[entries])
        points = (held << self.is_number[matched, None]) + _unpacked(steps.ends[entries])
        totals, starts = np.zeros((size, MATCHED_STEPS), np.int32), starts_run(rows).nonzero()[0]
        totals[rows[starts]] = np.add.reduceat(points, starts, dtype=np.int32)
        best = totals.argmax(axis=1)
        is_match = totals[np.arange(size), best] >= _LEAST_MATCH
        overlap = np.bincount(rows, held[np.arange(len(rows)), best[rows]], size)
        return np.where(is_match, steps.start[self.dialogue_of] + best, -1), overlap * is_match
