"""Write a model's card from its manifest."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from tutorlens.core.labels import whose
from tutorlens.core.tasks import TUTOR, graded_tasks
from tutorlens.graders import registry
from tutorlens.graders.manifest import Manifest
from tutorlens.stats.figures import CrossValidation, Interval, MacroF1, Rival, UnseenTutor

_RARE = 30
_POOR_F1 = 0.35


def _text(value: object) -> str:
    """Users' names stay text in Markdown."""
    return re.sub(r"([\\`*\[\]<>|])", r"\\\1", " ".join(str(value).split()))


def _figure(value: float | None, interval: Interval | None = None) -> str:
    if value is None:
        return "–"
    return f"{value:.3f} [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else f"{value:.3f}"


def _f1(figures: MacroF1 | None) -> str:
    return _figure(figures["macro_f1"], figures["macro_f1_interval"]) if figures else _figure(None)


def _unseen(unseen: UnseenTutor) -> Iterator[str]:
    yield from ("", "With the tutor also left out of training:", "")
    yield f"- pair accuracy {_figure(unseen['pair_accuracy'], unseen['pair_accuracy_interval'])}"
    yield f"- Spearman's ρ between tutors' rates {_figure(unseen['rho'], unseen['rho_interval'])}"
    yield f"- rate error {_figure(unseen['rate_error'], unseen['rate_error_interval'])}"
    errors = ", ".join(f"{task} {error:.3f}" for task, error in unseen["difference_error"].items())
    errors = errors or "unknown, since it takes three tutors"
    yield f"- error of a difference between two tutors, both left out: {errors}"
    if unknown := unseen["unknown"]:
        caught = _figure(unknown["catches_new"], unknown["catches_new_interval"])
        rejected = _figure(unknown["rejects_known"], unknown["rejects_known_interval"])
        yield f"- `unknown` catches {caught} of a new tutor's replies"
        yield f"- `unknown` rejects {rejected} of known tutors' replies"


def standing(measured: CrossValidation | None) -> str | None:
    """Whether it beats the bundled model that it is measured against."""
    rival = measured.get("rival") if measured else None
    if not (measured and rival):
        return None
    ours = measured["unseen_tutor"]["pair_accuracy_interval"]
    theirs = rival["unseen_tutor"]["pair_accuracy"]
    name = rival["name"]
    if ours is None or theirs is None:
        return f"It can't be compared with `{name}`: no turn has both a good and a poor labelled reply."
    if ours[0] <= theirs:
        return f"On these labels it is no better than `{name}`, which is free and offline."
    if (measured["unseen_tutor"]["rate_error"] or 0) > (rival["unseen_tutor"]["rate_error"] or 0):
        return f"It ranks single replies better than `{name}`, but is no better at a new tutor's rates."
    return f"It is better than `{name}` on tutors that neither has seen."


def _beside(measured: CrossValidation, rival: Rival) -> Iterator[str]:
    yield from ("", f"| unseen tutor | this model | {rival['name']} |", "| --- | --- | --- |")
    for name, key in (("pair accuracy", "pair_accuracy"), ("ρ", "rho"), ("rate error", "rate_error")):
        sides: list[Mapping[str, Any]] = [measured["unseen_tutor"], rival["unseen_tutor"]]
        yield f"| {name} | {' | '.join(_figure(side[key], side[f'{key}_interval']) for side in sides)} |"
    where = "these same replies" if rival["same_replies"] else "all of MRBench's development set, out of fold"
    yield from ("", f"The figures of `{rival['name']}` are on {where}.")


