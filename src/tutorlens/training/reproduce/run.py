"""Reproduce a paper, from its data to its tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tutorlens.core.atomic import write_bytes
from tutorlens.core.errors import TutorlensError, require_extra, unknown
from tutorlens.core.progress import log
from tutorlens.core.records import RESULT_FORMAT, Record
from tutorlens.formats import submission
from tutorlens.formats.earlier import has_content, not_replaced
from tutorlens.formats.reader import Input, Reader
from tutorlens.formats.results import opened
from tutorlens.graders.finetuned.settings import Settings as Finetuning
from tutorlens.stats.signature import signature
from tutorlens.training.reproduce import paper as papers
from tutorlens.training.reproduce import runner, summary, tables
from tutorlens.training.reproduce.figures import Reproduction

_WRITTEN = ("command.txt", "results.md", "results.json", "figure-*.png", "submission-*.zip", "predictions/*.jsonl")


def check_folder(folder: Path) -> None:
    """Files with the names that a reproduction writes must be an earlier reproduction's."""
    command = folder / "command.txt"
    if command.is_file() and command.read_bytes().startswith(b"tutorlens"):
        return
    if taken := [file for pattern in _WRITTEN for file in folder.glob(pattern) if has_content(file)]:
        raise not_replaced(taken[0], "an output of `reproduce`")


def _slice(records: list[Record], dialogues: int) -> list[Record]:
    """Dialogues at even steps through the file, which keeps the mix of sources."""
    groups = list(dict.fromkeys(record.group for record in records))
    chosen = set(groups[:: max(1, len(groups) // dialogues)][:dialogues] if dialogues else groups)
    return [record for record in records if record.group in chosen]


def _chosen(names: Sequence[str], only: Sequence[str]) -> set[str]:
    """A text that ends in $ must end the name."""
    chosen = set() if only else set(names)
    for text in only:
        found = {name for name in names if text in f"{name}$"}
        if not found:
            raise TutorlensError("--only: " + unknown("row", text, map(repr, names)))
        chosen |= found
    return chosen


def _warn_of_twins(paper: papers.Paper, runs: Sequence[runner.Run]) -> None:
    """A user's setting may cancel what a pair of rows is there to compare."""
    setups = {
        run.experiment.name: (run.recipe, run.experiment.split, run.experiment.members, run.experiment.assigned)
        for run in runs
    }
    for first, second in (contrast.rows for contrast in paper.contrasts):
        if setups[first] == setups[second]:
            log.warning("with these settings, the rows %r and %r are the same experiment.", first, second)


def reproduce(
    name: str,
    folder: Path,
    preset_name: str = "paper",
    settings: Mapping[str, Any] | None = None,
    test_files: Sequence[Input] = (),
    only: Sequence[str] = (),
    data: Sequence[Input] = ("mrbench",),
    command: str = "",
) -> Reproduction:
    paper, preset = papers.load(name, preset_name)
    experiments = paper.experiments(with_test=bool(test_files))
    chosen = _chosen([experiment.name for experiment in experiments], only)
    recipes = [paper.recipe_for(row, preset, settings or {}) for row in experiments]
    require_extra("train", "matplotlib")
    for row, recipe in zip(experiments, recipes, strict=True):
        if row.name in chosen:
            recipe.require_installed()
    everything = list(Reader().read(data))
    test = list(Reader().read(test_files))
    records = _slice(everything, preset.dialogues)
    runs = [runner.plan(row, recipe, records, test) for row, recipe in zip(experiments, recipes, strict=True)]
    _warn_of_twins(paper, runs)
    write_bytes(folder / "command.txt", f"{command}\n".encode())
    pending: dict[str, list[runner.Run]] = {}
    for run in runs:
        runner.restore(run, folder)
        if run.results is None and (folder / run.predictions).exists():
            log.warning("%s: its earlier result has other settings or data, and isn't used.", run.experiment.name)
        if run.results is None and run.experiment.name in chosen:
            runner.check(run)
            if not run.not_run:
                pending.setdefault(run.fingerprint, []).append(run)
    if preset_name == "paper" and any(isinstance(group[0].recipe, Finetuning) for group in pending.values()):
        from tutorlens.training.reproduce.estimate import announce

        announce(group[0] for group in pending.values())
    for group in pending.values():
        runner.execute(group, folder)
    stand_in = {} if preset_name == "paper" else {"encoder": preset.encoders["main"]}
    found = Reproduction(
        format=RESULT_FORMAT,
        paper=name,
        preset=preset_name,
        command=command,
        signature=signature(records, preset=preset_name, seed=recipes[0].seed),
        settings=stand_in | preset.settings | dict(settings or {}),
        counts=summary.counts(paper.counts, everything, test) if paper.counts else [],
        rows=[],
        contrasts=[],
        figures=[],
        submissions=[],
    )
    _write(paper, {run.experiment.name: run for run in runs if run.results or run.not_run}, found, folder)
    return found


def _write(paper: papers.Paper, runs: Mapping[str, runner.Run], found: Reproduction, folder: Path) -> None:
    """Fill in the rest of `found`, and write the folder's files."""
    from tutorlens.training.reproduce import plots

    rows = {name: summary.row(run, paper) for name, run in runs.items()}
    found["rows"] = list(rows.values())
    for contrast in paper.contrasts:
        if all(name in runs and runs[name].results for name in contrast.rows):
            found["contrasts"].append(summary.contrast(contrast, *(runs[name] for name in contrast.rows)))
    for figure in paper.figures:
        if shown := [rows[name] for name in figure.rows if name in rows]:
            plots.draw(figure, shown, folder)
            found["figures"].append(figure.file)
    for run in runs.values():
        if run.experiment.split == "test" and run.experiment.submit and run.results:
            name = f"submission-{run.experiment.task}.zip"
            with opened(folder / name) as file:
                submission.write_into(file, zip(run.scored, run.results, strict=True))
            found["submissions"].append(name)
    write_bytes(folder / "results.md", tables.markdown(paper, found).encode())
    write_bytes(folder / "results.json", msgspec.json.format(msgspec.json.encode(found)) + b"\n")
