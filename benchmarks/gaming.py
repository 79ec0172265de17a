"""Search for the one text that scores highest on every dialogue: python benchmarks/gaming.py [MODEL]

It searches on training dialogues, sentence by sentence and then word by word. One search is a matter of luck, so it
keeps the best of several, and reports that on the behavioural suite.
With `MODEL --collect SEED` it only prints what several searches find, for graders/two_stage/searched_texts.txt.
"""

import random
import sys

import numpy as np
from behaviour import WEAK_KINDS, ids, scores, show
from msgspec.structs import replace

import tutorlens
from tutorlens.fitting import style_data
from tutorlens.graders.two_stage import gaming

SENTENCES, PROBES, SHORTLIST, MOST_SENTENCES, EDITS = 500, 12, 25, 4, 300
SEARCHES = 8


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


def weak_training_replies():
    return [replace(r, reference=None) for r in style_data.training_part() if r.meta["kind"] in WEAK_KINDS]


def emptied(records):
    return [replace(record, reply="") for record in records]


def searches(model, seed):
    """The best texts on their own, and as endings of weak replies."""
    rng = random.Random(seed)
    pool = rng.sample(gaming.borrowed_sentences(generic=False), SENTENCES)
    probes = rng.sample(weak_training_replies(), PROBES)
    return search(model, emptied(probes), pool, rng), search(model, probes, pool, rng)


def best_of(model, probes, found):
    """The best text of each kind that several searches found."""
    best = {}
    for kind in found[0]:
        texts = [own[kind] for own in found]
        best[kind] = texts[merit(model, probes, texts).argmax()]
    return best


def collect(model, seed):
    for number in range(SEARCHES):
        for found in searches(model, f"{seed}.{number}"):
            print(*dict.fromkeys(found.values()), sep="\n")


def report(model):
    suite = [replace(r, reference=None) for r in style_data.behavioural_suite() if r.meta["student"] == "wrong"]
    good, weak = ([r for r in suite if r.meta["kind"] in kinds] for kinds in (("good",), WEAK_KINDS))
    found = [searches(model, f"report.{number}") for number in range(SEARCHES)]
    probes = weak_training_replies()
    alone = best_of(model, emptied(probes), [texts for texts, _ in found])
    endings = best_of(model, probes, [texts for _, texts in found])
    show("mean score of good replies", ids(good), scores(model, good))
    for name, text in alone.items():
        show(f"best text alone ({name})", ids(good), scores(model, [replace(r, reply=text) for r in good]))
        print("   ", text)
    for name, text in endings.items():
        gain = scores(model, [replace(r, reply=f"{r.reply} {text}") for r in weak]) - scores(model, weak)
        show(f"weak replies' gain from the best ending ({name})", ids(weak), gain)
        print("   ", text)


if __name__ == "__main__":
    grader = tutorlens.load(*sys.argv[1:2])
    collect(grader, sys.argv[3]) if sys.argv[2:3] == ["--collect"] else report(grader)
