"""Write a model's card from its manifest."""

import re
from collections.abc import Iterator

from tutorlens.models.manifest import Manifest
from tutorlens.tasks import TUTOR

_RARE = 30
_POOR_F1 = 0.35


def _text(value: object) -> str:
    """Users' names stay text in Markdown."""
    return re.sub(r"([\\`*\[\]<>|])", r"\\\1", " ".join(str(value).split()))


def _figure(figures: dict[str, object], name: str) -> str:
    value, interval = figures.get(name), figures.get(f"{name}_interval")
    if not isinstance(interval, list | tuple):
        return "–" if value is None else f"{value:.3f}"
    return f"{value:.3f} [{interval[0]:.3f}, {interval[1]:.3f}]"


def _scores(manifest: Manifest) -> Iterator[str]:
    measured = manifest.measured
    if not measured:
        yield "Not measured. Add `--measure` to the command below, or run `tutorlens crossval`."
        return
    yield "Out of fold, with whole problems held out; 95% intervals from resampling problems."
    yield from ("", "| task | macro-F1 | majority | lenient macro-F1 | AUC | calibration error |", "|" + " --- |" * 6)
    rows = measured["tasks"] | ({f"{TUTOR}, assigned": measured["assigned"]} if "assigned" in measured else {})
    for task, found in rows.items():
        cells = [_figure(view or {}, "macro_f1") for view in (found, found["majority"], found["lenient"])]
        yield f"| {task} | {' | '.join(cells)} | {_figure(found, 'auc')} | {_figure(found, 'calibration_error')} |"
    if measured["core"]:
        yield f"| mean of the core dimensions | {_figure(measured['core'], 'macro_f1')} | | | | |"
    if unseen := measured.get("unseen_tutor"):
        yield from ("", "With the tutor also left out of training:", "")
        yield f"- pair accuracy {_figure(unseen, 'pair_accuracy')}"
        yield f"- Spearman's ρ between tutors' rates {_figure(unseen, 'rho')}"
        yield f"- rate error {_figure(unseen, 'rate_error')}"
        errors = ", ".join(f"{task} {error:.3f}" for task, error in unseen["difference_error"].items())
        yield f"- error of a difference between two tutors: {errors}"
        if unknown := unseen["unknown"]:
            yield f"- `unknown` catches {_figure(unknown, 'catches_new')} of a new tutor's replies"
            yield f"- `unknown` rejects {_figure(unknown, 'rejects_known')} of known tutors' replies"
    yield from ("", f"Signature: `{measured['signature']}`")


def _weaknesses(manifest: Manifest) -> Iterator[str]:
    for task, labels in manifest.tasks.items():
        classes = manifest.measured.get("tasks", {}).get(task, {}).get("classes", {})
        for label, count in zip(labels, manifest.label_counts[task], strict=True):
            if count < _RARE:
                examples = "one example" if count == 1 else f"{count} examples"
                yield f"- {task}: {_text(label)} has {examples} in the given data, too few to trust or measure it."
            elif classes.get(label, {}).get("f1", 1) < _POOR_F1:
                yield f"- {task}: {_text(label)} is often missed or wrongly given (F1 {classes[label]['f1']:.2f})."
    yield "- Tutors, topics and languages unlike the training data are graded less well: run `tutorlens evaluate`."
    yield "- Single grades are often wrong. Use rates over many replies, and never judge a person by them."


def render(manifest: Manifest) -> str:
    recipe = manifest.recipe
    lines = [f"# {_text(manifest.grader)}", "", _text(recipe["description"] or "A tutorlens model."), ""]
    encoder = manifest.predictor.get("encoder")
    pretrained = f", on {_text(encoder['name'])} at revision {encoder['revision'] or '(a folder)'}" if encoder else ""
    lines += [f"Method: {recipe['method']}{pretrained}.", "", "## Trained on", ""]
    lines += [
        f"- {_text(source.name)}: {source.replies:,} replies. {source.credit}".rstrip() for source in manifest.data
    ]
    lines += ["", "| task | labels, with their examples in the given data |", "| --- | --- |"]
    for task, labels in manifest.tasks.items():
        counts = zip(labels, manifest.label_counts[task], strict=True)
        lines.append(f"| {task} | {', '.join(f'{_text(label)} {count}' for label, count in counts)} |")
    lines += ["", "## Scores", "", *_scores(manifest), "", "## Where it is weak", "", *_weaknesses(manifest)]
    lines += ["", "## Rebuild", "", *(f"    {line}" for line in manifest.command.splitlines())]
    return "\n".join(lines) + "\n"
