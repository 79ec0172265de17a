"""Contextual augmentation (Dadwal et al. 2025): mask words of the history, and let a language model refill them."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import msgspec
import torch
from msgspec.structs import replace

from tutorlens.core import cache, dialogues, speakers
from tutorlens.core.progress import bar
from tutorlens.core.records import Dialogue, Record
from tutorlens.fitting import pretrained
from tutorlens.fitting.recipe import Recipe, name_and_revision
from tutorlens.text.vocabulary import is_maths_word
from tutorlens.text.words import STOP_WORDS

# A whole word that touches no digit, backslash, apostrophe or hyphen.
_WORD = re.compile(r"(?<![\w\\'’-])[^\W\d_]{2,}(?![\w'’-])")
_WINDOW_WORDS = 120
_CANDIDATES = 100
_HISTORIES_AT_ONCE = 64
_TOKENS_AT_ONCE = 1024
_TOKENS_AT_ONCE_ON_A_GPU = 16_384


@dataclass
class _Window:
    """A part of a history, cut at the words to replace."""

    kept: list[str]
    words: list[str]
    # For each word that the model reached: the likeliest tokens, each with its probability.
    candidates: list[list[tuple[int, float]]] = field(default_factory=list)


def is_protected(word: str, extra: Sequence[str]) -> bool:
    lower = word.lower()
    return lower in STOP_WORDS or lower in speakers.ROLES or is_maths_word(word) or lower in map(str.lower, extra)


class Refiller:
    """One masked language model, loaded only if the cache lacks something."""

    def __init__(self, model: str, recipe: Recipe) -> None:
        name, pinned = name_and_revision(model)
        self._folder, revision = pretrained.fetch(name, pinned)
        self.identity = (name, revision or max(file.stat().st_mtime for file in self._folder.iterdir()))
        self._settings = recipe.contextual
        self._device = pretrained.choose_device(recipe.device)
        self._precision = pretrained.choose_precision(recipe.precision, self._device)
        self._words: dict[int, str] = {}

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        model = pretrained.load("AutoModelForMaskedLM", self._folder).to(self._device).eval()
        if self._precision == torch.bfloat16:
            model.to(self._precision)
        return pretrained.load("AutoTokenizer", self._folder), model

    def rewrite(self, dialogues: Sequence[Dialogue], rngs: Sequence[random.Random]) -> list[list[str]]:
        """The new texts of each one's turns."""
        every = list(map(self._windows, dialogues, rngs))
        self._predict([window for windows in every for window in windows if window.words])
        return [
            "".join(self._refilled(window, rng) for window in windows).split("\0")
            for windows, rng in zip(every, rngs, strict=True)
        ]

    def _windows(self, dialogue: Dialogue, rng: random.Random) -> list[_Window]:
        """`ratio` counts all the history's words, as far as unprotected ones allow."""
        text = "\0".join(turn.text.replace("\0", " ") for turn in dialogue.turns)
        free = [match for match in _WORD.finditer(text) if not is_protected(match[0], self._settings.protect)]
        wanted = round(self._settings.ratio * len(text.replace("\0", " ").split()))
        chosen = {match.span() for match in rng.sample(free, min(len(free), max(wanted, self._settings.ratio > 0)))}
        starts = [word.start() for word in re.finditer(r"\S+", text)][_WINDOW_WORDS::_WINDOW_WORDS]
        windows = []
        for start, end in pairwise([0, *starts, len(text)]):
            edges = [start, *(edge for span in sorted(chosen) if start <= span[0] < end for edge in span), end]
            pieces = [text[left:right] for left, right in pairwise(edges)]
            windows.append(_Window(pieces[::2], pieces[1::2]))
        return windows

    def _predict(self, windows: Sequence[_Window]) -> None:
        """In batches of about one length."""
        tokenizer, model = self._loaded
        mask = tokenizer.mask_token
        texts = [mask.join(part.replace(mask, " ").replace("\0", "\n") for part in own.kept) for own in windows]
        longest = min(tokenizer.model_max_length, model.config.max_position_embeddings - 2)
        ids = tokenizer(texts, truncation=True, max_length=longest)["input_ids"] if texts else []
        waiting = sorted(range(len(windows)), key=lambda at: -len(ids[at]))
        room = _TOKENS_AT_ONCE if self._device.type == "cpu" else _TOKENS_AT_ONCE_ON_A_GPU
        while waiting:
            size = max(1, room // len(ids[waiting[0]]))
            batch, waiting = waiting[:size], waiting[size:]
            found = iter(self._candidates([ids[at] for at in batch]))
            for at in batch:
                windows[at].candidates = list(islice(found, ids[at].count(tokenizer.mask_token_id)))

    def _candidates(self, ids: list[list[int]]) -> list[list[tuple[int, float]]]:
        """For each mask, in order."""
        tokenizer, model = self._loaded
        inputs = tokenizer.pad({"input_ids": ids}, return_tensors="pt").to(self._device)
        is_mask = inputs["input_ids"] == tokenizer.mask_token_id

        def keep_masks(_module: object, _inputs: object, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[is_mask][None]  # the vocabulary layer is the costly one

        with model.base_model.register_forward_hook(keep_masks), torch.inference_mode():
            probabilities = model(**inputs).logits[0].float().softmax(-1)
        best = probabilities.topk(min(_CANDIDATES, probabilities.shape[-1]))
        return [list(zip(*own, strict=True)) for own in zip(best.indices.tolist(), best.values.tolist(), strict=True)]

    def _refilled(self, window: _Window, rng: random.Random) -> str:
        words = [self._choose(*own, rng) for own in zip(window.words, window.candidates, strict=False)]
        words += window.words[len(words) :]
        return "".join(part + word for part, word in zip(window.kept, [*words, ""], strict=True))

    def _word_of(self, token: int) -> str:
        """Empty for a word's tail, and for what may not be used."""
        if token not in self._words:
            tokenizer = self._loaded[0]
            word = tokenizer.decode([*tokenizer.encode("a", add_special_tokens=False), token]).strip().partition(" ")[2]
            self._words[token] = (
                word if _WORD.fullmatch(word) and not is_protected(word, self._settings.protect) else ""
            )
        return self._words[token]

    def _choose(self, original: str, candidates: Sequence[tuple[int, float]], rng: random.Random) -> str:
        """Sample among the `top_k` likeliest whole, unprotected words other than the original."""
        options: dict[str, float] = {}
        for token, weight in candidates:
            if (word := self._word_of(token)) and word.lower() != original.lower():
                options[word] = weight + 1e-12
                if len(options) == self._settings.top_k:
                    break
        return rng.choices(list(options), list(options.values()))[0] if options else original


def contextual_copies(sources: Sequence[Record], recipe: Recipe) -> list[Record]:
    """A copy of each source with its history rewritten. The models take turns."""
    refillers = [Refiller(model, recipe) for model in recipe.contextual.models]
    settings = (recipe.contextual.ratio, recipe.contextual.top_k, recipe.contextual.protect, recipe.seed)
    made = Counter[str]()
    keys = []
    # By model: each copy's key, history and seed.
    wanted: dict[Refiller, list[tuple[str, Dialogue, str]]] = {own: [] for own in refillers}
    for dialogue in (record.dialogue for record in sources):
        number = made[dialogue.hash]
        made[dialogue.hash] += 1
        refiller = refillers[(number + int(dialogue.hash, 16)) % len(refillers)]
        keys.append(cache.fingerprint([turn[:2] for turn in dialogue.turns], number, refiller.identity, settings))
        wanted[refiller].append((keys[-1], dialogue, f"{dialogue.hash}{number}{recipe.seed}"))
    with cache.store("histories") as store:
        texts = {key: msgspec.json.decode(stored) for key in keys if (stored := store.get(key))}
        for refiller, copies in wanted.items():
            missing = [own for own in copies if own[0] not in texts]
            for start in bar(range(0, len(missing), _HISTORIES_AT_ONCE), "Refilling masked words"):
                names, histories, seeds = zip(*missing[start : start + _HISTORIES_AT_ONCE], strict=True)
                for key, turns in zip(names, refiller.rewrite(histories, list(map(random.Random, seeds))), strict=True):
                    texts[key] = turns
                    store[key] = msgspec.json.encode(turns)
    return [_with_texts(record, texts[key]) for record, key in zip(sources, keys, strict=True)]


def _with_texts(record: Record, texts: Sequence[str]) -> Record:
    turns = [turn._replace(text=text) for turn, text in zip(record.dialogue.turns, texts, strict=True)]
    return replace(record, dialogue=dialogues.from_turns(turns))
