"""`probe`."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Annotated

from typer import Option

from tutorlens.cli import options as shared
from tutorlens.cli import tutoring
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.records import Record
from tutorlens.formats import results as writers
from tutorlens.formats.earlier import keep_fuller
from tutorlens.formats.outputs import check_output
from tutorlens.formats.reader import Reader
from tutorlens.reports.terminal import note
from tutorlens.reports.wording import counted


@shared.reads_files
def probe(
    flags: shared.InputFlags,
    name: tutoring.TutorName,
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help=".jsonl, .csv, .parquet, or -.")],
    system: tutoring.System = None,
    turns: Annotated[list[str] | None, Option(metavar="FILE", help="Your own turns, not the bundled ones.")] = None,
    tutor: tutoring.Label = None,
    fresh: tutoring.Fresh = False,
    force: shared.Force = False,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """Put student turns to a live tutor, and save its replies."""
    from tutorlens.probing import probe as probing
    from tutorlens.probing import rows

    files = turns or [str(probing.BUNDLED_TURNS)]
    with redirect_stdout(sys.stderr):  # a function may print
        live = tutoring.tutor_of(name, system, max_calls, concurrency)
    tutor = tutor or (system.stem if system else live.name)
    reader = Reader(replace(flags.reader({}).options, purpose="turns"))
    asked = probing.distinct_turns(shared.read_all(reader, files))
    check_output(output, [*flags.inputs(files), str(system)], rows.kind(asked, tutor), force)
    if dropped := rows.about_old_replies(asked):
        note(f"left out the columns {listing(dropped)}, which may describe the old replies.")
    with redirect_stdout(sys.stderr):
        answers = probing.replies(live, asked, tutor, fresh)
    replies = [answer for answer in answers if isinstance(answer, Record)]
    failures = [(turn, answer) for turn, answer in zip(asked, answers, strict=True) if not isinstance(answer, Record)]
    tutoring.name_failures([(turn.dialogue_id, error) for turn, error in failures])
    if failures and fresh and replies:
        note("warning: leave out --fresh next time, or the replies that came are asked for again.")
    keep_fuller(output, len(replies), len(failures))
    if replies:
        writers.write_rows((rows.of(reply, dropped, name, writers.is_jsonl(output)) for reply in replies), output)
        note(f"wrote {counted(len(replies), 'reply')} to {output}")
    if failures:
        raise TutorlensError(
            f"{len(failures):,} of the {len(asked):,} turns got no reply. Run it again to ask for those."
        )
    probing.finish(live, asked)
