import errno
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import (
    COMMAND,
    EXAMPLES,
    HISTORY,
    SAMPLES,
    cli,
    graded,
    refuse,
    spawn,
    succeed,
    table_rows,
    toy_rows,
    write_jsonl,
)

from tutorlens.core.errors import is_closed_pipe
from tutorlens.core.tasks import DIMENSIONS
from tutorlens.graders.model import Model


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("long") / "in.jsonl", toy_rows(1000))


def test_a_result_has_the_contract_s_keys():
    row = graded(SAMPLES / "clean.jsonl")[0]
    keys = "format grader dialogue_id history_hash turn tutor reply score applicable predictions evidence warnings meta"
    assert set(keys.split()) <= set(row)
    assert (row["format"], row["turn"], list(row["predictions"])) == (1, 3, list(DIMENSIONS))
    assert "score" not in succeed("identify", SAMPLES / "clean.jsonl", "-o", "-").stdout


@pytest.mark.parametrize("command", [["grade"], ["identify"], ["data", "check"]])
def test_tables_fit_80_columns_and_text_stays_text(tmp_path, command):
    rows = [{"history": HISTORY, "tutor": "[/nope]" + "名" * 60, "reply": "\x1b[31m[bold]x\x9b" + "y" * 300}]
    shown = succeed(*command, write_jsonl(tmp_path / "in.jsonl", rows)).stdout
    assert max(len(line) + line.count("名") for line in shown.splitlines()) <= 80
    assert "\\x1b[31m[bold]x" in shown
    assert not {"\x1b", "\x9b"} & set(shown)


def test_grouping_by_a_column():
    assert "fractions" in succeed("grade", EXAMPLES / "chats.jsonl", "--by", "metadata.topic").stdout
    assert "prompt-b" in succeed("grade", EXAMPLES / "chats.jsonl", "--by", "model").stdout
    assert "no row has that column" in refuse("grade", EXAMPLES / "chats.jsonl", "--by", "topic")


def test_turns_without_a_mistake_stay_out_of_the_rates(tmp_path):
    rows = [{"history": HISTORY, "reply": "Not quite. What is 7 x 7?"}, {"history": "Student: Hi!", "reply": ""}]
    shown = succeed("grade", write_jsonl(tmp_path / "in.jsonl", rows)).stdout
    assert table_rows(shown)[0][1:3] == ["1", f"{graded(tmp_path / 'in.jsonl')[0]['score']:.2f}"]
    assert "mistake dimensions: 1" in " ".join(shown.split())


@pytest.mark.parametrize(
    ("file", "flags", "status"),
    [
        ("clean.jsonl", ["actionability>=0.01"], 0),
        ("clean.jsonl", ["score>=99%"], 1),
        ("clean.jsonl", ["action>=0.1"], 2),
        ("clean.jsonl", ["actionability=>70"], 2),
        ("bad-cut-off-line.jsonl", ["actionability>=0", "--skip-bad-rows"], 2),
    ],
)
def test_require(file, flags, status):
    assert cli("grade", SAMPLES / file, "--require", *flags).exit_code == status


def test_a_gate_never_passes_on_no_applicable_row(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [{"history": "Student: Hi!", "reply": "Hello."}])
    assert "no applicable reply" in refuse("grade", source, "--require", "score>=0")


def test_our_own_fault_is_status_3(monkeypatch):
    monkeypatch.setattr(Model, "grade", lambda *_: 1 / 0)
    assert cli("grade", SAMPLES / "clean.jsonl").exit_code == 3


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_several_processes_write_the_same_file(tmp_path, long_file, suffix):
    for count in (1, 2):
        assert spawn("grade", long_file, "-o", tmp_path / f"{count}{suffix}", "--processes", count).wait() == 0
    assert (tmp_path / f"1{suffix}").read_bytes() == (tmp_path / f"2{suffix}").read_bytes()


def test_a_closed_pipe_is_quiet(long_file):
    with spawn("grade", long_file, "-o", "-") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


EARLIER = '{"grader": "earlier", "history_hash": "", "score": 1}'


@contextmanager
def half_way(source, out, heeded=signal.SIGINT):
    """A run with workers that has written some results, and waits for more input."""
    options = {"stdin": subprocess.PIPE, "preexec_fn": lambda: signal.signal(heeded, signal.SIG_DFL)}
    with spawn("grade", "-", "-o", out, "--processes", 2, **options) as process:
        process.stdin.write(source.read_bytes() * 3)
        process.stdin.flush()
        while not any(draft.stat().st_size for draft in out.parent.glob(".*/new")) and process.poll() is None:
            time.sleep(0.02)
        yield process


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_keeps_the_old_output(tmp_path, long_file, stop):
    (out := tmp_path / "out.jsonl").write_text(EARLIER)
    with half_way(long_file, out, stop) as process:
        process.send_signal(stop)
        time.sleep(0.01)
        process.send_signal(stop)
        assert (process.wait(30), process.stderr.read()) == (128 + stop, b"")
    assert (out.read_text(), list(tmp_path.iterdir())) == (EARLIER, [out])


def test_a_killed_runs_draft_is_removed_and_a_live_ones_is_not(tmp_path, long_file):
    beside = ("grade", SAMPLES / "clean.jsonl", "-o", other := tmp_path / "other.jsonl")
    with half_way(long_file, tmp_path / "out.jsonl") as process:
        succeed(*beside)
        process.kill()
        process.communicate()
    assert len(list(tmp_path.glob(".*/new"))) == 1
    succeed(*beside)
    assert list(tmp_path.iterdir()) == [other]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers through /proc")
def test_a_killed_worker_is_one_line(tmp_path, long_file):
    with half_way(long_file, tmp_path / "out.jsonl") as process:
        worker = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0]
        os.kill(int(worker), signal.SIGKILL)
        (line,) = process.communicate(long_file.read_bytes(), timeout=60)[1].splitlines()
    assert (process.returncode, b"lack of memory" in line, list(tmp_path.iterdir())) == (2, True, [])


def test_a_closed_pipe_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert is_closed_pipe(OSError(errno.EINVAL, "Invalid argument"))
    assert not is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a:b.csv"))


def test_an_input_is_never_overwritten(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"history": HISTORY, "reply": "No."}])
    before = source.read_bytes()
    assert "also an input" in refuse("grade", tmp_path, "-o", source)
    assert "also an input" in refuse("grade", SAMPLES / "clean.jsonl", "--requests", source, "-o", source)
    with source.open("rb") as stdin, spawn("grade", "-", "-o", source, stdin=stdin) as process:
        assert b"also an input" in process.communicate()[1]
    assert source.read_bytes() == before


def test_a_full_disk_keeps_the_old_output(tmp_path):
    (out := tmp_path / "out.jsonl").write_text(EARLIER)
    little_room = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))}
    done = subprocess.run(
        [*COMMAND, "grade", SAMPLES / "clean.jsonl", "-o", out], capture_output=True, text=True, **little_room
    )
    assert (done.returncode, out.read_text(), list(tmp_path.iterdir())) == (2, EARLIER, [out])
    assert "out.jsonl: can't be written" in done.stderr


def test_grading_imports_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "grade", SAMPLES / "clean.jsonl"],
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert imported.isdisjoint({"torch", "transformers", "sklearn", "ray", "scipy", "onnxruntime", "pyarrow"})
