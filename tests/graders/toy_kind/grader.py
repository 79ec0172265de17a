"""A made-up kind of grader that waits as for a server, and sometimes fails."""

import asyncio
from dataclasses import dataclass

import numpy as np

from tutorlens.graders.protocol import Execution, Outcomes


@dataclass
class AsksQuestions:
    refuses: str
    execution = Execution.REQUESTS

    def predict(self, batch, tasks):
        asyncio.run(asyncio.sleep(0))  # raises on a server's event loop
        replies = [record.reply for record in batch.records]
        probabilities = np.array([[0.9, 0, 0.1] if "?" in reply else [0.1, 0, 0.9] for reply in replies])
        errors = {row: "it refused" for row, reply in enumerate(replies) if self.refuses in reply}
        return Outcomes({"actionability": probabilities}, errors=errors)

    def save(self, folder):
        return {"refuses": self.refuses}


def load(folder, spec):
    return AsksQuestions(spec["refuses"])
