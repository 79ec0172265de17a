import os
import signal
import time

import pytest
from support import EXAMPLES, graded, read_jsonl, refuse, spawn, succeed, toy_rows, write_jsonl

from tutorlens.formats import saved

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def cluster():
    """Two nodes on loopback."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray's switch for keeping to 127.0.0.1
        from ray.cluster_utils import Cluster

        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)  # it looks for clouds

        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 * 2**20}
        nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            nodes.add_node(**node)
            yield nodes.address
        finally:
            nodes.shutdown()


def writer_under(folder):
    """A process of our cluster that is in the middle of writing a shard."""
    import psutil

    for process in psutil.Process().children(recursive=True):
        try:
            if any(
                file.path.startswith(str(folder)) and file.path.endswith("/new") and file.position
                for file in process.open_files()
            ):
                return process
        except psutil.Error:
            continue
    return None


def test_a_shard_that_always_kills_its_worker_is_named(cluster, tmp_path):
    (shards := tmp_path / "in").mkdir()
    write_jsonl(shards / "huge.jsonl", toy_rows(3000))
    with spawn("grade", shards, "--engine", "ray", "--address", cluster, "-o", out := tmp_path / "out") as job:
        killed = set()
        while job.poll() is None:
            if (worker := writer_under(out)) and worker.pid not in killed:
                worker.kill()
                killed.add(worker.pid)
            time.sleep(0.02)
        assert (job.returncode, len(killed), b"huge.jsonl: its worker died 3" in job.stderr.read()) == (2, 3, True)


def test_every_row_appears_once_after_a_worker_is_killed(cluster, tmp_path):
    (shards := tmp_path / "in").mkdir()
    for number in range(4):
        write_jsonl(shards / f"{number}.jsonl", toy_rows(1500, seed=number))
    with spawn("grade", shards, "--engine", "ray", "--address", cluster, "-o", out := tmp_path / "out") as job:
        while not (worker := writer_under(out)):
            assert job.poll() is None, job.stderr.read()
            time.sleep(0.02)
        os.kill(worker.pid, signal.SIGKILL)
        errors = job.communicate(timeout=300)[1]
    assert job.returncode == 0, errors
    assert sorted(path.name for path in out.iterdir()) == [".tutorlens", "0.jsonl", "1.jsonl", "2.jsonl", "3.jsonl"]
    for shard in shards.iterdir():
        assert read_jsonl(out / shard.name) == graded(shard, "--processes", 1)


def test_a_stopped_job_resumes_and_shards_keep_their_kind(cluster, tmp_path):
    (shards := tmp_path / "in").mkdir()
    succeed(
        "data", "augment", write_jsonl(shards / "a.jsonl", toy_rows(2)), "--kind", "noise", "-o", shards / "b.parquet"
    )
    (shards / "c.jsonl").write_text("{")
    command = ("grade", shards, "--engine", "ray", "--address", cluster, "-o", out := tmp_path / "out")

    def run():
        with spawn(*command) as job:
            return job.communicate(timeout=300)[1].decode(), job.returncode

    message, status = run()
    assert (status, "c.jsonl, line 1" in message) == (2, True)
    finished = {path: path.stat().st_mtime_ns for path in out.glob("[ab].*")}
    write_jsonl(shards / "c.jsonl", toy_rows(1))
    message, status = run()
    assert (status, f"{len(finished)} shards were already done" in message) == (0, True)
    assert finished
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in finished.items())
    assert [result.score for _, result in saved.read([out / "b.parquet"])] == [
        row["score"] for row in graded(shards / "b.parquet")
    ]
    assert "other settings" in refuse(*command, "--every-turn")


def test_an_audit_gives_what_the_command_does(cluster, tmp_path):
    rows = read_jsonl(EXAMPLES / "lessons.jsonl")
    (tmp_path / "in").mkdir()
    shards = [write_jsonl(tmp_path / "in" / f"{part}.jsonl", rows[part::2]) for part in range(2)]
    with spawn("audit", tmp_path / "in", "--engine", "ray", "--address", cluster, "-o", tmp_path / "out") as process:
        assert b"audited 12 lessons in 2 shards" in process.communicate(timeout=180)[1]
    for shard in shards:
        assert (tmp_path / "out" / shard.name).read_bytes() == succeed("audit", shard, "-o", "-").stdout_bytes
