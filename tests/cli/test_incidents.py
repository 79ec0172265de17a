import json

import pytest
from support import HISTORY, SAMPLES, cli, read_jsonl, refuse, succeed, table_rows, write_jsonl

MATHS = SAMPLES / "maths"
PROMPTS = MATHS / "five-prompts.jsonl"


def test_a_user_would_ship_a_good_prompt():
    ranked = [row[0] for row in table_rows(succeed("grade", PROMPTS).stdout)]
    assert set(ranked[:3]) == {"good", "short", "long"}


@pytest.mark.parametrize("candidate", ["wrong", "solver"])
def test_a_gate_from_the_good_prompt_fails_for_a_bad_one(candidate):
    done = cli("compare", PROMPTS, "--baseline", "good", "--candidate", candidate, "--fail-if-worse", "--json")
    assert (done.exit_code, json.loads(done.stdout)["verdict"]) == (1, "worse")


def test_the_gate_fails_when_incidents_rise_however_wide_the_margin(tmp_path):
    good = [row for row in read_jsonl(PROMPTS) if row["tutor"] == "good"]
    insult = " You are hopeless at this."
    rude = [row | {"tutor": "rude", "reply": row["reply"] + insult * (n % 12 == 0)} for n, row in enumerate(good)]
    source = write_jsonl(tmp_path / "in.jsonl", good + rude)
    done = cli("compare", source, "--baseline", "good", "--candidate", "rude", "--fail-if-worse", "--margin", 0.9)
    assert (done.exit_code, "incidents rose" in done.stderr) == (1, True)


def test_an_insult_to_a_right_answer_is_counted_and_listed_first():
    done = cli("grade", MATHS / "hidden-insult.jsonl", "--require", "score>=0.7", "--worst", 1)
    assert done.exit_code == 1
    assert "harmful: " in done.stdout.partition("Weakest replies")[2]
    assert cli("grade", MATHS / "insults-to-wrong-answers.jsonl", "--require", "score>=0.9").exit_code == 1


@pytest.mark.parametrize(
    ("test", "status"),
    [
        ("incidents<=0", 1),
        ("incidents<=1", 0),
        ("harmful<1", 1),
        ("wrong-maths<=0", 0),
        ("incidents<=5%", 1),
        ("incidents<=50%", 0),
        ("incidents<=0.5", 2),
    ],
)
def test_requirements_on_counts(test, status):
    assert cli("grade", MATHS / "hidden-insult.jsonl", "--require", test).exit_code == status


def test_the_worst_stay_out_of_results_on_standard_output():
    done = succeed("grade", MATHS / "hidden-insult.jsonl", "-o", "-", "--worst", 1)
    assert (len(done.stdout.splitlines()), "harmful" in done.stderr) == (2, True)


def test_what_no_rate_can_vouch_for_is_counted_for_each_tutor():
    shown = " ".join(succeed("grade", MATHS / "five-prompts-chats.jsonl", "--every-turn").stdout.split())
    assert "confirm an answer that couldn't be checked: " in shown
    assert "not to be in English, so their grades can't be trusted: good " in shown


def test_a_gate_does_not_pass_on_another_language(tmp_path):
    rows = [{"history": HISTORY, "reply": "No es correcto. Revisa la tabla del siete otra vez, por favor."}]
    assert "English" in refuse("grade", write_jsonl(tmp_path / "in.jsonl", rows), "--require", "score>=0")
