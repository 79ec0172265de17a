"""Features from a frozen pretrained encoder: the reply's vector, and how near it is to each part of the dialogue."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from safetensors import SafetensorError
from tokenizers import Tokenizer

from tutorlens.core.arrays import Array
from tutorlens.core.errors import TutorlensError
from tutorlens.core.weights import file_checksum
from tutorlens.features.analysis import Analysis
from tutorlens.features.batch import ENCODER_VIEW, NEARNESS
from tutorlens.features.encoders import hub
from tutorlens.features.encoders.bert import Bert
from tutorlens.features.encoders.runtime import in_parallel
from tutorlens.features.encoders.tokenising import prepare
from tutorlens.features.signals import Columns
from tutorlens.features.terms import NONE
from tutorlens.text.words import unformatted

_WEIGHTS = "model.safetensors"
_TOKENIZER = "tokenizer.json"
_FILES = (_WEIGHTS, "config.json", _TOKENIZER)
_MOST_STEPS = 8
_LAST_TURN_CHARS = 300
_REMEMBERED = 4096


class EncoderSpec(Struct, frozen=True):
    name: str
    revision: str | None
    # The first gives the reply's vector, and the last gives nearness.
    layers: list[int]
    max_length: int
    sha256: str = ""


class _Nearness(NamedTuple):
    problem: float
    last_turn: float
    nearest_step: float
    lead_of_nearest_step: float
    place_of_nearest_step: float
    lead_over_suspect_step: float


def _parts(analysis: Analysis, dialogue: int) -> list[str]:
    """The problem, the student's last turn, the suspect step (or nothing), and the first steps."""
    steps = analysis.steps
    turns = analysis.histories[dialogue].turns
    last_turn = next((turn.text for turn in reversed(turns) if turn.role == "student"), "")
    suspect = steps.suspect[dialogue]
    suspect_text = "" if suspect == NONE else steps.sentence(suspect).text
    start = steps.start[dialogue]
    step_texts = dict.fromkeys(steps.sentence(step).text for step in range(start, start + steps.count[dialogue]))
    texts = [turns[0].text, last_turn[-_LAST_TURN_CHARS:], suspect_text, *list(step_texts)[:_MOST_STEPS]]
    return list(map(unformatted, texts))


def _nearness(reply: Array, parts: Array, has_suspect: bool) -> _Nearness:
    cosines = parts @ reply / np.linalg.norm(parts, axis=1) / np.linalg.norm(reply)
    problem, last_turn, suspect, *steps = cosines.tolist()
    steps = steps or [last_turn]
    nearest = max(steps)
    return _Nearness(
        problem,
        last_turn,
        nearest,
        lead_of_nearest_step=nearest - sum(steps) / len(steps),
        place_of_nearest_step=steps.index(nearest) / len(steps),
        lead_over_suspect_step=max(0, nearest - suspect) if has_suspect else 0,
    )


class FrozenEncoder:
    def __init__(self, spec: EncoderSpec) -> None:
        folder, commit = hub.locate(spec.name, spec.revision, _FILES)
        for file in _FILES:
            if not (folder / file).is_file():
                raise TutorlensError(f"{folder}: has no {file}. Download the encoder again.")
        checksum = file_checksum(folder / _WEIGHTS)
        if spec.sha256 and checksum != spec.sha256:
            raise TutorlensError(f"{folder}: is not the encoder that the model was trained with. Download it again.")
        name = spec.name if commit else str(folder.resolve())
        #: What finds this very encoder again.
        self.spec = EncoderSpec(name, commit, spec.layers, spec.max_length, checksum)
        try:
            self._bert = Bert(folder, spec.layers)
            self._tokenizer = prepare(Tokenizer.from_buffer((folder / _TOKENIZER).read_bytes()))
        except (ValueError, SafetensorError) as error:
            raise TutorlensError(f"{folder}: is damaged ({error}). Download the encoder again.") from None
        self._longest = min(spec.max_length, self._bert.longest)
        self._recent: dict[str, Array] = {}

    def _encode(self, text: str) -> Array:
        ids = self._tokenizer.encode(text).ids
        if len(ids) > self._longest:
            half = self._longest // 2
            ids = ids[:half] + ids[-half:]
        return self._bert.vectors(ids)

    def vectors(self, texts: Iterable[str]) -> dict[str, Array]:
        """For at least these texts, a vector from each of the layers."""
        known = self._recent
        new = [text for text in dict.fromkeys(texts) if text not in known]
        found = known | dict(zip(new, in_parallel(self._encode, new), strict=True))
        self._recent = found if len(found) <= _REMEMBERED else {}
        return found

    def features(self, analysis: Analysis) -> dict[str, Columns]:
        replies = [unformatted(record.reply) for record in analysis.records]
        parts = [_parts(analysis, dialogue) for dialogue in range(len(analysis.histories))]
        found = self.vectors([*replies, *(text for own in parts for text in own)])
        part_vectors = [np.array([found[text][-1] for text in own], np.float64) for own in parts]
        nearness = [
            _nearness(found[reply][-1], part_vectors[own], has_suspect=bool(parts[own][2]))
            for reply, own in zip(replies, analysis.dialogue_of, strict=True)
        ]
        reply_vectors = np.array([found[reply][0] for reply in replies])
        return {
            ENCODER_VIEW: {f"dimension_{number}": column for number, column in enumerate(reply_vectors.T)},
            NEARNESS: dict(zip(_Nearness._fields, np.array(nearness).T, strict=True)),
        }
