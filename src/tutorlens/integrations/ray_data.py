"""Grade or audit a folder of shards on Ray Data. A task is one whole shard, so a retry can't lose or double a row."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any
from unittest import mock

import msgspec

from tutorlens.auditing.auditor import Auditor
from tutorlens.core.atomic import write_bytes
from tutorlens.core.errors import EmptyFileError, TutorlensError
from tutorlens.core.lessons import Audit
from tutorlens.core.records import Record, Result
from tutorlens.formats import audits
from tutorlens.formats import results as writers
from tutorlens.formats.earlier import AUDITS, GRADES, check_kind
from tutorlens.formats.lessons import lessons_of
from tutorlens.formats.options import ReadOptions, log
from tutorlens.formats.reader import Reader
from tutorlens.graders.folder import BUNDLED, load, locate, read_manifest
from tutorlens.running import streams

_STATE = ".tutorlens"
_MOST_TRIES = 3


def _plan(inputs: Sequence[str], target: Path) -> dict[Path, Path]:
    """Each output shard with its input. CSV and Parquet stay so; the rest becomes JSON Lines."""
    shards: dict[Path, Path] = {}
    for name in inputs:
        root = Path(name).resolve()
        if name == "-" or target.is_relative_to(root) or root.is_relative_to(target):
            raise TutorlensError(f"{name}: --engine ray needs input files or folders apart from the output folder.")
        for file in map(Path.absolute, Reader().files_in(root)):
            plain = Path(str(file.relative_to(root if root.is_dir() else root.parent)).removesuffix(".gz"))
            suffix = plain.suffix.lower().replace(".tsv", ".csv")
            output = target / plain.with_suffix(suffix if suffix in writers.SUFFIXES else ".jsonl")
            if shards.setdefault(output, file) != file:
                raise TutorlensError(f"{file} and {shards[output]} would both be written to {output}. Rename one.")
    return shards


def _receipt(output: Path, target: Path) -> Path:
    return target / _STATE / hashlib.sha256(str(output.relative_to(target)).encode()).hexdigest()[:24]


def _tries(output: Path, target: Path) -> Path:
    return _receipt(output, target).with_suffix(".tries")


def _version(file: Path) -> bytes:
    return f"{file.stat().st_size} {file.stat().st_mtime_ns}".encode()


class ShardGrader:
    """One for each worker, so that the model loads once."""

    def __init__(self, model: str, options: ReadOptions, target: Path) -> None:
        self._model, self._options, self._target = load(model), options, target

    def _results(self, records: Iterator[Record]) -> Iterator[Result | Audit]:
        if self._options.purpose == "lessons":
            return streams.audited(Auditor(self._model), lessons_of(records), processes=1)
        return self._model.iter_grade(records)

    def __call__(self, task: Mapping[str, str]) -> dict[str, Any]:
        """Ray runs a task again whenever its worker dies, so the tries are counted on disk."""
        tries = _tries(Path(task["output"]), self._target)
        count = tries.stat().st_size if tries.exists() else 0
        if count >= _MOST_TRIES:
            error = f"{task['source']}: its worker died {count} times, perhaps for lack of memory. Split or remove it."
            return {"replies": 0, "error": error, "skipped": 0, "notes": ""}
        write_bytes(tries, b"." * (count + 1))
        outcome = self._graded(Path(task["source"]), Path(task["output"]))
        tries.unlink()
        return outcome

    def _graded(self, source: Path, output: Path) -> dict[str, Any]:
        reader = Reader(self._options)
        outcome: dict[str, Any] = {"replies": 0, "error": ""}
        notes, warnings = _Notes(), Counter[str]()

        def counted() -> Iterator[Any]:
            try:
                for result in self._results(reader.read([source])):
                    outcome["replies"] += 1
                    warnings.update(warning.code for warning in getattr(result, "warnings", ()))
                    yield result
            except EmptyFileError:  # sharded exports often have empty parts
                log.warning("%s: has no rows, so its results are empty too.", source)

        log.addHandler(notes)
        try:
            version = _version(source)
            with writers.opened(output) as file:
                (audits if self._options.purpose == "lessons" else writers).write_into(file, counted(), output)
            write_bytes(_receipt(output, self._target), version)
        except (TutorlensError, OSError) as error:
            outcome["error"] = str(error)
        finally:
            log.removeHandler(notes)
        notes.messages += [f"{source}: {code}: {count:,} of the replies." for code, count in warnings.items()]
        return outcome | {"skipped": reader.log.skipped, "notes": "\0".join(notes.messages)}


class _Notes(logging.Handler):
    """Carries a worker's warnings back to the driver."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def _claim(target: Path, grader: str, options: ReadOptions) -> None:
    """Results made with other settings must not mix with these."""
    job, settings = target / _STATE / "job.json", msgspec.json.encode({"grader": grader, **asdict(options)})
    if job.exists() and job.read_bytes() == settings:
        return
    if job.exists() or target.is_file() or any(path.name != _STATE for path in target.glob("*")):
        raise TutorlensError(f"{target}: holds other files, or results of other settings. Choose a new folder.")
    write_bytes(job, settings)


