"""The passages of many dialogues, with their tokens and places."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tutorlens.features import places
from tutorlens.features.history import History
from tutorlens.maths.sentences import Sentence
from tutorlens.text.tokens import Tokens, pack

_PLACE = {"student": places.STUDENT, "tutor": places.TUTOR}
_PLACE_IF_LAST = {"student": places.LAST_STUDENT, "tutor": places.LAST_TUTOR}
_NO_TURN = 0
_NO_SENTENCE = Sentence(0, "")

_pack_reference = lru_cache(maxsize=256)(pack)


def _as_text(values: Sequence[float]) -> str:
    return " ".join([f"{abs(value):.12f}" for value in values])


class Passages:
    """A passage is a sentence of a turn, a reference, or numbers that were worked out from these."""

    def __init__(self, histories: Sequence[History]) -> None:
        self.sentences: list[Sentence] = []
        self._packed: list[bytes] = []
        self._with_slips: list[int] = []
        # The dialogue, turn number, place and length of each run of passages.
        self._runs: list[tuple[int, int, int, int]] = []
        for dialogue, history in enumerate(histories):
            self._add_turns(dialogue, history)
            self._add_solutions(dialogue, history)
        runs = np.array(self._runs)
        #: By passage.
        self.dialogue, self.turn, self.place = runs[:, :3].T.repeat(runs[:, 3], axis=1)
        self.place[self._with_slips] |= places.SLIP
        self.tokens = Tokens.of(self._packed)
        #: By token.
        self.token_dialogue = self.dialogue[self.tokens.text]
        self.token_place = self.place[self.tokens.text]

    def _add_turns(self, dialogue: int, history: History) -> None:
        starts = {}
        for turn in history.turns:
            place = _PLACE[turn.role]
            if turn.number == 1:
                place |= places.PROBLEM
            if turn.number + 2 > history.length:
                place |= _PLACE_IF_LAST[turn.role]
            starts[turn] = len(self.sentences)
            self.sentences += turn.sentences
            self._packed += turn.packed
            self._runs.append((dialogue, turn.number, place, len(turn.packed)))
        self._with_slips += [starts[turn] + slip.sentence for turn, slip in history.slips]

    def _add_solutions(self, dialogue: int, history: History) -> None:
        texts = {}
        if history.slips:
            texts[places.SLIP_VALUE] = _as_text([slip.value or 0 for _, slip in history.slips])
        if history.reference.text:
            texts[places.REFERENCE] = history.reference.text
            texts[places.FINAL] = _as_text(history.reference.final_numbers)
        for place, text in texts.items():
            self.sentences.append(_NO_SENTENCE)
            self._packed.append(_pack_reference(text))
            self._runs.append((dialogue, _NO_TURN, place, 1))
