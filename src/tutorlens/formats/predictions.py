"""Read anyone's predictions: saved results, a labelled table, BEA JSON or a submission."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tutorlens.core import labels
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.records import RESULT_FORMAT, Prediction, Record, Result
from tutorlens.core.tasks import REVEALED, REVEALING, TUTOR, Tasks
from tutorlens.formats import saved, submission
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.reader import Reader


def _prediction(record: Record, task: str, names: Sequence[str]) -> Prediction | None:
    label = labels.cell(record, TUTOR) if task == TUTOR else record.labels.get(task)
    if task == REVEALING and label == REVEALED:
        label = names[1]
    shares = labels.probabilities(record, task, names)
    if shares:
        return Prediction(label or names[shares.index(max(shares))], dict(zip(names, shares, strict=True)))
    return Prediction(label, {name: float(name == label) for name in names}) if label else None


def _result(grader: str, record: Record, predictions: dict[str, Prediction]) -> Result:
    place = record.dialogue_id, record.dialogue.hash, record.turn
    return Result(RESULT_FORMAT, grader, *place, record.tutor, record.reply, True, predictions)


def _check_complete(rows: Mapping[int, dict[str, Prediction]], records: Sequence[Record]) -> None:
    every_task = dict.fromkeys(task for own in rows.values() for task in own)
    for position, own in rows.items():
        if missing := [task for task in every_task if task not in own]:
            raise TutorlensError(f"{records[position].origin}: has no prediction of {listing(missing)}. Add one.")


def read(name: str, tasks: Tasks, tutors: Iterable[str], options: ReadOptions) -> list[tuple[str, Result]]:
    """Each with its place in its file. `tutors` are the true authors, which a prediction may never name."""
    content = submission.predictions_in(Path(name))
    if content is None and saved.are_results(name):
        return list(saved.read([name]))
    reader = Reader(options.for_labels(tasks))
    records = list(reader.read([name]) if content is None else reader.read_file(name, content))
    label_sets = dict(tasks)
    if authors := {labels.cell(record, TUTOR) for record in records} - {""}:
        label_sets[TUTOR] = sorted(authors.union(tutors))
    rows = {}
    for position, record in enumerate(records):
        own = {task: found for task, names in label_sets.items() if (found := _prediction(record, task, names))}
        if own:
            rows[position] = own
    if not rows:
        raise TutorlensError(f"{name}: has no predictions. Add a column named after a task: {listing(tasks)}.")
    _check_complete(rows, records)
    return [(records[at].origin, _result(name, records[at], own)) for at, own in rows.items()]
