"""Contextual augmentation (Dadwal et al. 2025): mask words of the history, and let a language model refill them."""

import random
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import msgspec
import torch
from msgspec.structs import replace

from tutorlens.core import cache, dialogues, speakers
from tutorlens.core.progress import bar
from tutorlens.core.records import Dialogue, Record
from tutorlens.fitting import pretrained
from tutorlens.fitting.recipe import Recipe
from tutorlens.text.vocabulary import is_maths_word
from tutorlens.text.words import STOP_WORDS

# A whole word that touches no digit, backslash, apostrophe or hyphen.
_WORD = re.compile(r"(?<![\w\\'’-])[^\W\d_]{2,}(?![\w'’-])")
_WINDOW_WORDS = 120
_CANDIDATES = 100


def is_protected(word: str, extra: Sequence[str]) -> bool:
    lower = word.lower()
    return lower in STOP_WORDS or lower in speakers.ROLES or is_maths_word(word) or lower in map(str.lower, extra)


class Refiller:
    """One masked language model, loaded only if the cache lacks something."""

    def __init__(self, name: str, recipe: Recipe) -> None:
        self._folder, revision = pretrained.fetch(name)
        self.identity = (name, revision or max(file.stat().st_mtime for file in self._folder.iterdir()))
        self._settings = recipe.contextual
        self._device = pretrained.choose_device(recipe.device)
        self._precision = pretrained.choose_precision(recipe.precision, self._device)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        model = pretrained.load("AutoModelForMaskedLM", self._folder).to(self._device).eval()
        if self._precision == torch.bfloat16:
            model.to(self._precision)
        return pretrained.load("AutoTokenizer", self._folder), model

    def rewrite(self, dialogue: Dialogue, rng: random.Random) -> list[str]:
        """The turns' new texts. `ratio` counts all the history's words, as far as unprotected ones allow."""
        text = "\0".join(turn.text.replace("\0", " ") for turn in dialogue.turns)
        free = [match for match in _WORD.finditer(text) if not is_protected(match[0], self._settings.protect)]
        wanted = round(self._settings.ratio * len(text.replace("\0", " ").split()))
        chosen = {match.span() for match in rng.sample(free, min(len(free), max(wanted, self._settings.ratio > 0)))}
        starts = [word.start() for word in re.finditer(r"\S+", text)][_WINDOW_WORDS::_WINDOW_WORDS]
        pieces = []
        for start, end in zip([0, *starts], [*starts, len(text)], strict=True):
            spans = sorted((left - start, right - start) for left, right in chosen if start <= left < end)
            pieces.append(self._refill(text[start:end], spans, rng) if spans else text[start:end])
        return "".join(pieces).split("\0")

    def _refill(self, text: str, spans: list[tuple[int, int]], rng: random.Random) -> str:
        tokenizer, model = self._loaded
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        kept = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        masked = tokenizer.mask_token.join(part.replace(tokenizer.mask_token, " ").replace("\0", "\n") for part in kept)
        longest = min(tokenizer.model_max_length, model.config.max_position_embeddings - 2)
        inputs = tokenizer(masked, return_tensors="pt", truncation=True, max_length=longest).to(self._device)
        is_mask = inputs["input_ids"][0] == tokenizer.mask_token_id

        def keep_masks(_module: object, _inputs: object, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[:, is_mask]  # the vocabulary layer is the costly one

        with model.base_model.register_forward_hook(keep_masks), torch.inference_mode():
            probabilities = model(**inputs).logits[0].float().softmax(-1)
        best = probabilities.topk(min(_CANDIDATES, probabilities.shape[-1]))
        words = [text[start:end] for start, end in spans]
        for index, (ids, weights) in enumerate(zip(best.indices.tolist(), best.values.tolist(), strict=True)):
            words[index] = self._choose(words[index], ids, weights, rng)
        return "".join(part + word for part, word in zip(kept, [*words, ""], strict=True))

    def _choose(self, original: str, ids: list[int], weights: list[float], rng: random.Random) -> str:
        """Sample among the `top_k` likeliest whole, unprotected words other than the original."""
        tokenizer = self._loaded[0]
        anchor = tokenizer.encode("a", add_special_tokens=False)
        options: dict[str, float] = {}
        for token, weight in zip(ids, weights, strict=True):
            word = tokenizer.decode([*anchor, token]).strip().partition(" ")[2]  # empty for a word's tail
            is_new = word.lower() != original.lower()
            if is_new and _WORD.fullmatch(word) and not is_protected(word, self._settings.protect):
                options[word] = weight + 1e-12
                if len(options) == self._settings.top_k:
                    break
        return rng.choices(list(options), list(options.values()))[0] if options else original


def contextual_copies(sources: Sequence[Record], recipe: Recipe) -> list[Record]:
    """A copy of each source with its history rewritten. The models take turns."""
    refillers = [Refiller(name, recipe) for name in recipe.contextual.models]
    settings = (recipe.contextual.ratio, recipe.contextual.top_k, recipe.contextual.protect, recipe.seed)
    made: dict[str, int] = {}
    copies = []
    with cache.store("histories") as store:
        for record in bar(sources, "Refilling masked words"):
            number = made[record.dialogue.hash] = made.get(record.dialogue.hash, -1) + 1
            refiller = refillers[(number + int(record.dialogue.hash, 16)) % len(refillers)]
            key = cache.fingerprint([turn[:2] for turn in record.dialogue.turns], number, refiller.identity, settings)
            if stored := store.get(key):
                texts = msgspec.json.decode(stored)
            else:
                texts = refiller.rewrite(record.dialogue, random.Random(f"{record.dialogue.hash}{number}{recipe.seed}"))
                store[key] = msgspec.json.encode(texts)
            turns = [turn._replace(text=text) for turn, text in zip(record.dialogue.turns, texts, strict=True)]
            copies.append(replace(record, dialogue=dialogues.from_turns(turns)))
    return copies
