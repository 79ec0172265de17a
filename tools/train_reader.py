"""Fit the bundled reader on data/lessons/train: python -m tools.train_reader [FOLDER]"""

import json
import random
import sys
from collections.abc import Sequence
from pathlib import Path

from tools import fit_mentions, fit_network, labelled, network_examples
from tutorlens.core.weights import save_arrays
from tutorlens.reading import learned
from tutorlens.reading.reader import MENTIONS_FILE, NETWORK_FILE


def train(lessons: Sequence[labelled.LabelledLesson], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    groups = network_examples.groups(lessons, random.Random(0))
    save_arrays(folder / NETWORK_FILE, fit_network.fit(groups, fit_network.Settings()))
    weights = json.dumps(fit_mentions.fit(lessons), ensure_ascii=False, separators=(",", ":"))
    (folder / MENTIONS_FILE).write_text(weights + "\n", "utf-8")


if __name__ == "__main__":
    train(labelled.lessons("train"), Path(sys.argv[1]) if sys.argv[1:] else learned.FOLDER)
