"""A frozen encoder for training, which remembers its vectors across folds and runs."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from tutorlens.core import cache
from tutorlens.core.arrays import Array
from tutorlens.core.progress import bar
from tutorlens.features.encoders.frozen import EncoderSpec, FrozenEncoder

_CHUNK = 256


class CachedEncoder(FrozenEncoder):
    def vectors(self, texts: Iterable[str]) -> dict[str, Array]:
        spec = self.spec
        keys = {text: cache.fingerprint(spec.sha256, spec.layers, spec.max_length, text) for text in set(texts)}
        with cache.store("vectors") as store:
            stored = {text: value for text, key in keys.items() if (value := store.get(key))}
            new = sorted(keys.keys() - stored.keys())
            for start in bar(range(0, len(new), _CHUNK), "Encoding"):
                chunk = new[start : start + _CHUNK]
                found = super().vectors(chunk)
                for text in chunk:
                    stored[text] = store[keys[text]] = found[text].tobytes()
        return {text: np.frombuffer(value, np.float32).reshape(len(spec.layers), -1) for text, value in stored.items()}


@lru_cache(maxsize=1)
def load(name: str, revision: str, layers: tuple[int, ...], max_length: int) -> FrozenEncoder:
    return CachedEncoder(EncoderSpec(name, revision or None, list(layers), max_length))
