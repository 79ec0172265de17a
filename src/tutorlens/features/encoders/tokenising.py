"""Token ids for a fine-tuned encoder, the same in training and in inference."""

from functools import lru_cache
from typing import NamedTuple

from tokenizers import Tokenizer

from tutorlens.core.dialogues import tidy
from tutorlens.core.errors import TutorlensError
from tutorlens.core.records import Dialogue, Record, ResultWarning
from tutorlens.features import warnings


class Encoded(NamedTuple):
    ids: list[int]
    types: list[int]
    warnings: list[ResultWarning]


def prepare(tokenizer: Tokenizer) -> Tokenizer:
    """No padding or cutting of its own, and a user's "</s>" stays text."""
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


class Tokeniser:
    def __init__(self, tokenizer: Tokenizer, history: bool, max_length: int) -> None:
        self.tokenizer, self.history, self.max_length = prepare(tokenizer), history, max_length
        # An example shows where this tokenizer puts its special tokens.
        example = tokenizer.encode("a", "a") if history else tokenizer.encode("a")
        self._template: list[tuple[int | None, int, int]] = []
        for special, token, kind in zip(example.special_tokens_mask, example.ids, example.type_ids, strict=True):
            texts = sum(part is not None for part, _, _ in self._template)
            if special:
                self._template.append((None, token, kind))
            elif not self._template or self._template[-1][0] is None:
                self._template.append((texts, token, kind))
        if sum(part is not None for part, _, _ in self._template) != 1 + history:
            raise TutorlensError(
                "the encoder's tokenizer puts nothing between two texts, so it can't read a history. "
                "Use --set history=false, or another encoder."
            )
        self._room = max_length - sum(example.special_tokens_mask)
        self._history_ids = lru_cache(maxsize=256)(self._encode_history)

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def _encode_history(self, dialogue: Dialogue) -> list[int]:
        return self._ids(dialogue.text)

    def encode(self, record: Record) -> Encoded:
        """The history loses its middle, since it opens with the problem and ends with the mistake."""
        reply = self._ids(tidy(record.reply))
        notes = [warnings.REPLY_SHORTENED] if len(reply) > self._room else []
        texts = [reply[: self._room]]
        if self.history:
            history, room = self._history_ids(record.dialogue), self._room - len(texts[0])
            if len(history) > room:
                history = history[: room // 2] + history[len(history) - (room - room // 2) :]
                notes.append(warnings.HISTORY_SHORTENED)
            texts.insert(0, history)
        ids: list[int] = []
        types: list[int] = []
        for part, token, kind in self._template:
            ids += [token] if part is None else texts[part]
            types += [kind] * (len(ids) - len(types))
        return Encoded(ids, types, notes)
