"""Arguments that several commands share."""

import functools
import inspect
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from tutorlens.core.atomic import write_bytes
from tutorlens.core.errors import TutorlensError, brief, listing, require_extra
from tutorlens.core.records import Record
from tutorlens.core.tasks import DIMENSIONS, Tasks
from tutorlens.formats.earlier import has_content
from tutorlens.formats.options import ReadOptions, fold_speakers
from tutorlens.formats.reader import FORMATS, Reader
from tutorlens.graders import registry
from tutorlens.graders.folder import load
from tutorlens.graders.model import Model
from tutorlens.graders.protocol import Remote
from tutorlens.reports import terminal

_READING = "Reading"
NO_RAY_FOR_A_JUDGE = "a judge waits for its server, so Ray can't speed it up. Raise --concurrency instead."
_JUDGE = "Language models"

Files = Annotated[list[str], Argument(metavar="FILE", help="Files, folders, - for standard input, or mrbench.")]
ModelName = Annotated[str, Option("--model", metavar="M", help="fast, accurate, judge:NAME, or a model folder.")]
RubricFile = Annotated[
    Path | None, Option("--rubric", metavar="RUBRIC.toml", help="Your own tasks for a judge.", rich_help_panel=_JUDGE)
]
RulesFile = Annotated[
    Path | None, Option("--rules", metavar="RULES.toml", help="Your own rules, for a judge.", rich_help_panel=_JUDGE)
]
MaxCalls = Annotated[
    int | None, Option("--max-calls", metavar="N", min=0, help="Send at most N requests.", rich_help_panel=_JUDGE)
]
Concurrency = Annotated[
    int | None, Option("--concurrency", metavar="N", help="Requests at once; 16 by default.", rich_help_panel=_JUDGE)
]
Output = Annotated[
    str | None, Option("--output", "-o", metavar="OUT", help=".jsonl, .csv, .parquet, .zip (BEA), or -.")
]
Report = Annotated[Path | None, Option("--report", metavar="PAGE.html", help="Also write a page for people.")]
Force = Annotated[bool, Option("--force", help="Replace a file that is no earlier output of this kind.")]
By = Annotated[
    list[str] | None, Option("--by", metavar="COLUMN", help="Group by this column in place of the tutor. Repeatable.")
]
Processes = Annotated[int | None, Option("--processes", min=1, max=64, help="By default one a core, up to 4.")]
Engine = Annotated[
    Literal["local", "ray"], Option("--engine", help="ray turns a folder of shards into the folder OUT.")
]
Address = Annotated[str | None, Option("--address", help="A Ray cluster to join. Without it, Ray starts locally.")]
Json = Annotated[bool, Option("--json", help="Print JSON for programs.")]
LabelFiles = Annotated[
    list[str] | None,
    Option("--labels", metavar="L", help="Correct the figures with a labelled random sample. Repeatable."),
]
Seed = Annotated[int | None, Option("--seed", min=0, help="Seed for folds, augmentation and fitting.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a recipe's key.")]
RecipeName = Annotated[str, Option("--recipe", metavar="R", help="A built-in recipe's name, or a TOML file.")]
Format = Annotated[str | None, Option("--format", help=f"One of {', '.join(FORMATS)}.", rich_help_panel=_READING)]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="FIELD=PATH",
        help="Where a field is: tutor=metadata.version. For marked work, give problem=, history= (the pupil's answer) "
        "and reply=. Repeat reply= if each tutor has a column.",
        rich_help_panel=_READING,
    ),
]
Speakers = Annotated[
    list[str] | None,
    Option("--tutor-speaker", metavar="NAME", help="A speaker who is the tutor.", rich_help_panel=_READING),
]
EveryTurn = Annotated[
    bool, Option("--every-turn", help="Every tutor turn of a chat, not just the last.", rich_help_panel=_READING)
]
LastTurn = Annotated[
    bool, Option("--last-turn", help="A chat's earlier turns are scripted: judge none.", rich_help_panel=_READING)
]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Name bad rows, and go on.", rich_help_panel=_READING)]
Rows = Annotated[
    str | None, Option("--rows", metavar="PATH", help="A nested list that holds the rows.", rich_help_panel=_READING)
]
Requests = Annotated[
    str | None, Option("--requests", metavar="FILE", help="The requests of a batch's output.", rich_help_panel=_READING)
]


