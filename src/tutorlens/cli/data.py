"""`data fetch`, `data check` and `data augment`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tutorlens.cli import options as shared
from tutorlens.cli.train import load_recipe
from tutorlens.core import tally
from tutorlens.core.errors import TutorlensError, listing, unknown
from tutorlens.formats import datasets, native
from tutorlens.formats import results as writers
from tutorlens.formats.earlier import AUGMENTED
from tutorlens.formats.outputs import check_output
from tutorlens.reports.reading import Overview, print_overview
from tutorlens.reports.terminal import note, safe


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
    overview = Overview()
    with tally.collecting() as done:
        for record in reader.read(files):
            overview.add(record)
    shared.finish_reading(reader, overview.first is not None)
    print_overview(overview, done, reader)


@shared.reads_files
def augment(
    flags: shared.InputFlags,
    files: shared.Files,
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help=".jsonl, .csv, .parquet, or -.")],
    kind: Annotated[Literal["noise", "contextual"] | None, Option(help="Augment as that paper's recipe does.")] = None,
    recipe_name: Annotated[str | None, Option("--recipe", metavar="R", help="Or as this recipe does.")] = None,
    settings: shared.Settings = None,
    seed: shared.Seed = None,
    force: shared.Force = False,
) -> None:
    """Write the rows with their augmented copies."""
    from tutorlens.fitting import augment as augmenting
    from tutorlens.fitting import labels
    from tutorlens.training import recipes

    if bool(kind) == bool(recipe_name):
        raise TutorlensError("give either --kind noise, --kind contextual or --recipe R.")
    check_output(output, flags.inputs(files), AUGMENTED, force)
    name = recipe_name or {"noise": "sysupporter", "contextual": "thapar"}[str(kind)]
    chosen = recipes.load(name, recipes.parse_settings(settings or (), seed))
    reader = flags.reader(chosen.label_sets)
    records = shared.read_all(reader, files)
    rows = augmenting.augment(records, chosen, labels.tasks_for(records, chosen) if chosen.balances else {})
    writers.write_rows((native.as_row(row.record) | {"augmentation": row.kind} for row in rows), Path(output))
    note("wrote " + listing(f"{count:,} {kind}" for kind, count in Counter(row.kind for row in rows).items()))
