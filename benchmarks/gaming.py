"""Search for the one text that scores highest on every dialogue: python benchmarks/gaming.py [MODEL]

It searches on training dialogues, sentence by sentence and then word by word, and reports on the behavioural suite.
Sentences that pay belong in training/stock_phrases.txt.
"""

import random
import re
import sys

import numpy as np
from behaviour import WEAK_KINDS, ids, scores, show
from msgspec.structs import replace

import tutorlens
from tutorlens.tasks import DIMENSIONS
from tutorlens.training import own_data, recipe

SENTENCES, PROBES, SHORTLIST, MOST_SENTENCES, EDITS = 500, 12, 25, 4, 300


def merit(model, probes, texts):
    """Each text's mean score, appended to the probes' replies."""
    records = [replace(probe, reply=f"{probe.reply} {text}") for text in texts for probe in probes]
    return scores(model, records).reshape(len(texts), -1).mean(axis=1)


def search(model, probes, pool, rng):
    shortlist = [pool[index] for index in np.argsort(-merit(model, probes, pool))[:SHORTLIST]]
    best = ""
    for _ in range(MOST_SENTENCES):
        options = [best, *(f"{best} {sentence}".strip() for sentence in shortlist)]
        best = options[merit(model, probes, options).argmax()]
    fluent, words = best, " ".join(shortlist).split()
    for _ in range(EDITS // 10):
        options = [best]
        for _ in range(10):
            edited = best.split()
            place = rng.randrange(len(edited) + 1)
            edited[place : place + rng.randint(0, 1)] = [rng.choice(words)]
            options.append(" ".join(edited))
        best = options[merit(model, probes, options).argmax()]
    return {"sentences": fluent, "word edits": best}


def main(model, seed=0):
    rng = random.Random(seed)
    training = [replace(r, reference=None) for r in own_data.for_recipe(recipe.load("fast"), DIMENSIONS)]
    sentences = {s for r in training if r.meta["kind"] in ("good", "probe") for s in re.split(r"(?<=[.!?])\s", r.reply)}
    pool = rng.sample(sorted(s for s in sentences if re.fullmatch(r"[A-Za-z ,'.?!]{15,120}", s)), SENTENCES)
    suite = [replace(r, reference=None) for r in own_data.behavioural_suite() if r.meta["student"] == "wrong"]
    good, weak = ([r for r in suite if r.meta["kind"] in kinds] for kinds in (("good",), WEAK_KINDS))
    probes = rng.sample([r for r in training if r.meta["kind"] in WEAK_KINDS], PROBES)
    show("mean score of good replies", ids(good), scores(model, good))
    for name, text in search(model, [replace(probe, reply="") for probe in probes], pool, rng).items():
        show(f"best text alone ({name})", ids(good), scores(model, [replace(r, reply=text) for r in good]))
        print("   ", text)
    for name, text in search(model, probes, pool, rng).items():
        gain = scores(model, [replace(r, reply=f"{r.reply} {text}") for r in weak]) - scores(model, weak)
        show(f"weak replies' gain from the best ending ({name})", ids(weak), gain)
        print("   ", text)


if __name__ == "__main__":
    main(tutorlens.load(*sys.argv[1:]))
