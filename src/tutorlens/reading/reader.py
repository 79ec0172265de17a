"""The bundled reader: exact maths, and small models of what people do in words."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec

from tutorlens.core.weights import load_arrays
from tutorlens.maths.questions import Question
from tutorlens.reading import learned
from tutorlens.reading.attempts import ENOUGH, questions_of
from tutorlens.reading.fold import fold
from tutorlens.reading.learned.mentions import MentionModel, posed
from tutorlens.reading.learned.network import Network
from tutorlens.reading.utterances import Utterance

# Raise this whenever a change to the code of the maths, the reading or the rules can change a result.
VERSION = 4
NETWORK_FILE = "network.safetensors"
MENTIONS_FILE = "mentions.json"
_TURNS_AT_ONCE = 512


class Reader:
    def __init__(self, network: Network, mentions: MentionModel) -> None:
        self._network = network
        self._mentions = mentions

    def read(self, turns: Sequence[Utterance]) -> None:
        """Give each turn its reading. The turn before each comes earlier in the list, or has been read."""
        for start in range(0, len(turns), _TURNS_AT_ONCE):
            some = turns[start : start + _TURNS_AT_ONCE]
            for turn, cues in zip(some, self._network.cues(some), strict=True):
                fold(turn, cues, self._mentions)

    def question_asked(self, turn: Utterance) -> Question | None:
        """What a tutor's turn ends by asking, if exact maths can work that out."""
        scored = [(self._mentions(posed("asked", turn, own)), own) for own in questions_of(turn)]
        confidence, question = max(scored, key=lambda own: own[0], default=(0.0, None))
        return question if confidence >= ENOUGH else None


def load(folder: Path) -> Reader:
    weights = msgspec.json.decode((folder / MENTIONS_FILE).read_bytes(), type=dict[str, dict[str, float]])
    return Reader(Network(load_arrays(folder / NETWORK_FILE)), MentionModel(weights))


@cache
def bundled() -> Reader:
    return load(learned.FOLDER)


@cache
def signature() -> str:
    """A hash of all that decides a reading. It is part of every grader's id."""
    digest = hashlib.sha256(str(VERSION).encode())
    for name in (NETWORK_FILE, MENTIONS_FILE):
        digest.update((learned.FOLDER / name).read_bytes())
    return digest.hexdigest()
