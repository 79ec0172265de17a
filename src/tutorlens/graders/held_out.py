"""Calibrate a grader that isn't calibrated itself, on rows that it has not seen."""

from collections.abc import Sequence

import numpy as np

from tutorlens.core.arrays import PROBABILITY_FLOOR
from tutorlens.core.labels import for_scoring
from tutorlens.core.records import Record
from tutorlens.core.tasks import Tasks
from tutorlens.features.batch import Batch
from tutorlens.fitting.calibration import calibrate
from tutorlens.fitting.labels import positions
from tutorlens.graders.protocol import Fitted, Grader


def calibrated(grader: Grader, held_out: Sequence[tuple[Grader, Sequence[Record]]], tasks: Tasks) -> Fitted:
    """`held_out` pairs graders like `grader` with records that they were not fitted on.

    The offset undoes the calibration's bias, so labels stay the plain argmax that the papers use.
    """
    fitted = Fitted(grader)
    predicted = [own.predict(Batch(records), tasks).probabilities for own, records in held_out]
    every_record = [record for _, records in held_out for record in records]
    for task, labels in positions(for_scoring(every_record), tasks).items():
        known = labels >= 0
        if known.any():
            probabilities = np.vstack([own[task] for own in predicted])[known]
            scale, bias = calibrate(np.log(probabilities + PROBABILITY_FLOOR), labels[known])
            fitted.calibration[task] = [scale, *bias.tolist()]
            fitted.offsets[task] = (-bias).tolist()
    return fitted
