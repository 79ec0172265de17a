"""What `-o` and `--report` may replace."""

import json
import shutil
import zipfile

import pytest
from mock_openai import completion, usual
from support import ROOT, cli, read_jsonl, refuse, succeed, toy_rows, write_jsonl

from tutorlens.formats.options import ReadOptions
from tutorlens.integrations import ray_data

JUDGE = ("--model", "judge:mock")
NAMES = ("--baseline", "ada", "--candidate", "bo")
QUICK = ("--recipe", "logistic-regression", "--set", "folds=2", "--set", "predict=actionability")
CALIBRATED = ("--recipe", "judge", "--set", "judge.model=mock", "--set", "folds=2")
# Each command, where SOURCE is its input, and the extensions that it writes.
COMMANDS = {
    "grade": (("grade", "SOURCE", *JUDGE, "-o"), ".jsonl .csv .parquet .zip"),
    "identify": (("identify", "SOURCE", "-o"), ".jsonl .csv .zip"),
    "crossval": (("crossval", "SOURCE", *QUICK, "-o"), ".jsonl"),
    "label": (("label", "SOURCE", *JUDGE, "-o"), ".jsonl .csv .parquet"),
    "probe": (("probe", "tutor", "--turns", "SOURCE", "-o"), ".jsonl .csv .parquet"),
    "batch": (("batch", "write", "SOURCE", *JUDGE, "-o"), ".jsonl"),
    "augment": (("data", "augment", "SOURCE", "--kind", "noise", "-o"), ".jsonl .csv"),
    "grade-report": (("grade", "SOURCE", *JUDGE, "--report"), ".html"),
    "compare": (("compare", "SOURCE", *NAMES, *JUDGE, "--report"), ".html"),
    "evaluate": (("evaluate", "SOURCE", *JUDGE, "--report"), ".html"),
}


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", toy_rows(10))


def command_for(name, source, out):
    return [source if word == "SOURCE" else word for word in (*COMMANDS[name][0], out)]


