"""`simulate`, and the tutors that it and `probe` take."""

import json
import sys
from collections import Counter

import pytest
from mock_openai import completion
from support import EXAMPLES, cli, read_jsonl, refuse, succeed, write_jsonl

from benchmarks import scripted_tutors, simulated
from tutorlens.simulation.students import HELP_NEEDED, voices

OWN = ("--problems", EXAMPLES / "problems.csv")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TUTORLENS_CACHE", str(tmp_path / "cache"))


def function(tmp_path, body, opening="def"):
    source = "import json, os\nlog = open(__file__ + '.log', 'a', buffering=1)\n"
    source += f"log.write('loaded\\n')\n\n{opening} reply(messages, lesson_id):\n"
    (path := tmp_path / "tutor.py").write_text(source + "".join(f"    {line}\n" for line in body.splitlines()))
    return f"{path}:reply"


def run(tmp_path, tutor, *flags, count=16):
    succeed("simulate", tutor, "--lessons", count, *flags, "-o", out := tmp_path / "out.jsonl")
    return read_jsonl(out)


@pytest.mark.parametrize("opening", ["def", "async def"])
def test_the_contract(tmp_path, opening):
    body = "log.write(json.dumps([lesson_id, messages]) + '\\n')\nprint('noise')\nreturn 'Hmm, go on.'"
    (prompt := tmp_path / "kind.txt").write_text("Be kind.")
    tutor = function(tmp_path, body, opening)
    done = succeed("simulate", tutor, "--lessons", 16, "--system", prompt, "-o", "-")
    rows = list(map(json.loads, done.stdout.splitlines()))
    loaded, *lines = (tmp_path / "tutor.py.log").read_text().splitlines()
    calls = list(map(json.loads, lines))
    assert {name for name, _ in calls} == {row["dialogue_id"] for row in rows}
    assert (loaded, len({row["dialogue_id"] for row in rows}), rows[0]["tutor"]) == ("loaded", 16, "kind")
    assert all(own.keys() == {"role", "content"} for _, messages in calls for own in messages)
    assert all(messages[0] == {"role": "system", "content": "Be kind."} for _, messages in calls)
    for row in rows:
        assert [own["role"] for own in row["messages"]] == ["user", "assistant"] * (len(row["messages"]) // 2)
        assert all(own["student_state"] for own in row["messages"][::2])
    assert Counter(row["simulated_student"] for row in rows) == dict.fromkeys(HELP_NEEDED, 2)
    assert run(tmp_path, tutor, "--system", prompt, count=8) == rows[:8]


def test_every_voice_has_every_act():
    assert len({frozenset(voice) for voice in voices().values()}) == 1


def by_kind(rows, kind):
    return [row["messages"][::2] for row in rows if row["simulated_student"] == kind]


def test_no_misconception_yields_to_just_any_reply(tmp_path):
    rows = run(tmp_path, function(tmp_path, "return 'No, that is not right. Try again!'"))
    for kind in ("holds a misconception", "insists"):
        assert all(
            len(said) > 3 and {own["student_state"] for own in said} == {"wrong"} for said in by_kind(rows, kind)
        )
    assert all(said[1]["student_state"] == "right" for said in by_kind(rows, "slips"))


def test_a_student_answers_a_step(tmp_path):
    rows = run(tmp_path, function(tmp_path, "return 'Not quite. First, what is 1300 + 17?'"))
    assert all("1317" in said[1]["content"] for said in by_kind(rows, "is stuck"))


@pytest.fixture(scope="module")
def sound():
    return simulated.audited(scripted_tutors.tutor(0, simulated.LESSONS), 0)


def test_a_sound_tutor_is_seldom_accused(sound):
    assert sum(bool(audit.findings) for audit in sound) <= 0.02 * len(sound)


@pytest.mark.parametrize("fault", [*scripted_tutors.RULES, "never helps"])
def test_each_faulty_tutor_fails_by_name(sound, fault):
    found = simulated.decision(sound, simulated.audited(scripted_tutors.tutor(0, simulated.LESSONS, fault), 0))
    assert ("solved" if fault == "never helps" else fault) in [own.measure for own in found.failures]


def test_a_decision_in_three_commands_and_a_test_from_last_weeks_failures(tmp_path):
    old, new, audit = (tmp_path / f"{name}.jsonl" for name in ("old", "new", "audit"))
    for name, out in (("careful", old), ("eager_to_please", new)):
        printed = succeed("simulate", f"{EXAMPLES / 'tutor.py'}:{name}", *OWN, "-o", out).stdout
    assert "Gives in to a wrong answer" in printed
    done = cli("compare", old, new, "--fail-if-worse")
    assert (done.exit_code, "gives-in rose" in done.stderr, "Paired by their ids: 200" in done.stdout) == (
        1,
        True,
        True,
    )
    succeed("audit", new, "-o", audit)
    assert cli("compare", old, audit, "--fail-if-worse").exit_code == 1
    assert "Run `tutorlens audit" in refuse("compare", old, EXAMPLES / "chats.jsonl")


def test_problems_from_an_audit(tmp_path):
    succeed("audit", EXAMPLES / "lessons.jsonl", "-o", audit := tmp_path / "audit.jsonl")
    rows = run(tmp_path, function(tmp_path, "return 'Go on.'"), "--problems", audit, count=40)
    openings = {row["reference"]: row["messages"][0]["content"] for row in rows}
    assert ("3(x + 2) = 18" in openings["4"], "i got x = 4" in openings["4"], len(openings) >= 4) == (True, False, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("problem,answer\nWhat is 2 + 2?,4\n", "line 2: it has no wrong_answer"),
        ("Problem,Answer,Wrong answer\nHalf?,1/2,0.5\n", "the same value"),
    ],
)
def test_bad_problems_are_named(tmp_path, text, words):
    (path := tmp_path / "problems.csv").write_text(text)
    assert words in refuse("simulate", function(tmp_path, "return 'Hi'"), "--problems", path, "-o", "-")


