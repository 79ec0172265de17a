"""`data fetch`, `data check` and `data augment`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tutorlens.cli import options as shared
from tutorlens.cli.train import load_recipe
from tutorlens.core.errors import TutorlensError, listing, unknown
from tutorlens.formats import datasets, native
from tutorlens.formats import results as writers
from tutorlens.formats.outputs import check_output
from tutorlens.reports.terminal import note, safe, say, table
from tutorlens.stats.groups import UNNAMED

_SHOWN_TURNS = 6


def fetch(
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="mrbench or mrbench-test.")] = None,
) -> None:
    """Download MRBench once, check it, and print where it is."""
    for name in names or ["mrbench"]:
        if name not in datasets.DATASETS:
            raise TutorlensError(unknown("data set", name, datasets.DATASETS))
        for path in datasets.fetch(name):
            print(safe(path), flush=True)
    note(datasets.MRBENCH_CREDIT)


@shared.reads_files
def check(
    flags: shared.InputFlags,
    files: shared.Files,
    recipe_name: Annotated[str | None, Option("--recipe", metavar="R", help="Also read this recipe's tasks.")] = None,
) -> None:
    """Show how a file is read."""
    tasks = load_recipe(recipe_name, None, None).label_sets if recipe_name else {}
    reader = flags.reader(tasks)
    tutors = Counter[str]()
    labels = Counter[tuple[str, str]]()
    dialogues = set[int]()
    first = None
    references = empty = 0
    for record in reader.read(files):
        first = first or record
        tutors[record.tutor or UNNAMED] += 1
        labels.update(record.labels.items())
        dialogues.add(hash(record.group))
        references += record.reference is not None
        empty += not record.reply.strip()
    shared.finish_reading(reader, first is not None)
    assert first is not None
    say(f"Format: {listing(reader.log.formats)}")
    say(f"{tutors.total():,} replies in {len(dialogues):,} dialogues; {references:,} with a reference, {empty:,} empty")
    say("Tutors: " + listing(f"{name} ({count:,})" for name, count in tutors.most_common()))
    say()
    if labels:
        table(["task", "label", "replies"], [(*pair, f"{count:,}") for pair, count in sorted(labels.items())], left=2)
    else:
        say("No labels.")
    say()
    say(f"First record ({first.origin})", "bold")
    turns = [f"{role}: {text}" for role, text in first.dialogue.turns]
    if len(turns) > _SHOWN_TURNS:
        turns[1 : 2 - _SHOWN_TURNS] = ["..."]
    others = [f"reference: {first.reference or UNNAMED}", f"other columns: {listing(first.meta) or UNNAMED}"]
    for line in (
        f"dialogue_id: {first.dialogue_id}",
        *turns,
        f"reply: {first.reply}",
        f"its tutor: {first.tutor or UNNAMED}",
        *others,
    ):
        say(line[:500], one_line=True)


@shared.reads_files
def augment(
    flags: shared.InputFlags,
    files: shared.Files,
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help=".jsonl, .csv, .parquet, or -.")],
    kind: Annotated[Literal["noise", "contextual"] | None, Option(help="Augment as that paper's recipe does.")] = None,
    recipe_name: Annotated[str | None, Option("--recipe", metavar="R", help="Or as this recipe does.")] = None,
    settings: shared.Settings = None,
    seed: shared.Seed = None,
) -> None:
    """Write the rows with their augmented copies."""
    from tutorlens.fitting import augment as augmenting
    from tutorlens.fitting import labels
    from tutorlens.training import recipes

    if bool(kind) == bool(recipe_name):
        raise TutorlensError("give either --kind noise, --kind contextual or --recipe R.")
    check_output(output, files, writers.SUFFIXES)
    name = recipe_name or {"noise": "sysupporter", "contextual": "thapar"}[str(kind)]
    chosen = recipes.load(name, recipes.parse_settings(settings or (), seed))
    reader = flags.reader(chosen.label_sets)
    records = shared.read_all(reader, files)
    rows = augmenting.augment(records, chosen, labels.tasks_for(records, chosen) if chosen.balances else {})
    writers.write_rows((native.as_row(row.record) | {"augmentation": row.kind} for row in rows), Path(output))
    note("wrote " + listing(f"{count:,} {kind}" for kind, count in Counter(row.kind for row in rows).items()))