def _run(tasks: list[dict[str, str]], address: str | None, *arguments: object) -> Iterator[dict[str, Any]]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if not address:  # Ray's switch for keeping to 127.0.0.1
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:  # "local" starts a cluster; no address at all would join any that happens to be running
        # With the dashboard and usage statistics off, Ray's API server still asks the clouds' metadata addresses.
        with mock.patch("ray._private.node.Node.start_api_server"):
            ray.init(address or "local", **quiet, **({} if address else {"include_dashboard": False}))
    except (ConnectionError, ValueError) as error:
        raise TutorlensError(f"can't join the Ray cluster at {address} ({error}). Check --address.") from None
    try:
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        workers = max(1, min(len(tasks), int(ray.cluster_resources().get("CPU", 1))))
        # The list of shards is already in memory, so no read task competes with the actors for a CPU.
        dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks)).map(
            ShardGrader,
            fn_constructor_args=arguments,
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=workers, initial_size=workers, max_tasks_in_flight_per_actor=1
            ),
            num_cpus=1,
        )
        yield from dataset.iter_rows()
    finally:
        ray.shutdown()


def grade_shards(
    inputs: Sequence[str],
    target: Path,
    model: str,
    options: ReadOptions,
    address: str | None = None,
    force: bool = False,
) -> str:
    """Grade the shards that are not done yet, and return a line for the user."""
    target = target.resolve()
    is_audit = options.purpose == "lessons"
    shards = _plan(inputs, target)
    _claim(target, read_manifest(locate(model)).grader, options)
    tasks = [
        {"source": str(source), "output": str(output)}
        for output, source in shards.items()
        if not (
            output.exists()
            and (receipt := _receipt(output, target)).exists()
            and receipt.read_bytes() == _version(source)
        )
    ]
    for task in () if force else tasks:
        check_kind(Path(task["output"]), AUDITS if is_audit else GRADES)
    for task in tasks:
        _tries(Path(task["output"]), target).unlink(missing_ok=True)
    replies = skipped = 0
    where = model if model in BUNDLED else str(locate(model).resolve())
    for outcome in _run(tasks, address, where, options, target) if tasks else ():
        for message in filter(None, outcome["notes"].split("\0")):
            log.warning("%s", message)
        if outcome["error"]:
            raise TutorlensError(f"{outcome['error']} Finished shards are kept: run the same command to go on.")
        replies, skipped = replies + outcome["replies"], skipped + outcome["skipped"]
    if skipped and not replies:
        raise TutorlensError("no reply could be read. Fix the rows named above.")
    work = f"audited {replies:,} lessons" if is_audit else f"graded {replies:,} replies"
    done = f"{work} in {len(tasks):,} shards; {len(shards) - len(tasks):,} shards were already done"
    return done + (f"; skipped {skipped:,} bad rows" if skipped else "")
