"""A frozen encoder for training, which remembers its vectors across folds and runs."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from tutorlens.core import cache
from tutorlens.core.arrays import Array
from tutorlens.core.progress import bar, log
from tutorlens.features.encoders.frozen import EncoderSpec, FrozenEncoder

_CHUNK = 256


class CachedEncoder(FrozenEncoder):
    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__(spec)
        self._known: dict[str, Array] = {}

    def vectors(self, texts: Iterable[str]) -> dict[str, Array]:
        spec = self.spec
        wanted = set(texts) - self._known.keys()
        keys = {text: cache.fingerprint(spec.sha256, spec.layers, spec.max_length, text) for text in wanted}
        with cache.store("vectors") as store:
            for text, key in keys.items():
                if stored := store.get(key):
                    self._known[text] = np.frombuffer(stored, np.float32).reshape(len(spec.layers), -1)
            new = sorted(wanted - self._known.keys())
            if len(new) > _CHUNK:
                log.info("encoding %d texts, which are kept for later runs", len(new))
            for start in bar(range(0, len(new), _CHUNK), "Encoding"):
                chunk = new[start : start + _CHUNK]
                found = super().vectors(chunk)
                for text in chunk:
                    self._known[text] = found[text]
                    store[keys[text]] = found[text].tobytes()
        return self._known


@lru_cache(maxsize=1)
def load(name: str, revision: str, layers: tuple[int, ...], max_length: int) -> FrozenEncoder:
    return CachedEncoder(EncoderSpec(name, revision or None, list(layers), max_length))
