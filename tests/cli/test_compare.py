import json

import pytest
from support import EXAMPLES, cli, graded, read_jsonl, refuse, succeed, write_jsonl

CHATS = EXAMPLES / "chats.jsonl"
NAMES = ("--baseline", "prompt-a", "--candidate", "prompt-b")


def compared(*arguments):
    return json.loads(succeed("compare", *arguments, "--json").stdout)


def test_a_better_prompt_is_called_better():
    found = compared(CHATS, *NAMES)
    assert (found["verdict"], found["counts"]["paired"], found["counts"]["unpaired"]) == ("better", 60, 0)
    assert found["dimensions"]["score"]["grader_error"] > 0
    assert max(map(len, succeed("compare", CHATS, *NAMES).stdout.splitlines())) <= 80


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_saved_results_give_the_same(tmp_path, suffix):
    succeed("grade", CHATS, "-o", out := tmp_path / f"out{suffix}")
    assert compared(out, *NAMES) == compared(CHATS, *NAMES)


def test_two_files_in_place_of_names(tmp_path):
    rows = read_jsonl(CHATS)
    old, new = write_jsonl(tmp_path / "old.jsonl", rows[::2]), write_jsonl(tmp_path / "new.jsonl", rows[1::2])
    expected = compared(CHATS, *NAMES)["dimensions"]
    assert compared(old, new)["dimensions"] == compared("--baseline", old, "--candidate", new)["dimensions"] == expected


def test_the_gate(tmp_path):
    assert cli("compare", CHATS, *NAMES, "--fail-if-worse").exit_code == 0
    worse = cli("compare", CHATS, "--baseline", "prompt-b", "--candidate", "prompt-a", "--fail-if-worse")
    assert (worse.exit_code, "gate failed: worse" in worse.stderr) == (1, True)
    few = cli("compare", write_jsonl(tmp_path / "few.jsonl", read_jsonl(CHATS)[:6]), *NAMES, "--fail-if-worse")
    assert (few.exit_code, "too few dialogues" in few.stderr, "Can't tell" in few.stdout) == (1, True, True)


def test_a_gate_never_passes_on_bad_input(tmp_path):
    assert "Did you mean 'prompt-" in refuse("compare", CHATS, *NAMES[:3], "prompt-c", "--fail-if-worse")
    (cut := tmp_path / "cut.jsonl").write_bytes(CHATS.read_bytes()[:-20])
    assert "skipped rows" in refuse("compare", cut, *NAMES, "--fail-if-worse", "--skip-bad-rows")
    moot = write_jsonl(tmp_path / "moot.jsonl", [row | {"applicable": False} for row in read_jsonl(CHATS)])
    assert "no applicable reply" in refuse("compare", moot, *NAMES, "--fail-if-worse")


def test_different_graders_are_never_compared_as_tutors(tmp_path):
    rows = [row | ({"grader": "other@1"} if row["tutor"] == "prompt-b" else {}) for row in graded(CHATS)]
    assert "different graders" in refuse("compare", write_jsonl(tmp_path / "mixed.jsonl", rows), *NAMES)


def test_what_would_mislead_is_said(tmp_path):
    rows = read_jsonl(CHATS)
    onward = [{"role": "user", "content": "Is it 5?"}, {"role": "assistant", "content": "No."}]
    rows.append(rows[0] | {"id": "request-2", "messages": rows[0]["messages"] + onward})
    warnings = succeed("compare", write_jsonl(tmp_path / "in.jsonl", rows), *NAMES).stderr
    assert "only one side has a rated reply to the turn: 1 reply" in warnings


def test_a_sure_but_small_difference_is_no_verdict(tmp_path):
    before = [row | {"tutor": "old", "score": 0.5} for row in graded(CHATS) if row["tutor"] == "prompt-a"]
    after = [row | {"tutor": "new", "score": 0.52} for row in before]
    arguments = (write_jsonl(tmp_path / "in.jsonl", before + after), "--baseline", "old", "--candidate", "new")
    score = compared(*arguments)["dimensions"]["score"]
    assert (score["interval"][0] > 0, score["verdict"], score["more_dialogues"]) == (True, "can't tell", None)
    assert "within the grader's own error" in succeed("compare", *arguments).stdout