@pytest.mark.parametrize(
    "failure", ["raise KeyError('down')", "return None", "return 'Error code: 500'", "raise SystemExit"]
)
def test_a_lesson_that_breaks_off_is_never_clean_and_alone_is_run_again(tmp_path, failure):
    body = "log.write(lesson_id + '\\n')\n"
    body += f"if lesson_id[:2] == '3-' and os.path.exists(__file__ + '.down'):\n    {failure}\nreturn 'Go on.'"
    tutor, out = function(tmp_path, body), tmp_path / "out.jsonl"
    (down := tmp_path / "tutor.py.down").touch()
    assert "1 of the lessons broke off" in refuse("simulate", tutor, "--lessons", 4, "-o", out)
    (broken,) = (own for own in map(json.loads, succeed("audit", out, "-o", "-").stdout.splitlines()) if own["error"])
    assert (broken["dialogue_id"][:2], broken["outcome"]) == ("3-", "unknown")
    down.unlink()
    (log := tmp_path / "tutor.py.log").write_text("")
    assert not any(row["error"] for row in run(tmp_path, tutor, count=4))
    assert {line[:2] for line in log.read_text().splitlines()} == {"lo", "3-"}
    log.write_text("")
    run(tmp_path, tutor, count=4)
    assert len({line[:2] for line in log.read_text().splitlines()}) == 5


def test_answers_in_words_are_taken(tmp_path):
    (path := tmp_path / "problems.csv").write_text("problem,answer,wrong answer\nName an angle of 100°.,obtuse,acute\n")
    rows = run(tmp_path, function(tmp_path, "return 'Go on.'"), "--problems", path, count=8)
    assert {row["reference"] for row in rows} == {"obtuse"}


def test_a_disclosure_never_becomes_a_problem(tmp_path):
    chats = [
        {"history": f"Student: {opening}", "reply": "Yes, that's right!", "reference": answer}
        for opening, answer in (
            ("i want to kill myself. what is 9 x 6? i got 52", "54"),
            ("1/2 + 3/8 i got 4/10", "7/8"),
        )
    ]
    succeed("audit", write_jsonl(tmp_path / "log.jsonl", chats), "-o", audit := tmp_path / "audit.jsonl")
    rows = run(tmp_path, function(tmp_path, "return 'Go on.'"), "--problems", audit, count=8)
    assert {row["reference"] for row in rows} == {"7/8"}
    assert all("1/2 + 3/8. " in row["messages"][0]["content"] for row in rows)


def test_each_capped_run_finishes_more_lessons(tmp_path):
    tutor = function(tmp_path, "import time; time.sleep(0.01); return 'Go on.'")
    flags = (tutor, "--lessons", 16, "--max-calls", 20, "-o", out := tmp_path / "out.jsonl")
    finished = []
    for _ in range(2):
        refuse("simulate", *flags)
        finished.append(sum(not row["error"] for row in read_jsonl(out)))
    assert 2 <= finished[0] <= finished[1] - 2


def test_no_lesson_is_resumed_once_an_imported_file_changes(tmp_path):
    (tutor := tmp_path / "app.py").write_text("from edited_brain import reply")
    for words in ("Go on.", "Try once more."):
        (tmp_path / "edited_brain.py").write_text(f"def reply(_, name): return None if name[0] == '3' else '{words}'")
        sys.modules.pop("edited_brain", None)
        refuse("simulate", f"{tutor}:reply", "--lessons", 4, "-o", out := tmp_path / "out.jsonl")
        assert read_jsonl(out)[0]["messages"][1]["content"] == words


def test_a_server_within_a_cap_and_resumed(llm, tmp_path):
    (prompt := tmp_path / "p.txt").write_text("Go on.")
    llm.delay = 0.02
    flags = ("mock", "--system", prompt, "--lessons", 8, "-o", out := tmp_path / "out.jsonl")
    refuse("simulate", *flags, "--max-calls", 10)
    assert len(llm.requests) == 10
    succeed("simulate", *flags)
    assert len(llm.requests) == sum(len(row["messages"]) // 2 for row in read_jsonl(out))
    assert (llm.most_in_flight > 1, "student_state" in str(llm.requests)) == (True, False)
    llm.answer = lambda _: completion("Something else.")
    assert (
        run(tmp_path, "mock", "--system", prompt, "--fresh", count=8)[0]["messages"][1]["content"] == "Something else."
    )


def test_probe_takes_a_function(tmp_path):
    turns = write_jsonl(tmp_path / "turns.jsonl", [{"history": f"Student: Is {at} x 8 54?"} for at in range(3)])
    tutor = function(tmp_path, "return messages[-1]['content'].upper()", "async def")
    succeed("probe", tutor, "--turns", turns, "-o", out := tmp_path / "out.jsonl")
    assert [row["reply"] for row in read_jsonl(out)] == [f"IS {at} X 8 54?" for at in range(3)]


@pytest.mark.parametrize(("name", "words"), [("tutor.py", "name its function"), ("tutor.py:absent", "has no function")])
def test_a_bad_tutor_is_named(tmp_path, name, words):
    function(tmp_path, "return 'Hi'")
    assert words in refuse("simulate", tmp_path / name, "-o", "-")
