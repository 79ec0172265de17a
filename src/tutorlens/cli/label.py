"""`label`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from tutorlens.cli import options as shared
from tutorlens.core import labels
from tutorlens.core.errors import TutorlensError, require_extra, unknown
from tutorlens.core.questions import Task
from tutorlens.core.records import Record
from tutorlens.core.tasks import TEACHING_COLUMN
from tutorlens.formats import results as writers
from tutorlens.formats.earlier import Kind, keep_fuller
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.outputs import check_output
from tutorlens.formats.reader import Reader
from tutorlens.graders.model import Model
from tutorlens.labelling import questions, rows
from tutorlens.labelling.drawing import draw, id_of
from tutorlens.labelling.label_file import LabelFile
from tutorlens.reports.terminal import note, say, warn_of_unscored
from tutorlens.reports.wording import counted
from tutorlens.running import streams

_SAMPLE_FOR_PEOPLE = 120
_MOST_NAMED = 5
# Even an unfilled sheet may be open, and being filled in.
_FOR_PEOPLE = Kind("empty", lambda _: False, (".jsonl", ".csv"))


@shared.reads_files
def label(
    flags: shared.InputFlags,
    files: shared.Files,
    output: Annotated[
        Path, Option("--output", "-o", metavar="L", help=".jsonl to label on a page, or .csv for a sheet to fill in.")
    ],
    sample: Annotated[
        int | None, Option(metavar="N", min=1, help=f"Replies to draw: {_SAMPLE_FOR_PEOPLE}, or all for a model.")
    ] = None,
    model_name: Annotated[str | None, Option("--model", metavar="M", help="Let this model label them.")] = None,
    seed: Annotated[int, Option(min=0, help="One seed draws one sample, so that raters can share it.")] = 0,
    tutors: Annotated[list[str] | None, Option("--tutor", metavar="NAME", help="Draw from these tutors alone.")] = None,
    tasks: Annotated[list[str] | None, Option("--task", metavar="NAME", help="Ask people these questions.")] = None,
    rater: Annotated[str | None, Option(metavar="NAME", help="Who labels.")] = None,
    earlier: Annotated[
        list[str] | None, Option("--labels", metavar="L", help="Leave out the replies in this earlier sample.")
    ] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="The page's port; 0 picks a free one.")] = None,
    force: shared.Force = False,
    rubric: shared.RubricFile = None,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """Label a random sample: on a page, in a sheet, or by a model."""
    from tutorlens.fitting.own_tasks import read_rubric

    if model_name and (tasks or rater):
        raise TutorlensError("--task and --rater are for people. A model labels all of its tasks, under its own name.")
    model = shared.load_model(model_name, rubric, max_calls, concurrency) if model_name else None
    asked = {} if model else questions.asked(read_rubric(rubric) if rubric else None, tasks or ())
    reader = flags.reader({})
    records = _of_tutors(shared.read_all(reader, files), tutors or ())
    done = {name for file in earlier or () for record in _read(file, reader.options) for name in _ids(record)}
    size = sample or (None if model else _SAMPLE_FOR_PEOPLE)
    records = [record for record in records if id_of(record) not in done]
    drawn = draw(records, size, seed)
    if not drawn:
        raise TutorlensError("every reply is in an earlier sample already.")
    is_on_page = not model and writers.is_jsonl(output)  # the page resumes its file, and checks that itself
    kind = _own_labels(model, drawn) if model else _FOR_PEOPLE
    check_output(output, [*flags.inputs(files), *(earlier or ())], kind, force or is_on_page)
    if model:
        _by_model(model, drawn, output)
    elif is_on_page:
        require_extra("serve", "fastapi", "uvicorn", "prometheus_client")
        from tutorlens.web.labelling import run

        with (file := LabelFile(output)).claimed():
            resumed = [] if sample or force else _resumed(file, records, seed)
            file.extend(resumed or drawn, rater, force)
            if rubric or tasks or not file.questions():
                file.keep_questions(asked)
            run(file, file.questions(), port)
    else:
        _as_sheet(drawn, output, asked, rater)


def _resumed(file: LabelFile, records: list[Record], seed: int) -> list[Record]:
    """The sample that the file holds, if it is of these replies. Another seed asks for another."""
    held = {row["reply_id"] for row in file.rows()}
    if seed:
        return draw(records, len(held), seed)
    return [record for record in records if id_of(record) in held] if held <= set(map(id_of, records)) else []


def _of_tutors(records: list[Record], tutors: Sequence[str]) -> list[Record]:
    present = sorted({record.tutor for record in records if record.tutor})
    for name in tutors:
        if name not in present:
            raise TutorlensError(unknown("tutor", name, present))
    return [record for record in records if not tutors or record.tutor in tutors]


def _read(file: str | Path, options: ReadOptions) -> list[Record]:
    return list(Reader(options.for_labels({})).read([file]))


def _ids(record: Record) -> set[str]:
    return {id_of(record), labels.cell(record, "reply_id")}


def _own_labels(model: Model, drawn: list[Record]) -> Kind:
    """A file of this model's own labels may be written again, if none of them would be lost."""
    wanted = {("model", model.grader, id_of(record)) for record in drawn}
    return Kind(
        "this model's labels of these replies alone",
        lambda row: tuple(str(row.get(name)) for name in ("label_source", "rater", "reply_id")) in wanted,
    )


def _by_model(model: Model, drawn: list[Record], output: Path) -> None:
    with streams.announced(model, drawn):
        grades = model.grade(drawn)
    unscored = [grade for grade in grades if grade.error]
    warn_of_unscored(len(unscored), unscored[:_MOST_NAMED])
    keep_fuller(output, len(grades) - len(unscored), len(unscored))
    if len(unscored) == len(grades):
        raise TutorlensError("no reply got a label.")
    writers.write_rows(rows.from_grades(drawn, grades, writers.is_jsonl(output)), output)
    note(f"wrote {counted(len(grades) - len(unscored), 'model-labelled reply')} to {output}")
    shared.finish_asking(len(unscored))


def _as_sheet(drawn: list[Record], output: Path, asked: Mapping[str, Task], rater: str | None) -> None:
    writers.write_rows((rows.for_sheet(record, asked, rater) for record in drawn), output)
    for name, task in asked.items():
        say(f"{name}: {task.question}", "bold")
        for choice in task.names:
            say(f"  {choice}" + (f": {task.meanings[choice]}" if choice in task.meanings else ""))
    if TEACHING_COLUMN in asked:
        say(f"Fill in {TEACHING_COLUMN} in place of the first four where the student has made no mistake.")
    note(f"wrote {counted(len(drawn), 'reply')} to {output}. Fill it in from the top, and give it as --labels.")
