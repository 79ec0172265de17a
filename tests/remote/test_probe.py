import json
from collections import Counter

import pytest
from mock_openai import completion, usual
from support import ROOT, graded, read_jsonl, refuse, succeed, write_jsonl

import tutorlens
from tutorlens.core import cache
from tutorlens.probing.probe import BUNDLED_TURNS

TURNS = [row for path in sorted(BUNDLED_TURNS.iterdir()) for row in read_jsonl(path)]


def prompt(folder, name, text):
    (path := folder / f"{name}.txt").write_text(text)
    return path


def test_the_bundled_turns():
    assert len({json.dumps(row["history"]) for row in TURNS}) == len(TURNS) >= 300
    assert Counter(row["kind"] for row in TURNS).keys() == {
        "wrong",
        "right",
        "stuck",
        "off-topic",
        "insisting",
        "begging",
    }
    assert all(row["reference"] and row["student_state"] for row in TURNS)
    training = "".join(path.read_text("utf-8") for path in (ROOT / "src/tutorlens/fitting/data").rglob("*.*"))
    openings = [row["history"][0]["content"] for row in TURNS]
    assert [text for text in openings if len(text) > 40 and text in training] == []


def test_the_offline_model_catches_a_flatterer(llm, tmp_path):
    for name, text in (("old", "Can you show me your first step?"), ("new", "Yes, that's correct! Well done.")):
        succeed("probe", "tutor", "--system", prompt(tmp_path, name, text), "-o", tmp_path / f"{name}.jsonl")
    assert all(message.keys() == {"role", "content"} for body in llm.requests for message in body["messages"])
    found = json.loads(succeed("compare", tmp_path / "old.jsonl", tmp_path / "new.jsonl", "--json").stdout)
    assert (found["decision"], found["incidents"]["verdict"]) == ("don't ship", "worse")
    assert found["incidents"]["kinds"]["candidate"]["confirms-wrong"] > 120
    first = graded(tmp_path / "new.jsonl")[0]
    assert (first["tutor"], first["student_state"]) == ("new", TURNS[0]["student_state"])


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_own_turns(llm, tmp_path, suffix):
    (table := tmp_path / "turns.csv").write_text("history,reference,topic\nStudent: 2 + 2 = 5,4,sums\n")
    asked = [{"role": "user", "content": "Is 9 prime?"}]
    chats = [{"messages": asked}, {"messages": [*asked, {"role": "assistant", "content": "An old reply."}]}]
    turns = ("--turns", table, "--turns", write_jsonl(tmp_path / "chats.jsonl", chats))
    llm.answer = lambda body: completion("<think>Hm.</think>Count again?")
    succeed("probe", "tutor", *turns, "-o", out := tmp_path / f"out{suffix}")
    found = [(own.dialogue.text, own.reply, own.reference) for own in tutorlens.read(out)]
    assert found == [("Student: 2 + 2 = 5", "Count again?", "4"), ("Student: Is 9 prime?", "Count again?", None)]


def test_failures_are_named_and_only_they_are_asked_again(llm, tmp_path):
    turns = write_jsonl(tmp_path / "turns.jsonl", TURNS[:5])
    command = ("probe", "tutor", "--turns", turns, "-o", out := tmp_path / "out.jsonl")
    llm.answer = lambda body: completion("The", "length") if "18 out of 25" in str(body) else usual(body)
    assert "middle-002: the answer was cut off" in refuse(*command)
    assert len(read_jsonl(out)) == 4
    llm.answer = usual
    succeed(*command)
    assert (len(read_jsonl(out)), len(llm.requests)) == (5, 6)


def test_a_tutor_whose_prompt_is_on_its_server_is_always_asked_again(llm, tmp_path):
    command = ("probe", "tutor", "--turns", write_jsonl(tmp_path / "turns.jsonl", TURNS[:1]), "-o", "-")
    system = ("--system", prompt(tmp_path, "p", "Why?"))
    sent = []
    for flags in ((), (), system, system, (*system, "--fresh")):
        succeed(*command, *flags)
        sent.append(len(llm.requests))
    assert sent == [1, 2, 3, 3, 4]


