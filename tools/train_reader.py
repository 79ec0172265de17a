"""Fit the bundled reader on data/lessons/train: python -m tools.train_reader [FOLDER] [SHARE_OF_THE_DATA]"""

import json
import random
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tools import fit_blend, fit_checks, fit_mentions, fit_network, labelled, network_examples
from tools.fit_network import Arrays, Settings
from tools.labelled import LabelledLesson
from tutorlens.core.weights import save_arrays
from tutorlens.reading import learned
from tutorlens.reading.learned.inputs import inputs_of
from tutorlens.reading.learned.network import Network
from tutorlens.reading.reader import MENTIONS_FILE, NETWORK_FILE

_MEMBERS = 4


def _member(lessons: Sequence[LabelledLesson], seed: int, share: float, buckets: np.ndarray, common: int) -> Arrays:
    with threadpool_limits(1):
        groups = network_examples.groups(lessons, random.Random(seed), share)
        return fit_network.fit(groups, buckets, common, Settings(seed=seed))


def train(folder: Path, share: float = 1.0) -> None:
    """Each member leaves out some briefs. What reads the network's outputs learns from its outputs on those."""
    briefs = [own[: round(share * len(own))] for own in labelled.briefs("train").values()]
    folds = [[lesson for own in briefs[fold::_MEMBERS] for lesson in own] for fold in range(_MEMBERS)]
    lessons = [lesson for own in folds for lesson in own]
    buckets, common = fit_network.vocabulary(network_examples.groups(lessons, random.Random(0), share), Settings())
    parts = [[lesson for own in folds if own is not held_out for lesson in own] for held_out in folds]
    with ProcessPoolExecutor(2) as pool:
        members = list(pool.map(partial(_member, share=share, buckets=buckets, common=common), parts, range(_MEMBERS)))

    examples = [[example for lesson in own for example in network_examples.of_lesson(lesson)] for own in folds]
    turns = [[example.turn for example in own] for own in examples]
    opinions = [Network(arrays).opinions(inputs_of(own))[0] for arrays, own in zip(members, turns, strict=True)]
    blend = fit_blend.fit([example for own in examples for example in own], np.vstack(opinions))
    stream = (cues for arrays, own in zip(members, turns, strict=True) for cues in Network(arrays | blend).cues(own))
    cues = {lesson.name: [next(stream) for _ in lesson.turns] for lesson in lessons}
    weights = fit_checks.fit(lessons, cues, fit_mentions.fit(lessons))

    folder.mkdir(parents=True, exist_ok=True)
    save_arrays(folder / NETWORK_FILE, fit_network.joined(members) | blend)
    (folder / MENTIONS_FILE).write_text(json.dumps(weights, ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    train(Path(sys.argv[1]) if sys.argv[1:] else learned.FOLDER, float(sys.argv[2]) if sys.argv[2:] else 1.0)