@dataclass(frozen=True)
class InputFlags:
    file_format: Format = None
    columns: Columns = None
    speakers: Speakers = None
    every_turn: EveryTurn = False
    skip_bad_rows: SkipBadRows = False
    rows: Rows = None
    requests: Requests = None
    last_turn: LastTurn = False

    def inputs(self, files: Iterable[str]) -> list[str]:
        """All that is read, and so must not be written."""
        return [*files, self.requests] if self.requests else list(files)

    def check_saved(self, are_saved: bool) -> None:
        if are_saved and self.last_turn:
            raise TutorlensError("--last-turn says how to read chats, and these are saved results. Give it the chats.")

    def reader(self, tasks: Tasks) -> Reader:
        """Columns named after `tasks`, or after a built-in dimension, are read as labels."""
        if self.every_turn and self.last_turn:
            raise TutorlensError("--every-turn and --last-turn contradict each other. Give one.")
        chosen: dict[str, list[str]] = {}
        for text in self.columns or ():
            field, _, path = text.partition("=")
            if not path:
                raise TutorlensError(f"--column {brief(text)}: write FIELD=NAME, such as reply=answer.")
            chosen.setdefault(field.strip(), []).append(path)
        speakers, labels = fold_speakers(self.speakers or ()), {**DIMENSIONS, **tasks}
        options = ReadOptions(self.file_format, chosen, speakers, self.every_turn, self.skip_bad_rows, labels)
        return Reader(replace(options, rows=self.rows, requests=self.requests, last_turn=self.last_turn))


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading flags, which it receives together as its first argument."""
    flags = inspect.signature(InputFlags).parameters
    parameters = [*list(inspect.signature(command).parameters.values())[1:], *flags.values()]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        command(InputFlags(**{name: arguments.pop(name) for name in flags}), **arguments)

    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def rubric_for(model: str, rubric: Path | None, label_files: Sequence[str] | None) -> Path | None:
    """Beside labels, a rubric may be for them alone."""
    return rubric if registry.for_name(model) or not label_files else None


def load_model(name: str, rubric: Path | None, max_calls: int | None, concurrency: int | None) -> Model:
    model = load(name, rubric=rubric, max_calls=max_calls, concurrency=concurrency)
    if isinstance(model.predictor, Remote) and not model.predictor.is_calibrated:
        data = "LABELS" if rubric else "mrbench"
        terminal.note(
            f"warning: {name} is uncalibrated, and its error is unknown. To measure it: "
            f"tutorlens train {data} --recipe judge --set judge.model=NAME -o DIR"
        )
    return model


def are_all(files: Sequence[str], is_saved: Callable[[str], bool], saved: str, fresh: str) -> bool:
    """Whether the files hold what a command saved, and not what it reads."""
    kinds = {is_saved(file): file for file in files}
    if len(kinds) > 1:
        raise TutorlensError(f"{kinds[True]} holds {saved}, and {kinds[False]} {fresh}. Give one kind at a time.")
    return True in kinds


def is_for_ray(engine: str, address: str | None, output: str | None, local_flags: Mapping[str, object]) -> bool:
    if engine == "ray" and (output in (None, "-") or any(local_flags.values())):
        raise TutorlensError(f"--engine ray needs -o FOLDER, and takes none of {listing(local_flags)}.")
    if engine != "ray" and address:
        raise TutorlensError("--address names a Ray cluster. Add --engine ray.")
    return engine == "ray"


def run_on_ray(files: Sequence[str], output: str, model: str, reader: Reader, address: str | None, force: bool) -> None:
    require_extra("ray", "ray")
    from tutorlens.integrations.ray_data import grade_shards

    terminal.note(grade_shards(files, Path(output), model, reader.options, address, force))


def finish_reading(reader: Reader, found: bool, what: str = "reply") -> None:
    """Count what was left out. Nothing passes on no rows."""
    for line in reader.log.totals():
        terminal.note(f"warning: {line}")
    if not found:
        raise TutorlensError(f"no {what} could be read. Fix the rows named above.")


def write_report(report: Path, page: bytes, failed: int) -> None:
    """An earlier page may cover the replies that failed, so it stays."""
    if failed and has_content(report):
        terminal.note(f"warning: {report} is unchanged, since this run had failures. Choose another name to see it.")
    else:
        write_bytes(report, page)


def finish_asking(failed: int, what: str = "replies have no grade") -> None:
    """A run with failures exits with 2, once it has shown and saved what it has."""
    if failed:
        raise TutorlensError(f"{failed:,} of the {what}. Run it again to ask for those alone.")


def read_all(reader: Reader, files: Iterable[str]) -> list[Record]:
    records = list(reader.read(files))
    finish_reading(reader, bool(records))
    return records


def command_line() -> str:
    return shlex.join(["tutorlens", *sys.argv[1:]])
