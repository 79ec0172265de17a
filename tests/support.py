"""Made-up data and helpers that the tests share."""

import json
import random
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from typer.testing import CliRunner

import tutorlens
from tutorlens.cli.main import app
from tutorlens.fitting.labels import tasks_for
from tutorlens.training import fit

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
EXAMPLES = ROOT / "examples"
COMMAND = [sys.executable, "-m", "tutorlens"]
HISTORY = "Tutor: What is 7 x 8?\nStudent: 54"
THINGS = ["apples", "pencils", "marbles", "stamps", "shells", "coins", "cards", "beads"]
HABITS = {"ada": "Hmm friend,", "bo": "Well now!", "cy": "Listen here;"}


def toy_rows(dialogues=30, seed=0):
    """Each tutor has a habit, and each label has its own wording."""
    rng, rows = random.Random(seed), []
    for number in range(dialogues):
        boxes, each, thing = number + 3 + 100 * seed, rng.randint(3, 9), rng.choice(THINGS)
        history = f"Tutor: A shop has {boxes} boxes of {each} {thing}. How many {thing}?\nStudent: {boxes + each}"
        replies = {
            "Yes": f"you added, so can you multiply the {thing} instead?",
            "To some extent": "maybe have another look.",
            "No": "that is lovely work.",
        }
        for (tutor, habit), label in zip(HABITS.items(), rng.sample(list(replies), 3), strict=True):
            row = {
                "dialogue_id": f"d{number}",
                "history": history,
                "tutor": tutor,
                "reply": f"{habit} {replies[label]}",
            }
            rows.append(row | {"actionability": label, "applicable": True})
    return rows


def toy_records(dialogues=30, seed=0):
    return list(tutorlens.read(toy_rows(dialogues, seed)))


def fit_model(records, recipe, tasks=None):
    with fit.fitted(records, recipe, tasks or tasks_for(records, recipe)) as model:
        return model


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def cli(*arguments, stdin=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin)


def succeed(*arguments, **options):
    done = cli(*arguments, **options)
    assert done.exit_code == 0, done.output
    return done


def refuse(*arguments):
    """The message of a command that must end as bad input."""
    done = cli(*arguments)
    assert done.exit_code == 2, done.output
    assert "Traceback" not in done.output
    return done.stderr


def graded(*arguments, **options):
    return [json.loads(line) for line in succeed("grade", *arguments, "-o", "-", **options).stdout_bytes.splitlines()]


def table_rows(printed):
    """The first table's rows, as words."""
    below_rule = printed.split("─\n", 1)[1]
    return [line.split() for line in below_rule.split("\n\n")[0].splitlines()]


def spawn(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


@contextmanager
def serving(*arguments):
    with spawn("serve", "--port", 0, *arguments) as process:
        try:
            line = next(line for line in process.stderr if line.startswith(b"serving"))
            yield process, re.search(r"http://\S+", line.decode())[0]
        finally:
            process.kill()


def known_miss(*values):
    """A case that the bundled reader gets wrong, though it accuses nobody. The test fails once the case is mended."""
    return pytest.param(*values, marks=pytest.mark.xfail(reason="the bundled reader misses it", strict=True))


def saved_by_libreoffice(path, kind, *flags):
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, *flags, "--convert-to", kind, "--outdir", path.parent / "saved", path], check=True
    )
    return path.parent / "saved" / f"{path.stem}.{kind}"