def write_users_own(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("log.txt", "Student: Hi!")
    else:
        texts = {".csv": "history,reply,actionability\nStudent: 5,No.,Yes\n", ".html": "<title>On tutorlens</title>"}
        path.write_text(texts.get(path.suffix, json.dumps(toy_rows(1)[0])))
    return path.read_bytes()


@pytest.mark.parametrize(("name", "suffix"), [(name, own) for name in COMMANDS for own in COMMANDS[name][1].split()])
def test_only_an_empty_file_or_its_own_output_is_replaced(llm, source, tmp_path, name, suffix):
    command = command_for(name, source, out := tmp_path / f"out{suffix}")
    before = write_users_own(out)
    assert "--force" in refuse(*command)
    assert (out.read_bytes(), llm.requests) == (before, [])
    succeed(*command, "--force")
    assert out.read_bytes() != before
    succeed(*command)
    out.write_bytes(b"")
    succeed(*command)
    assert out.stat().st_size


def test_no_command_replaces_anothers_output(llm, source, tmp_path):
    names = ["batch", "grade", "identify", "label", "probe", "augment"]
    for name in names:
        succeed(*command_for(name, source, out := tmp_path / f"{name}.jsonl"))
        for other in set(names) - {name}:
            assert "--force" in refuse(*command_for(other, source, out))


def test_a_batchs_output_and_the_users_own_requests_are_kept(llm, source, tmp_path):
    succeed(*(command := command_for("batch", source, out := tmp_path / "batch.jsonl")))
    first = read_jsonl(out)[0]
    for row in ({"custom_id": first["custom_id"], "response": {"body": {}}}, first | {"custom_id": "request-1"}):
        write_jsonl(out, [row])
        assert "--force" in refuse(*command)


def test_results_that_somebody_added_to_are_kept(source, tmp_path):
    succeed("grade", source, "-o", out := tmp_path / "out.jsonl")
    *others, last = read_jsonl(out)
    assert "--force" in refuse("grade", source, "-o", write_jsonl(out, [*others, last | {"my_label": "No"}]))


def test_force_never_replaces_an_input(source):
    assert "also an input" in refuse("grade", source, "-o", source, "--force")


def test_a_sheet_needs_an_empty_file_or_force(source, tmp_path):
    (sheet := tmp_path / "sheet.csv").touch()
    succeed("label", source, "-o", sheet)
    assert "--force" in refuse("label", source, "-o", sheet)
    succeed("label", source, "-o", sheet, "--force")


def test_released_results_are_replaced(source, tmp_path):
    files = [*ROOT.glob("tests/release/*/results/grades.*"), *ROOT.glob("tests/release/*/results/authors.*")]
    assert files
    for file in files:
        succeed("grade" if file.stem == "grades" else "identify", source, "-o", shutil.copy(file, tmp_path))


def test_reproduce_keeps_files_that_have_its_names(source, tmp_path):
    (notes := tmp_path / "results.md").write_text("Mine.")
    command = ("reproduce", "sysupporter", "--preset", "smoke", "--data", source, "--only", "logistic", "-o", tmp_path)
    assert ("--force" in refuse(*command), notes.read_text()) == (True, "Mine.")
    succeed(*command, "--force")
    succeed(*command)


def test_ray_keeps_a_file_in_a_shards_place(source, tmp_path, monkeypatch):
    monkeypatch.setattr(ray_data, "_run", lambda *_: ())
    arguments = ([str(source)], out := tmp_path / "out", "fast", ReadOptions())
    ray_data.grade_shards(*arguments)
    write_users_own(out / source.name)
    with pytest.raises(ray_data.TutorlensError, match="--force"):
        ray_data.grade_shards(*arguments)
    ray_data.grade_shards(*arguments, force=True)


def content_of(path):
    return (path / "manifest.json" if path.is_dir() else path).read_bytes()


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (("grade", *JUDGE, "-o"), "out.jsonl"),
        (("grade", *JUDGE, "--force", "-o"), "out.csv"),
        (("label", *JUDGE, "-o"), "out.parquet"),
        (("grade", *JUDGE, "--report"), "out.html"),
        (("compare", *NAMES, *JUDGE, "--report"), "out.html"),
        (("evaluate", *JUDGE, "--report"), "out.html"),
        (("crossval", *CALIBRATED, "-o"), "out.jsonl"),
        (("train", *CALIBRATED, "-o"), "model"),
    ],
)
def test_a_run_with_failures_keeps_the_fuller_output(llm, source, tmp_path, monkeypatch, words, name):
    succeed(*(command := (words[0], source, *words[1:], out := tmp_path / name)))
    before = content_of(out)
    needed = len(llm.requests)
    monkeypatch.setenv("TUTORLENS_CACHE", str(tmp_path / "empty"))
    assert "is unchanged" in refuse(*command, "--max-calls", needed - 2)
    assert content_of(out) == before
    assert cli(*command[:-1], partial := tmp_path / f"new-{name}", "--max-calls", 0).exit_code == 2
    assert content_of(partial)
    succeed(*command)
    assert len(llm.requests) == 2 * needed


def test_an_outage_keeps_the_grades_and_progress_replaces_them(llm, source, tmp_path, monkeypatch):
    command = ("grade", source, *JUDGE, "-o", out := tmp_path / "out.jsonl")

    def scored(*flags):
        refuse(*command, *flags)
        return sum(row["score"] is not None for row in read_jsonl(out))

    assert scored("--max-calls", 3) == 3
    monkeypatch.setenv("TUTORLENS_CACHE", str(tmp_path / "empty"))
    llm.answer = lambda body: completion("The", "length")
    assert scored() == 3
    llm.answer = usual
    assert scored("--max-calls", 4) == 4


def test_a_label_page_does_not_call_a_log_a_sample(tmp_path):
    source, log = (write_jsonl(tmp_path / name, toy_rows()) for name in ("in.jsonl", "log.jsonl"))
    assert "is not a label page's file" in refuse("label", source, "-o", log)
