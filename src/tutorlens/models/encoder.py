"""Features from a frozen pretrained encoder: the reply's vector, and how near it is to each part of the dialogue."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from tokenizers import Tokenizer

from tutorlens.errors import TutorlensError
from tutorlens.maths.reading import Reading
from tutorlens.maths.text import unformatted
from tutorlens.models import hub
from tutorlens.models.bert import Bert
from tutorlens.models.ngrams import Array
from tutorlens.models.runtime import in_parallel
from tutorlens.models.tokenising import prepare
from tutorlens.models.weights import file_checksum

if TYPE_CHECKING:
    from tutorlens.models.batch import Batch

_FILES = ("model.safetensors", "config.json", "tokenizer.json")
_MOST_STEPS = 8
_REMEMBERED = 4096


def _parts(reading: Reading) -> list[list[str]]:
    """For each dialogue: the problem, the student's last turn, the suspect step (or nothing), and the first steps."""
    steps, parts = reading.steps, []
    for working, start, count, suspect in zip(reading.workings, steps.start, steps.count, steps.suspect, strict=False):
        last_turn = next((text for _, (role, text) in reversed(working.turns) if role == "student"), "")
        first_steps = list(dict.fromkeys(steps.text(step) for step in range(start, start + count)))[:_MOST_STEPS]
        texts = (working.turns[0][1].text, last_turn[-300:], steps.text(suspect) if suspect >= 0 else "", *first_steps)
        parts.append(list(map(unformatted, texts)))
    return parts


def _nearness(reply: Array, parts: Array, has_suspect: bool) -> list[float]:
    problem, last_turn, suspect, *steps = (
        parts @ reply / np.linalg.norm(parts, axis=1) / np.linalg.norm(reply)
    ).tolist()
    steps = steps or [last_turn]
    nearest = max(steps)
    place = steps.index(nearest) / len(steps)
    off_suspect = max(0, nearest - suspect) if has_suspect else 0
    return [problem, last_turn, nearest, nearest - sum(steps) / len(steps), place, off_suspect]


class Encoder:
    def __init__(self, name: str, revision: str | None, layers: list[int], max_length: int, sha256: str = "") -> None:
        """Of `layers`, the first gives the reply's vector and the last gives nearness."""
        folder, commit = hub.locate(name, revision, _FILES)
        if missing := [file for file in _FILES if not (folder / file).is_file()]:
            raise TutorlensError(f"{folder}: has no {missing[0]}. Download the encoder again.")
        checksum = file_checksum(folder / _FILES[0])
        if sha256 and checksum != sha256:
            raise TutorlensError(f"{folder}: is not the encoder that the model was trained with. Download it again.")
        where = name if commit else str(folder.resolve())
        self._spec = {"name": where, "revision": commit, "layers": layers, "max_length": max_length, "sha256": checksum}
        self._bert, self._tokenizer = Bert(folder, layers), prepare(Tokenizer.from_file(str(folder / _FILES[2])))
        self._longest = min(max_length, self._bert.longest)
        self._recent: dict[str, Array] = {}

    def describe(self) -> dict[str, Any]:
        return self._spec

    def _encode(self, text: str) -> Array:
        ids, half = self._tokenizer.encode(text).ids, self._longest // 2
        return self._bert.vectors(ids if len(ids) <= self._longest else ids[:half] + ids[-half:])

    def vectors(self, texts: Iterable[str]) -> dict[str, Array]:
        known = self._recent
        wanted = dict.fromkeys(texts)
        new = [text for text in wanted if text not in known]
        found = known | dict(zip(new, in_parallel(self._encode, new), strict=True))
        self._recent = found if len(found) <= _REMEMBERED else {}
        return found

    def features(self, batch: "Batch") -> dict[str, Array]:
        replies = [unformatted(record.reply) for record in batch.records]
        parts = _parts(batch.reading)
        found = self.vectors([*replies, *(text for own in parts for text in own)])
        vectors = [np.array([found[text][-1] for text in own], np.float64) for own in parts]
        nearness = [
            _nearness(found[reply][-1], vectors[own], bool(parts[own][2]))
            for reply, own in zip(replies, batch.reading.dialogue_of, strict=True)
        ]
        return {"encoder": np.array([found[reply][0] for reply in replies]), "nearness": np.array(nearness)}
