"""`train`, `crossval`, `reproduce` and `recipe`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tutorlens.cli import options as shared
from tutorlens.core.errors import TutorlensError
from tutorlens.formats import results as writers
from tutorlens.formats.earlier import RESULTS, keep_fuller
from tutorlens.formats.outputs import check_output
from tutorlens.reports.terminal import figure, note, print_json, span, table

if TYPE_CHECKING:
    from tutorlens.fitting.recipe import Recipe

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")]


def load_recipe(name: str, settings: list[str] | None, seed: int | None) -> "Recipe":
    from tutorlens.training import recipes

    return recipes.ready(name, recipes.parse_settings(settings or (), seed))


@shared.reads_files
def train(
    flags: shared.InputFlags,
    files: shared.Files,
    recipe_name: shared.RecipeName,
    output: Folder,
    settings: shared.Settings = None,
    seed: shared.Seed = None,
    measure: Annotated[
        bool, Option("--measure", help="Also cross-validate, and keep the figures in the model.")
    ] = False,
    max_calls: shared.MaxCalls = None,
    as_json: shared.Json = False,
) -> None:
    """Fit a model."""
    from tutorlens.training import card
    from tutorlens.training import train as training

    chosen = load_recipe(recipe_name, settings, seed)
    reader = flags.reader(chosen.label_sets)
    data = {file: list(reader.read([file])) for file in files}
    shared.finish_reading(reader, any(data.values()))
    manifest, unanswered = training.train(data, chosen, output, shared.command_line(), measure, max_calls)
    note(f"wrote {manifest.grader} to {output}")
    if verdict := card.standing(manifest.figures):
        note(f"{verdict} Its README.md has the figures.")
    if as_json:
        print_json(training.summary(manifest, output))
    shared.finish_asking(unanswered)


@shared.reads_files
def crossval(
    flags: shared.InputFlags,
    files: shared.Files,
    recipe_name: shared.RecipeName,
    unseen_tutor: Annotated[
        bool, Option("--unseen-tutor", help="Also leave the scored tutor out of training.")
    ] = False,
    output: Annotated[str | None, Option("--output", "-o", metavar="OUT", help="Save the out-of-fold results.")] = None,
    force: shared.Force = False,
    as_json: shared.Json = False,
    settings: shared.Settings = None,
    seed: shared.Seed = None,
    max_calls: shared.MaxCalls = None,
    against: Annotated[
        str | None, Option(metavar="R", help="Another recipe, for a paired test. --set doesn't change it.")
    ] = None,
) -> None:
    """What would a recipe score on new problems?"""
    from tutorlens.reports.evaluations import print_cross_validation
    from tutorlens.training.crossval import cross_validate, scorable

    chosen = load_recipe(recipe_name, settings, seed)
    check_output(output, flags.inputs(files), RESULTS, force)
    if output == "-" and as_json:
        raise TutorlensError("-o - and --json would both write to standard output. Save the results to a file.")
    reader = flags.reader(chosen.label_sets)
    given = shared.read_all(reader, files)
    rival = load_recipe(against, None, chosen.seed) if against else None
    records, unanswered = scorable(given, chosen, unseen_tutor, rival, max_calls)
    keep_fuller(output, len(records), unanswered)
    figures, results = cross_validate(records, chosen, unseen_tutor, rival)
    if output:
        writers.write(results, output)
    if output != "-":
        for warning in figures["warnings"]:
            note(f"warning: {warning}")
        (print_json if as_json else print_cross_validation)(figures)
    shared.finish_asking(unanswered)


def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help="sysupporter or thapar.")],
    output: Folder,
    more_tests: Annotated[list[str] | None, Argument(metavar="FILE", help="Further files for --test.")] = None,
    preset: Annotated[str, Option(help="paper (full size, for a GPU), cpu or smoke.")] = "paper",
    test: Annotated[
        list[str] | None, Option(metavar="FILE...", help="Also predict these, and write submissions.")
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Run only the rows whose name holds this; $ is its end.")
    ] = None,
    data: Annotated[list[str] | None, Option(metavar="FILE", help="Train on this in place of mrbench.")] = None,
    settings: shared.Settings = None,
    seed: shared.Seed = None,
    force: shared.Force = False,
) -> None:
    """A paper's tables and figures."""
    from tutorlens.training.recipes import parse_settings
    from tutorlens.training.reproduce import run

    if more_tests and not test:
        raise TutorlensError(f"{more_tests[0]}: put --test before the test files.")
    if not force:
        run.check_folder(output)
    tests = [*(test or ()), *(more_tests or ())]
    chosen = parse_settings(settings or (), seed)
    found = run.reproduce(paper, output, preset, chosen, tests, only or (), data or ["mrbench"], shared.command_line())
    rows = []
    for row in found["rows"]:
        ours = figure(row["macro_f1"]) if row["status"] == "done" else row["status"]
        model = Path(row["encoder"] or "TF-IDF").name
        rows.append(
            [row["name"], model, ours, span(row["macro_f1_interval"]), figure(row["published"].get("macro_f1"))]
        )
    table(["row", "model", "macro-F1", "95% interval", "paper"], rows, left=2)
    note(f"wrote {output / 'results.md'}")


def recipe(
    name: Annotated[
        str | None, Argument(metavar="NAME", help="Print this recipe, or what this file resolves to.")
    ] = None,
    settings: shared.Settings = None,
) -> None:
    """List the recipes, or print one to edit."""
    from tutorlens.training import recipes

    files = recipes.built_in()
    if name is None:
        table(["recipe", "what it is"], [(own, recipes.description(own)) for own in files], left=2)
    elif name in files and not settings:
        print(files[name].read_text("utf-8"), end="", flush=True)
    else:
        import msgspec

        print(
            msgspec.toml.encode(recipes.load(name, recipes.parse_settings(settings or []))).decode(), end="", flush=True
        )
