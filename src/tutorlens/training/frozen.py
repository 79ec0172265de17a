"""A frozen encoder for training, which remembers its vectors across folds and runs."""

from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache

import numpy as np

from tutorlens.models.encoder import Encoder
from tutorlens.models.ngrams import Array
from tutorlens.training import cache
from tutorlens.training.progress import bar
from tutorlens.training.recipe import Recipe

_CHUNK = 256


class RememberingEncoder(Encoder):
    def vectors(self, texts: Iterable[str]) -> dict[str, Array]:
        spec = self.describe()
        keys = {
            text: cache.fingerprint(spec["sha256"], spec["layers"], spec["max_length"], text) for text in set(texts)
        }
        with closing(cache.Store("vectors")) as store:
            stored = {text: value for text, key in keys.items() if (value := store.get(key))}
            new = sorted(keys.keys() - stored.keys())
            for start in bar(range(0, len(new), _CHUNK), "Encoding"):
                chunk = new[start : start + _CHUNK]
                found = super().vectors(chunk)
                stored |= {text: found[text].tobytes() for text in chunk}
                store.put({keys[text]: stored[text] for text in chunk})
        return {
            text: np.frombuffer(value, np.float32).reshape(len(spec["layers"]), -1) for text, value in stored.items()
        }


@lru_cache(maxsize=1)
def _encoder(name: str, revision: str, layers: tuple[int, ...], max_length: int) -> Encoder:
    return RememberingEncoder(name, revision or None, list(layers), max_length)


def encoder_for(recipe: Recipe) -> Encoder:
    return _encoder(recipe.encoder, recipe.revision, tuple(recipe.layers), recipe.max_length)
