"""`batch write` and `batch read`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tutorlens.auditing.auditor import Auditor
from tutorlens.cli import options as shared
from tutorlens.core.errors import EmptyFileError, TutorlensError
from tutorlens.formats.earlier import REQUESTS
from tutorlens.formats.lessons import lessons_of
from tutorlens.formats.outputs import check_output
from tutorlens.formats.reader import Reader
from tutorlens.graders.folder import load
from tutorlens.graders.protocol import Remote
from tutorlens.reports.terminal import note

if TYPE_CHECKING:
    from tutorlens.graders.model import Model

JudgeName = Annotated[str, Option("--model", metavar="M", help="judge:NAME, or a calibrated judge's folder.")]
_MOST_NAMED = 10


def _judge_of(model: "Model") -> Remote:
    if not isinstance(model.predictor, Remote):
        raise TutorlensError(f"{model.manifest.name} makes no requests. Give --model judge:NAME.")
    return model.predictor


@shared.reads_files
def write(
    flags: shared.InputFlags,
    files: shared.Files,
    model_name: JudgeName,
    output: Annotated[str, Option("--output", "-o", metavar="REQUESTS.jsonl", help="The file to upload.")],
    force: shared.Force = False,
    rubric: shared.RubricFile = None,
    lessons: Annotated[bool, Option("--lessons", help="The requests of `audit`, not of `grade`.")] = False,
    rules: shared.RulesFile = None,
    max_tokens: Annotated[int | None, Option(metavar="N", min=1, help="Leave what is past N tokens for later.")] = None,
) -> None:
    """Write the requests that the cache can't answer. Nothing is sent."""
    from tutorlens.remote import batch_files

    model = load(model_name, rubric=rubric)
    judge = _judge_of(model)
    check_output(output, flags.inputs(files), REQUESTS, force)
    if (lessons or rules) and (reading := Auditor(model, rules).judge):
        reader = Reader(flags.reader({}).options.for_lessons())
        every = list(lessons_of(reader.read(files)))
        shared.finish_reading(reader, bool(every), "lesson")
        counts, prefix = f"Lessons: {len(every):,}", reading.setup
        reading.forget_unusable(every)
        unanswered = reading.calls.unanswered(reading.requests(every))
    else:
        records = shared.read_all(flags.reader(model.tasks), files)
        counts, prefix = f"Replies: {len(records):,}", judge.setup
        unanswered = judge.calls.unanswered(map(judge.request, records))
    written = batch_files.write(unanswered, prefix, output, max_tokens)
    size = f"{written.requests:,}, of about {written.tokens:,} input tokens"
    note(f"wrote {output}. {counts}. Requests that the cache can't answer: {size}.")
    if written.left_over:
        note(f"warning: {written.left_over:,} more don't fit in one batch. Read this one's output, and write again.")


def read(
    files: Annotated[list[str], Argument(metavar="OUTPUT", help="The files that came back.")],
    model_name: JudgeName,
    rubric: shared.RubricFile = None,
) -> None:
    """Put a batch's answers in the cache, where every command finds them."""
    from tutorlens.remote import batch_files

    model = load(model_name, rubric=rubric)
    judges = _judge_of(model), Auditor(model).judge
    calls = {judge.setup: judge.calls for judge in judges if judge}
    kept = 0
    failed = 0
    for file in files:
        try:
            for origin, error in batch_files.read(file, calls):
                kept += error is None
                failed += error is not None
                if error and failed <= _MOST_NAMED:
                    note(f"warning: {origin}: {error}")
        except EmptyFileError:  # as a batch's file of errors often is
            note(f"warning: {file}: is empty.")
    note(f"answers cached: {kept:,}. Of no use, and so to be asked again: {failed:,}.")
    if not kept:
        raise TutorlensError("no answer could be used.")
