"""`probe`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tutorlens.cli import options as shared
from tutorlens.core.errors import TutorlensError, listing
from tutorlens.core.records import Record
from tutorlens.formats import results as writers
from tutorlens.formats.earlier import keep_fuller
from tutorlens.formats.outputs import check_output
from tutorlens.formats.reader import Reader
from tutorlens.formats.source import open_source
from tutorlens.reports.terminal import note
from tutorlens.reports.wording import counted

_MOST_NAMED = 5


def _prompt(path: Path) -> str:
    with open_source(path) as source:
        return "".join(source.lines()).replace("\r\n", "\n").strip()


@shared.reads_files
def probe(
    flags: shared.InputFlags,
    name: Annotated[str, Argument(metavar="NAME", help="The tutor's model, on the server at OPENAI_BASE_URL.")],
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help=".jsonl, .csv, .parquet, or -.")],
    system: Annotated[Path | None, Option(metavar="PROMPT.txt", help="The tutor's system prompt.")] = None,
    turns: Annotated[list[str] | None, Option(metavar="FILE", help="Your own turns, not the bundled ones.")] = None,
    tutor: Annotated[str | None, Option(metavar="TEXT", help="Its name in OUT; by default the prompt file's.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Ask again for replies that are in the cache.")] = False,
    force: shared.Force = False,
    max_calls: shared.MaxCalls = None,
    concurrency: shared.Concurrency = None,
) -> None:
    """Put student turns to a live tutor, and save its replies."""
    from tutorlens.probing import probe as probing
    from tutorlens.probing import rows

    files = turns or [str(probing.BUNDLED_TURNS)]
    tutor = tutor or (system.stem if system else name)
    live = probing.LiveTutor(name, _prompt(system) if system else None)
    live.calls.limit(max_calls, concurrency)
    reader = Reader(replace(flags.reader({}).options, purpose="turns"))
    asked = probing.distinct_turns(shared.read_all(reader, files))
    check_output(output, [*flags.inputs(files), str(system)], rows.kind(asked, tutor), force)
    if dropped := rows.about_old_replies(asked):
        note(f"left out the columns {listing(dropped)}, which may describe the old replies.")
    if fresh:
        live.calls.renew(map(live.request, asked))

    answers = live.replies(asked, tutor)
    replies = [answer for answer in answers if isinstance(answer, Record)]
    failures = [(turn, answer) for turn, answer in zip(asked, answers, strict=True) if not isinstance(answer, Record)]
    for turn, error in failures[:_MOST_NAMED]:
        note(f"warning: {turn.dialogue_id[:60]}: {error}")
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
    if not system:  # the prompt is then the server's, and may change under the same name
        live.calls.forget(map(live.request, asked))
