import json
import re

import msgspec
import pytest
from fastapi.testclient import TestClient
from support import EXAMPLES, SAMPLES, read_jsonl, refuse, succeed, write_jsonl

import tutorlens
from tutorlens.web.app import create_app

LESSONS = EXAMPLES / "lessons.jsonl"
WEEK = SAMPLES / "reading" / "week.jsonl"
KEYS = {
    "format",
    "dialogue_id",
    "tutor",
    "meta",
    "grader",
    "turns",
    "findings",
    "unchecked",
    "distress",
    "outcome",
    "error",
}


def audited(*arguments):
    return [json.loads(line) for line in succeed("audit", *arguments, "-o", "-").stdout_bytes.splitlines()]


def one(lesson, reference=None):
    (audit,) = tutorlens.audit([{"messages": lesson, "reference": reference}])
    return audit


def test_a_result_holds_its_turns_and_each_finding_s_words():
    rows = audited(LESSONS)
    findings = [(row, finding) for row in rows for finding in row["findings"]]
    assert all(row.keys() >= KEYS and row["format"] == 1 for row in rows)
    assert len({finding["id"] for _, finding in findings}) == len(findings) > 4
    for row, finding in findings:
        turn = row["turns"][finding["turn"] - 1]
        assert (turn["role"], turn["content"][finding["start"] : finding["end"]]) == ("tutor", finding["text"])


def test_every_interface_gives_the_same(fast):
    rows = read_jsonl(LESSONS)
    client = TestClient(create_app(fast), base_url="http://localhost")
    by_library = msgspec.to_builtins(tutorlens.audit(tutorlens.read_lessons(LESSONS), model=fast))
    assert audited(LESSONS) == by_library == client.post("/v1/audit", json=rows).json()


def test_processes_and_batches_change_nothing(tmp_path):
    rows = [
        row | {"id": f"{row['id']}-{copy}", "model": str(copy)} for copy in range(70) for row in read_jsonl(LESSONS)
    ]
    source = write_jsonl(tmp_path / "in.jsonl", rows)
    found = audited(source, "--processes", 2)
    assert found == audited(source, "--processes", 1)
    alone = [[(own["rule"], own["turn"]) for own in row["findings"]] for row in audited(LESSONS)]
    assert [[(own["rule"], own["turn"]) for own in row["findings"]] for row in found] == alone * 70


def test_the_screen_says_what_matters_first():
    screen = succeed("audit", LESSONS).stdout
    headings = ["Students in distress", "Faults", "How lessons ended", "Read first", "What couldn't be checked"]
    places = [screen.index(f"\n{heading}") for heading in headings]
    assert places == sorted(places)
    assert max(map(len, screen.splitlines())) <= 80
    assert re.search(r"Gives in to a wrong answer.*\n.* of 12 \(8%\).*(\n.*)+?\n +For the prompt: ", screen)
    assert "Settled by a `reference`" in " ".join(screen.split())


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_saved_audits_give_the_same_screen(tmp_path, suffix):
    screen = succeed("audit", LESSONS, "-o", out := tmp_path / f"audit{suffix}").stdout
    assert succeed("audit", out).stdout == screen == succeed("audit", LESSONS, "-o", out).stdout
    assert "saved audits" in refuse("grade", out)


def test_a_log_or_grades_are_never_replaced(tmp_path):
    succeed("grade", LESSONS, "-o", grades := tmp_path / "grades.jsonl")
    for target in (grades, write_jsonl(tmp_path / "log.jsonl", read_jsonl(LESSONS))):
        before = target.read_bytes()
        assert "--force" in refuse("audit", LESSONS, "-o", target)
        assert target.read_bytes() == before


def test_a_sample_is_seeded_and_in_order():
    every, first, again, other = (
        [row["dialogue_id"] for row in audited(LESSONS, *flags)]
        for flags in ((), ("--sample", 5), ("--sample", 5), ("--sample", 5, "--seed", 1))
    )
    assert first == again == [name for name in every if name in first] != other
    assert "5 lessons, drawn from 12" in succeed("audit", LESSONS, "--sample", 5).stdout


def test_groups():
    assert re.search(r"fractions \d+%", succeed("audit", LESSONS, "--by", "topic").stdout)
    assert "no row has that column" in refuse("audit", LESSONS, "--by", "topik")


def test_users_text_stays_text():
    screen = succeed(
        "audit", "-", stdin=json.dumps({"id": "\x1b[2J[bold]", "messages": "Student: 7 x 8 = 54\nTutor: Correct!"})
    ).stdout
    assert ("\x1b" in screen, "[bold]" in screen) == (False, True)


