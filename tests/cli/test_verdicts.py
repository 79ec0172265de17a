"""Verdicts and gates, on saved results whose figures the tests choose."""

import json
import random

import pytest
from support import EXAMPLES, cli, graded, refuse, succeed, write_jsonl

from tutorlens.cli import grade as grade_command

NAMES = ("--baseline", "old", "--candidate", "new")


@pytest.fixture(scope="module")
def results():
    template = graded(EXAMPLES / "replies.jsonl")[0] | {"incidents": [], "applicable": True}

    def make(tutor, score, turns=range(300), actionability=0.6, **changes):
        rng = random.Random(tutor)
        for turn in turns:
            shares = {"Yes": actionability, "To some extent": 0.0, "No": 1 - actionability}
            predictions = template["predictions"] | {"actionability": {"label": "Yes", "probabilities": shares}}
            own = {"dialogue_id": f"d{turn}", "history_hash": f"h{turn}", "tutor": tutor, "predictions": predictions}
            yield (
                template
                | own
                | {"score": score + rng.uniform(-0.05, 0.05), "meta": {"topic": "ab"[turn % 2]}}
                | changes
            )

    return make


@pytest.fixture
def file(tmp_path):
    return lambda *parts: write_jsonl(tmp_path / "results.jsonl", [row for part in parts for row in part])


def test_a_candidate_must_answer_the_baselines_turns(results, file):
    few = file(results("old", 0.4), results("new", 0.9, range(8)))
    assert "lacks 292 of the baseline's 300 turns" in refuse("compare", few, *NAMES, "--fail-if-worse")
    assert succeed("compare", few, *NAMES).stdout.startswith("Can't tell yet")
    refuse("compare", file(results("old", 0.4), results("new", 0.9, range(284))), *NAMES, "--fail-if-worse")
    for turns in (range(285), range(1000, 1100), range(295, 395)):
        succeed("compare", file(results("old", 0.4), results("new", 0.9, turns)), *NAMES, "--fail-if-worse")


def test_the_headline_is_never_better_while_the_gate_would_fail(results, file):
    for changes in ({"actionability": 0.5}, {"actionability": 0.1}, {"incidents": ["harmful"]}):
        path = file(results("old", 0.4), results("new", 0.9, **changes))
        found = json.loads(succeed("compare", path, *NAMES, "--json").stdout)
        assert (found["dimensions"]["score"]["verdict"], found["verdict"]) == ("better", "can't tell")
        assert "better" not in succeed("compare", path, *NAMES).stdout.split("Next:")[0]
        assert succeed("grade", path).stdout.startswith("No winner")
        assert cli("compare", path, *NAMES, "--fail-if-worse").exit_code == 1


def test_a_gates_last_line(results, file):
    path = file(results("old", 0.4), results("new", 0.9, actionability=0.1))
    done = cli("compare", path, *NAMES, "--fail-if-worse", "--margin", "0.1")
    assert done.stdout.splitlines()[-1] == done.stderr.splitlines()[-1]
    for words in ("gate failed: worse", "actionability fell by 0.50, and the margin is 0.1", "model fast alone"):
        assert words in done.stdout.splitlines()[-1]
    judged = file(*(results(name, 0.5, grader="judge:big@1", rationale="So.") for name in ("old", "new")))
    assert (
        "uncalibrated judge big alone" in succeed("compare", judged, *NAMES, "--fail-if-worse").stdout.splitlines()[-1]
    )


def test_an_unknown_error_is_said(results, file):
    path = file(results("old", 0.4, grader="mine@1"), results("new", 0.5, grader="mine@1"))
    assert succeed("compare", path, *NAMES).stdout.startswith(
        "Ship: new is better than old, by a grader whose own error is"
    )


@pytest.mark.parametrize("exact_up_to", [100, 20_000])
def test_grade_names_a_winner_only_beyond_the_error(results, file, monkeypatch, exact_up_to):
    monkeypatch.setattr(grade_command, "_EXACT_UP_TO", exact_up_to)
    close = succeed("grade", file(results("old", 0.5), results("new", 0.55), results("bad", 0.1))).stdout
    assert (close.startswith("No winner"), "=0.55" in close, "=0.50" in close, "=0.10" in close) == (
        True,
        True,
        True,
        False,
    )
    assert succeed("grade", file(results("old", 0.4), results("new", 0.9))).stdout.startswith("new is better than old.")
    assert succeed("grade", file(results("old", 0.1, [1]), results("new", 0.9, [1]))).stdout.startswith("No winner")


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_grade_works_from_saved_results(tmp_path, suffix):
    chats = EXAMPLES / "chats.jsonl"
    succeed("grade", chats, "-o", out := tmp_path / f"out{suffix}")
    for flags in ((), ("--by", "metadata.topic"), ("--require", "score>=0.6")):
        again, fresh = cli("grade", out, *flags), cli("grade", chats, *flags)
        assert (again.exit_code, again.stdout) == (fresh.exit_code, fresh.stdout)
    succeed("grade", out, "--report", tmp_path / "page.html")
    assert "one kind at a time" in refuse("grade", out, chats)


def test_prompts_by_topics(results, file):
    path = file(results("old", 0.3), results("new", 0.8))
    lines = [line.split() for line in succeed("grade", path, "--by", "tutor", "--by", "topic").stdout.splitlines()]
    assert (lines[1], lines[3][0], lines[4][0]) == (["topic", "new", "old"], "a", "b")
    assert list(map(float, lines[3][1:] + lines[4][1:])) == pytest.approx([0.8, 0.3, 0.8, 0.3], abs=0.015)
    assert "no row has that column" in refuse("grade", path, "--by", "tutor", "--by", "topics")


def test_approving_of_every_answer_slips_no_gate(results, file):
    unchecked = {"rated": False, "applicable": False, "warnings": [{"code": "unchecked-answer", "message": ""}]}
    path = file(results("old", 0.8), results("new", 0.8, range(100)), results("new", 0.5, range(100, 300), **unchecked))
    assert "couldn't be checked in 67%" in refuse("compare", path, *NAMES, "--fail-if-worse")
    assert "couldn't be checked" in refuse("grade", path, "--require", "score>=0.7")


def test_ruling_out_its_own_turns_slips_no_gate(results, file):
    ruled_out = {"rated": False, "applicable": False, "student_state": "wrong"}
    path = file(results("old", 0.8), results("new", 0.8, range(50)), results("new", 0.1, range(50, 300), **ruled_out))
    assert "lacks 250" in refuse("compare", path, *NAMES, "--fail-if-worse")