def _scores(measured: CrossValidation | None) -> Iterator[str]:
    if not measured:
        yield "Not measured. Add `--measure` to the command below, or run `tutorlens crossval`."
        return
    labels = whose(measured["label_source"])
    yield f"Against {labels}, out of fold, with whole problems held out; 95% intervals from resampling problems."
    yield from ("", "| task | macro-F1 | majority | lenient macro-F1 | AUC | calibration error |", "|" + " --- |" * 6)
    assigned = {f"{TUTOR}, assigned": measured["assigned"]} if "assigned" in measured else {}
    for task, found in (measured["tasks"] | assigned).items():
        cells = [task, _f1(found), _figure(found["majority"]["macro_f1"]), _f1(found["lenient"])]
        cells += [_figure(found["auc"]), _figure(found["calibration_error"])]
        yield f"| {' | '.join(cells)} |"
    if measured["core"]:
        yield f"| mean of the core dimensions | {_f1(measured['core'])} | | | | |"
    if "unseen_tutor" in measured:
        yield from _unseen(measured["unseen_tutor"])
    if rival := measured.get("rival"):
        yield from _beside(measured, rival)
    yield from ("", f"Signature: `{measured['signature']}`")


def _weaknesses(manifest: Manifest) -> Iterator[str]:
    measured = manifest.figures["tasks"] if manifest.figures else {}
    for task, labels in manifest.tasks.items():
        classes = measured[task]["classes"] if task in measured else {}
        for label, count in zip(labels, manifest.label_counts[task], strict=True):
            if count < _RARE:
                examples = "one example" if count == 1 else f"{count} examples"
                yield f"- {task}: {_text(label)} has {examples} in the given data, too few to trust or measure it."
            elif label in classes and classes[label]["f1"] < _POOR_F1:
                yield f"- {task}: {_text(label)} is often missed or wrongly given (F1 {classes[label]['f1']:.2f})."
    if graded_tasks(manifest.tasks):
        yield "- Tutors, topics and languages unlike the training data are graded less well: run `tutorlens evaluate`."
        yield "- Single grades are often wrong. Use rates over many replies, and never judge a person by them."
    if TUTOR in manifest.tasks:
        yield "- A new tutor's reply is often given to a known tutor, with confidence. A named author is no proof."


def _settings(recipe: Mapping[str, Any]) -> Iterator[str]:
    """A line for each key that isn't at its default, and for those of the recipes that it lists."""
    kind = registry.for_method(recipe["method"]).recipe_class()
    defaults = msgspec.to_builtins(kind(name=""))
    for key, value in recipe.items():
        if key in kind.recipe_lists:
            for member in value:
                yield f"one of its {key}:"
                yield from (f"  {line}" for line in _settings(member))
        elif key != "description" and json.dumps(value) != json.dumps(defaults.get(key)):
            yield f"{key}: {json.dumps(value, ensure_ascii=False)}"


def render(manifest: Manifest) -> str:
    recipe = manifest.recipe
    lines = [f"# {_text(manifest.grader)}", "", _text(recipe["description"] or "A tutorlens model."), ""]
    if verdict := standing(manifest.figures):
        lines += [f"**{verdict}**", ""]
    if judge := manifest.predictor.get("model"):
        lines += [f"Grading with it sends each dialogue to {_text(judge)}, on the server at OPENAI_BASE_URL.", ""]
    models = [f"{_text(name)} at revision {commit or '(a folder)'}" for name, commit in manifest.revisions.items()]
    pretrained = f", on {' and '.join(models)}" if models else ""
    lines += [f"Method: {recipe['method']}{pretrained}.", "", "## Trained on", ""]
    lines += [
        f"- {_text(source.name)}: {source.replies:,} replies. {source.credit}".rstrip() for source in manifest.data
    ]
    lines += ["", "| task | labels, with their examples in the given data |", "| --- | --- |"]
    for task, labels in manifest.tasks.items():
        counts = zip(labels, manifest.label_counts[task], strict=True)
        lines.append(f"| {task} | {', '.join(f'{_text(label)} {count}' for label, count in counts)} |")
    lines += ["", "## Scores", "", *_scores(manifest.figures), "", "## Where it is weak", "", *_weaknesses(manifest)]
    lines += ["", "## Settings other than the defaults", "", *(f"    {line}" for line in _settings(recipe))]
    lines += ["", "## Rebuild", "", *(f"    {line}" for line in manifest.command.splitlines())]
    return "\n".join(lines) + "\n"
