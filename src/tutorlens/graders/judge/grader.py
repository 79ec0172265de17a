"""Ask a language model about each reply."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tutorlens.core import cache
from tutorlens.core.answers import PLEA
from tutorlens.core.arrays import Array
from tutorlens.core.errors import NoAnswerError, TutorlensError
from tutorlens.core.questions import BUILT_IN, Task
from tutorlens.core.records import Record, ResultWarning
from tutorlens.core.rubrics import judge_rubric
from tutorlens.core.tasks import DIMENSIONS
from tutorlens.features.batch import Batch
from tutorlens.graders.judge import answers
from tutorlens.graders.judge.answers import Answer
from tutorlens.graders.judge.prompt import Json, Prompt
from tutorlens.graders.judge.stacking import Stacker
from tutorlens.graders.manifest import Manifest
from tutorlens.graders.protocol import Execution, Outcomes
from tutorlens.remote.calls import Calls
from tutorlens.remote.server import JUDGE_OPTIONS, options_in

_PROMPT_FILE = "prompt.json"
_STACKER_FILE = "stacker.safetensors"
_ADDRESSES_GRADER = ResultWarning("addresses-grader", "The reply tries to influence its grade, which lowers its score.")


class Judge:
    execution = Execution.REQUESTS

    def __init__(self, name: str, prompt: Prompt, stacker: Stacker | None = None) -> None:
        self.name = name
        self.prompt = prompt
        self.stacker = stacker
        self.options = options_in(JUDGE_OPTIONS)
        self.calls = Calls(lambda text: answers.used_part(text, prompt))

    @property
    def setup(self) -> str:
        """A hash of all that its requests share."""
        return cache.fingerprint(self.name, self.prompt, self.options)[:8]

    @property
    def is_calibrated(self) -> bool:
        return self.stacker is not None

    @property
    def destination(self) -> str:
        return f"{self.name} at {self.calls.server.host}"

    def request(self, record: Record) -> Json:
        return {"model": self.name, **self.options, **self.prompt.request(record)}

    def announced(self, records: Sequence[Record]) -> AbstractContextManager[None]:
        return self.calls.announced(map(self.request, records), self.name)

    def ask(self, records: Sequence[Record]) -> list[Answer | NoAnswerError]:
        texts = self.calls.answers(list(map(self.request, records)))
        return [answers.parse(text, self.prompt) if isinstance(text, str) else text for text in texts]

    def ratings(self, found: Sequence[Answer | NoAnswerError]) -> dict[str, Array]:
        """The judge's own probabilities. A row with no answer gets even ones, which nothing reads."""
        tables = {}
        for task, labels in self.prompt.labels.items():
            even = [1 / len(labels)] * len(labels)
            tables[task] = np.array([own.shares(task, labels) if isinstance(own, Answer) else even for own in found])
        return tables

    def predict(self, batch: Batch, tasks: Collection[str]) -> Outcomes:
        found = self.ask(batch.records)
        outcomes = Outcomes(self.ratings(found))
        if self.stacker:
            outcomes.probabilities |= self.stacker.predict(outcomes.probabilities, batch)
        for row, (record, answer) in enumerate(zip(batch.records, found, strict=True)):
            if isinstance(answer, NoAnswerError):
                outcomes.errors[row] = str(answer)
                continue
            outcomes.states[row] = answer.student_state
            outcomes.incidents[row] = [incident.span_in(record) for incident in answer.incidents]
            outcomes.rationales[row] = answer.rationale
            if answer.addresses_assessor or PLEA.search(record.reply):
                outcomes.addresses_grader.append(row)
                outcomes.warnings[row] = [_ADDRESSES_GRADER]
        return outcomes

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / _PROMPT_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self.prompt)))
        if self.stacker:
            self.stacker.save(folder / _STACKER_FILE)
        return {"model": self.name, "setup": self.setup}


def load(folder: Path, spec: dict[str, Any]) -> Judge:
    prompt = msgspec.json.decode((folder / _PROMPT_FILE).read_bytes(), type=Prompt)
    judge = Judge(spec["model"], prompt, Stacker.load(folder / _STACKER_FILE))
    if judge.setup != spec["setup"]:
        raise TutorlensError(f"{folder}: was calibrated with another {JUDGE_OPTIONS}. Set it as it was then.")
    return judge


def asked(own_tasks: Mapping[str, Task]) -> Mapping[str, Task]:
    return own_tasks or {task: BUILT_IN[task] for task in DIMENSIONS}


def named(name: str, own_tasks: Mapping[str, Task]) -> tuple[Manifest, Judge]:
    """The uncalibrated judge that `judge:NAME` stands for."""
    if not name.strip():
        raise TutorlensError("judge: needs a model's name, as in judge:gpt-5.")
    tasks = asked(own_tasks)
    judge = Judge(name.strip(), Prompt.for_tasks(tasks))
    labels = {task: list(own.names) for task, own in tasks.items()}
    manifest = Manifest(
        name=f"judge:{judge.name}",
        tasks=labels,
        rubric=judge_rubric(labels).with_own(own_tasks),
        predictor={"kind": "judge", "model": judge.name, "setup": judge.setup},
        recipe={"tasks": msgspec.to_builtins(own_tasks)},
    )
    manifest.checksum = manifest.digest()
    return manifest, judge