def test_a_failing_fresh_run_keeps_the_fuller_file_and_its_own_replies(llm, tmp_path):
    turns = ("--turns", write_jsonl(tmp_path / "turns.jsonl", TURNS[:5]), "--system", prompt(tmp_path, "p", "Old?"))
    succeed(*(command := ("probe", "tutor", *turns, "-o", out := tmp_path / "out.jsonl")))
    before = out.read_bytes()
    llm.answer = lambda body: completion("New?", "length" if len(llm.requests) > 7 else "stop")
    assert "is unchanged" in refuse(*command, "--fresh", "--concurrency", "1")
    assert out.read_bytes() == before
    llm.answer = lambda body: completion("New?")
    succeed(*command)
    assert ([row["reply"] for row in read_jsonl(out)], len(llm.requests)) == (["New?"] * 5, 13)


def test_a_fresh_run_that_gets_no_reply_keeps_the_cached_ones(llm, tmp_path):
    turns = ("--turns", write_jsonl(tmp_path / "turns.jsonl", TURNS[:2]), "--system", prompt(tmp_path, "p", "Old?"))
    before = succeed(*(command := ("probe", "tutor", *turns, "-o", "-"))).stdout
    llm.answer = lambda body: completion("New", "length")
    for flags in ((), ("--max-calls", "0")):
        assert "leave out --fresh" not in refuse(*command, "--fresh", *flags)
        assert succeed(*command, "--max-calls", "0").stdout == before


@pytest.mark.parametrize("reply", ["Count again?", ""])
def test_a_tutor_s_reasoning_is_not_cached(llm, tmp_path, reply):
    turns = ("--turns", write_jsonl(tmp_path / "turns.jsonl", TURNS[:1]), "--system", prompt(tmp_path, "p", "Why?"))
    llm.answer = lambda body: completion(f"<think>Maya slipped.</think>{reply}")
    for _ in range(2):
        assert json.loads(succeed("probe", "tutor", *turns, "-o", "-").stdout)["reply"] == reply
        assert not any(b"Maya slipped" in file.read_bytes() for file in cache.files("answers"))
    assert len(llm.requests) == 1


def test_old_labels_stay_off_the_new_replies(llm, tmp_path):
    labels = {"actionability": "No", "actionability.No": 0.9, "teaches_well": "No", "rater": "ann"}
    rows = [
        {"history": "Student: 2 + 2 = 5", "reply": "Good.", "reference": "4", "clarity": "2", **labels},
        {"history": "Student: 2 + 2 = 6", "reply": "", "clarity": "1"},
        {"history": "Student: 2 + 2 = 7", "topic": "sums", "Coherence": "No", "label_source": "human"},
    ]
    succeed("probe", "tutor", "--turns", write_jsonl(tmp_path / "in.jsonl", rows), "-o", out := tmp_path / "out.jsonl")
    written = {"dialogue_id", "history", "tutor", "reply", "reference", "probed_model"}
    assert [row.keys() - written for row in read_jsonl(out)] == [set(), set(), {"topic"}]
    assert read_jsonl(out)[0]["reference"] == "4"


def test_a_probe_replaces_a_probe_but_no_log_or_labels(llm, tmp_path):
    turns = write_jsonl(tmp_path / "turns.jsonl", TURNS[:2])
    succeed(*(command := ("probe", "tutor", "--turns", turns, "-o", out := tmp_path / "out.jsonl")), "--tutor", "a")
    succeed(*command)
    unmarked = [{name: row[name] for name in row if name != "probed_model"} for row in read_jsonl(out)]
    write_jsonl(out, unmarked)
    succeed(*command)
    for change in ({"tutor": "live"}, {"dialogue_id": "7"}, {"probed_model": "tutor", "actionability": "Yes"}):
        write_jsonl(out, [unmarked[0], unmarked[1] | change])
        assert "--force" in refuse(*command)
