"""Nothing is looked up or connected to unless a judge, a tutor or a download is named."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
import tiny
from support import COMMAND, toy_rows, write_jsonl

# A network of its own, with no route out, so that a failing test leaks nothing.
ISOLATED = ["unshare", "--map-root-user", "--net"]
TRACED = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,sendto,sendmsg,sendmmsg"]
COMMIT = "0" * 40


@pytest.fixture
def environment(tmp_path):
    """A new user's, without the switches that this process has set."""
    (home := tmp_path / "home").mkdir()
    return {"PATH": os.environ["PATH"], "HOME": str(home), "OMP_NUM_THREADS": "1"}


@pytest.fixture
def addresses_used(tmp_path, environment):
    """Runs commands, and gives their system calls that name an internet address, those of native code included."""
    if not all(map(shutil.which, ("unshare", "strace"))) or subprocess.run([*ISOLATED, *TRACED, "true"]).returncode:
        pytest.skip("needs strace and Linux's user namespaces")

    def run(*commands):
        script = " && ".join(shlex.join(map(str, command)) for command in commands)
        traced = [*ISOLATED, *TRACED, "--output", trace := tmp_path / "trace", "sh", "-c", script]
        done = subprocess.run(traced, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [line for line in trace.read_text().splitlines() if "AF_INET" in line]

    return run


def flags(**settings):
    return [part for key, value in settings.items() for part in ("--set", f"{key}={json.dumps(value)}")]


def test_telemetry_is_off_before_its_libraries_load():
    code = (
        "import os, sys, tutorlens; assert sys.modules.keys().isdisjoint({'onnxruntime', 'huggingface_hub'});"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == os.environ['HF_HUB_DISABLE_TELEMETRY'] == '1'"
    )
    subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"},
        check=True,
    )


def test_the_trace_sees_a_connection(addresses_used):
    code = "import socket; own = socket.socket(); own.bind(('', 0)); socket.socket().connect_ex(own.getsockname())"
    assert addresses_used([sys.executable, "-c", code])


@pytest.mark.heavy
def test_ray_keeps_to_this_machine(addresses_used, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows())
    used = addresses_used(
        ["ip", "link", "set", "lo", "up"], [*COMMAND, "grade", source, "--engine", "ray", "-o", "out"]
    )
    assert [line for line in used if "connect(" in line and "127.0.0.1" not in line and '"::1"' not in line] == []


def test_a_cached_encoder_in_pytorch_s_format_needs_no_network(addresses_used, tmp_path):
    stored = tmp_path / "home/.cache/huggingface/hub/models--tiny--encoder"
    for name in ("refs/main", f"snapshots/{COMMIT}/config.json", f"snapshots/{COMMIT}/pytorch_model.bin"):
        (stored / name).parent.mkdir(parents=True, exist_ok=True)
        (stored / name).write_text(COMMIT)
    code = "from tutorlens.fitting import pretrained; pretrained.fetch('tiny/encoder')"
    assert addresses_used([sys.executable, "-c", code]) == []


def test_commands_use_no_network(addresses_used, encoder, tmp_path):
    stored = tmp_path / "home/.cache/huggingface/hub/models--tiny--encoder"
    shutil.copytree(encoder("bert"), stored / "snapshots" / COMMIT)
    (stored / "refs").mkdir()
    (stored / "refs" / "main").write_text(COMMIT)
    source = write_jsonl(tmp_path / "in.jsonl", toy_rows())
    frozen = flags(encoder="tiny/encoder", revision="", layers=[1, 2], unknown_tutor=False, style_data=0, folds=2)
    tuned = flags(**tiny.settings("tiny/encoder", predict=[], epochs=1, revision=""))
    commands = [
        ("train", source, "--recipe", "accurate", *frozen, "-o", "frozen"),
        ("train", source, "--recipe", "sysupporter", *tuned, "-o", "tuned"),
        ("grade", source, "--model", "frozen", "-o", "out.jsonl", "--report", "out.html"),
        ("identify", source, "--model", "tuned"),
        ("evaluate", source),
        ("compare", source, "--baseline", "ada", "--candidate", "bo"),
        ("crossval", source, "--recipe", "logistic-regression"),
        ("label", source, "--sample", 5, "-o", "sheet.csv"),
        ("data", "check", source),
        ("data", "augment", source, "--kind", "noise", "-o", "noisy.jsonl"),
        ("batch", "write", source, "--model", "judge:mock", "-o", "requests.jsonl"),
        ("cache",),
    ]
    assert addresses_used(*([*COMMAND, *command] for command in commands)) == []
    # Where ONNX Runtime keeps its device id and its queue of events.
    assert [path for path in (tmp_path / "home").rglob("*") if "onnxruntime" in path.name.lower()] == []
