"""What `probe` and `simulate` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tutorlens.formats.source import open_source
from tutorlens.reports.terminal import note

if TYPE_CHECKING:
    from tutorlens.remote.tutors import Tutor

_MOST_NAMED = 5

TutorName = Annotated[str, Argument(metavar="TUTOR", help="A model at OPENAI_BASE_URL, or FILE.py:FUNCTION.")]
System = Annotated[Path | None, Option("--system", metavar="PROMPT.txt", help="The tutor's system prompt.")]
Label = Annotated[str | None, Option("--tutor", metavar="TEXT", help="Its name in OUT; by default the prompt file's.")]
Fresh = Annotated[bool, Option("--fresh", help="Ask again for replies that are in the cache.")]


def _prompt(path: Path) -> str:
    with open_source(path) as source:
        return "".join(source.lines()).replace("\r\n", "\n").strip()


def tutor_of(name: str, system: Path | None, max_calls: int | None, concurrency: int | None) -> "Tutor":
    from tutorlens.remote import tutors

    tutor = tutors.named(name, _prompt(system) if system else None)
    tutor.calls.limit(max_calls, concurrency)
    return tutor


def name_failures(failures: Sequence[tuple[str, object]]) -> None:
    for name, error in failures[:_MOST_NAMED]:
        note(f"warning: {name[:60]}: {error}")
