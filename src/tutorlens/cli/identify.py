"""`identify`."""

from collections import Counter
from typing import Annotated

from typer import Option

from tutorlens.cli import options as shared
from tutorlens.core.records import Record, Result
from tutorlens.core.tasks import TUTOR
from tutorlens.formats import earlier, outputs
from tutorlens.graders.folder import load
from tutorlens.reports.grades import print_authors
from tutorlens.reports.terminal import warn_of
from tutorlens.running import streams

_SHOWN_AUTHORS = 20


@shared.reads_files
def identify(
    flags: shared.InputFlags,
    files: shared.Files,
    output: shared.Output = None,
    force: shared.Force = False,
    model_name: shared.ModelName = "fast",
    distinct: Annotated[bool, Option("--distinct", help="The replies to one turn are by different tutors.")] = False,
    unknown: Annotated[bool, Option(help="Answer 'unknown' for a reply unlike any known tutor's.")] = True,
) -> None:
    """Who wrote each reply?"""
    model = load(model_name)
    reader = flags.reader(model.tasks)
    outputs.check_output(output, flags.inputs(files), earlier.AUTHORS, force)
    may_be_unknown = unknown and not (output and outputs.is_submission(output))
    authors = Counter[str]()
    warnings = Counter[str]()
    first: list[Result] = []

    def count(record: Record, result: Result) -> None:
        authors[result.predictions[TUTOR].label] += 1
        warnings.update(warning.code for warning in result.warnings)
        if len(first) < _SHOWN_AUTHORS:
            first.append(result)

    pairs = streams.identified(model, reader.read(files), distinct, may_be_unknown)
    with outputs.saving(pairs, output, count):
        shared.finish_reading(reader, found=bool(first))
    warn_of(warnings)
    if not output:
        print_authors(authors, first)
