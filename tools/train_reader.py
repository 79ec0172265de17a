"""Fit the bundled reader on data/lessons/train: python -m tools.train_reader [FOLDER] [SHARE_OF_THE_DATA]"""

import json
import random
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tools import fit_blend, fit_checks, fit_mentions, fit_network, labelled, network_examples
from tools.labelled import LabelledLesson
from tutorlens.core.weights import save_arrays
from tutorlens.reading import learned
from tutorlens.reading.learned.inputs import inputs_of
from tutorlens.reading.learned.network import Network
from tutorlens.reading.reader import MENTIONS_FILE, NETWORK_FILE

_FOLDS = 3


def _network(lessons: Sequence[LabelledLesson], share: float) -> dict[str, np.ndarray]:
    with threadpool_limits(1):
        return fit_network.fit(network_examples.groups(lessons, random.Random(0), share), fit_network.Settings())


def train(folder: Path, share: float = 1.0) -> None:
    """What reads the network's outputs learns from those of networks that didn't see the lesson's brief."""
    briefs = [own[: round(share * len(own))] for own in labelled.briefs("train").values()]
    folds = [[lesson for own in briefs[fold::_FOLDS] for lesson in own] for fold in range(_FOLDS)]
    lessons = [lesson for own in folds for lesson in own]
    parts = [lessons, *([lesson for own in folds if own is not held_out for lesson in own] for held_out in folds)]
    with ProcessPoolExecutor(2) as pool:
        whole, *partial = pool.map(_network, parts, [share] * len(parts))

    examples = [[example for lesson in own for example in network_examples.of_lesson(lesson)] for own in folds]
    turns = [[example.turn for example in own] for own in examples]
    opinions = [Network(arrays).opinions(inputs_of(own))[0] for arrays, own in zip(partial, turns, strict=True)]
    blend = fit_blend.fit([example for own in examples for example in own], np.vstack(opinions))
    stream = (cues for arrays, own in zip(partial, turns, strict=True) for cues in Network(arrays | blend).cues(own))
    cues = {lesson.name: [next(stream) for _ in lesson.turns] for lesson in lessons}
    weights = fit_checks.fit(lessons, cues, fit_mentions.fit(lessons))

    folder.mkdir(parents=True, exist_ok=True)
    save_arrays(folder / NETWORK_FILE, whole | blend)
    (folder / MENTIONS_FILE).write_text(json.dumps(weights, ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    train(Path(sys.argv[1]) if sys.argv[1:] else learned.FOLDER, float(sys.argv[2]) if sys.argv[2:] else 1.0)
