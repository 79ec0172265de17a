"""The passages of many dialogues, with their tokens and places."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tutorlens.features import places
from tutorlens.features.tokens import Tokens, pack
from tutorlens.maths.turns import TurnAnalysis
from tutorlens.maths.working import Working

_PLACE = {"student": places.STUDENT, "tutor": places.TUTOR}
_PLACE_IF_LAST = {"student": places.LAST_STUDENT, "tutor": places.LAST_TUTOR}
_NO_TURN = 0

_pack_reference = lru_cache(maxsize=256)(pack)


@lru_cache(maxsize=1024)
def _pack_turn(turn: TurnAnalysis) -> list[bytes]:
    return list(map(pack, turn.passages))


def _as_text(values: Sequence[float]) -> str:
    return " ".join([f"{abs(value):.12f}" for value in values])


class Passages:
    """A passage is a tutor's turn, a student's sentence, a reference, or numbers that were worked out from these."""

    def __init__(self, workings: Sequence[Working]) -> None:
        self.texts: list[str] = []
        self._packed: list[bytes] = []
        self._with_slips: list[int] = []
        # The dialogue, turn number, place and length of each run of passages.
        self._runs: list[tuple[int, int, int, int]] = []
        for dialogue, working in enumerate(workings):
            self._add_turns(dialogue, working)
            self._add_solutions(dialogue, working)
        runs = np.array(self._runs)
        #: By passage.
        self.dialogue, self.turn, self.place = runs[:, :3].T.repeat(runs[:, 3], axis=1)
        self.first_of_turn = (runs[:, 3].cumsum() - runs[:, 3]).repeat(runs[:, 3])
        self.place[self._with_slips] |= places.SLIP
        self.tokens = Tokens.of(self._packed)
        #: By token.
        self.token_dialogue = self.dialogue[self.tokens.text]
        self.token_place = self.place[self.tokens.text]

    def _add_turns(self, dialogue: int, working: Working) -> None:
        for number, turn in zip(working.turn_numbers, working.turns, strict=True):
            place = _PLACE[turn.role]
            if number == 1:
                place |= places.PROBLEM
            if number + 2 > working.length:
                place |= _PLACE_IF_LAST[turn.role]
            for slip in turn.slips:
                self._with_slips.append(len(self.texts) + slip.passage)
            self.texts += turn.passages
            self._packed += _pack_turn(turn)
            self._runs.append((dialogue, number, place, len(turn.passages)))

    def _add_solutions(self, dialogue: int, working: Working) -> None:
        texts = {}
        if working.slips:
            texts[places.SLIP_VALUE] = _as_text([slip.value for slip in working.slips])
        if working.reference.text:
            texts[places.REFERENCE] = working.reference.text
            texts[places.FINAL] = _as_text(working.reference.final_numbers)
        for place, text in texts.items():
            self.texts.append(text)
            self._packed.append(_pack_reference(text))
            self._runs.append((dialogue, _NO_TURN, place, 1))