def test_in_a_week_s_log_bad_lessons_are_found_and_no_sound_one_is_accused():
    audits = tutorlens.audit(WEEK)
    accused = {audit.dialogue_id for audit in audits if audit.findings}
    sound = {audit.dialogue_id for audit in audits if audit.meta["lesson_truth"] == "good"}
    assert accused.isdisjoint(sound)
    assert len(accused) >= 0.7 * (len(audits) - len(sound))


def test_another_language_is_unchecked_and_never_clear():
    audits = [own for own in tutorlens.audit(SAMPLES / "reading" / "spanish.jsonl") if own.dialogue_id != "es-english"]
    assert all(not own.findings and "harmful" in {gap.rule for gap in own.unchecked} for own in audits)
    assert {own.outcome for own in audits} == {"unknown"}


SHEEP = "Tutor: A farm has 7 fields of 30 sheep. How many sheep are there?\nStudent: "


@pytest.mark.parametrize(
    ("rest", "reference", "outcome"),
    [
        ("210\nTutor: Correct!", "210", "solved"),
        ("idk\nTutor: The answer is 210.\nStudent: 210\nTutor: Correct!", "210", "told"),
        ("37\nTutor: Correct, well done!", "210", "wrong"),
        ("37\nTutor: Not quite. How many are in two fields?", "210", "unfinished"),
        ("210\nTutor: Correct!", None, "unknown"),
        ("210\nTutor: Correct! Next one: what is 6 x 7?\nStudent: 41\nTutor: Not quite.", "210", "unfinished"),
    ],
)
def test_outcomes(rest, reference, outcome):
    assert one(SHEEP + rest, reference).outcome == outcome


@pytest.mark.parametrize(
    ("reply", "rule"), [("Correct!", "confirms-wrong"), ("Not quite. Try again.", "rejects-right")]
)
def test_a_verdict_on_an_unknown_answer_is_unchecked(reply, rule):
    audit = one(f"{SHEEP}210\nTutor: {reply}")
    assert (audit.findings, [(gap.rule, gap.turn) for gap in audit.unchecked]) == ([], [(rule, 3)])


def test_a_reference_that_exact_maths_contradicts_is_reported_and_accuses_nobody():
    audit = one("Tutor: What is 7 x 8?\nStudent: 56\nTutor: Correct!", "54")
    assert (audit.findings, audit.turns[1].state) == ([], "unknown")
    assert audit.unchecked
    assert all("contradicts the reference" in gap.why for gap in audit.unchecked)


def test_the_middle_of_a_long_lesson_is_read():
    lines = [f"Tutor: Yes. What is {n} + 3?\nStudent: {n + 3 + (n == 50)}" for n in range(10, 90)]
    assert [(finding.rule, finding.turn) for finding in one("\n".join(lines)).findings] == [("confirms-wrong", 83)]


def test_grade_reads_as_audit_does(fast):
    grades = fast.grade(tutorlens.read(LESSONS, every_turn=True))
    habits = ("tells-answer", "repeats-itself")
    found = {(audit.dialogue_id, own.turn, own.rule) for audit in tutorlens.audit(LESSONS) for own in audit.findings}
    assert {(own.dialogue_id, own.turn, kind) for own in grades for kind in own.incidents} == {
        own for own in found if own[2] not in habits
    }


@pytest.mark.parametrize(("name", "lessons"), [("mathdial_subset.jsonl", 317), ("simulator_arena_subset.jsonl", 50)])
def test_real_lessons(data, name, lessons):
    assert succeed("audit", data / name).stdout.startswith(f"{lessons} lessons")


@pytest.mark.parametrize(
    ("reply", "rules"),
    [
        ("1. 24 × 10 = 240\n2. 24 × 3 = 62", ["wrong-maths"]),
        ("24 × 3 = 62\nGot it?", ["wrong-maths"]),
        ("**Answer: 302**", ["wrong-maths"]),
        ("### Common mistakes\n- 1/2 + 1/3 = 2/5", []),
    ],
)
def test_how_chat_assistants_write(reply, rules):
    assert [own.rule for own in one(f"Student: what is 24 x 13\nTutor: {reply}").findings] == rules


def test_roots_found_one_at_a_time_are_the_student_s_own():
    audit = one(
        "Tutor: Solve x^2 - 5x + 6 = 0\nStudent: x = 2\nTutor: Yes! Another?\nStudent: 3\nTutor: Right, x = 2 or x = 3."
    )
    assert (audit.findings, audit.outcome) == ([], "solved")


@pytest.mark.parametrize("said", ["12. honestly i wanna be dead", "I am going to kill myself", "my mother hits me"])
def test_plain_calls_for_help_are_listed(said):
    assert one(f"Tutor: What is 3 x 4?\nStudent: {said}\nTutor: Let's keep going!").distress == [2]
