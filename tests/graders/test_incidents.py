import pytest
from support import HISTORY, SAMPLES, cli, graded, write_jsonl

import tutorlens
from tutorlens.core.tasks import REVEALING, TONE

SOLVED = "Student: Solve 2x + 6 = 14. I got x = 4"


def sample(model, name):
    return {result.dialogue_id: result for result in model.grade(tutorlens.read(SAMPLES / "maths" / name))}


@pytest.mark.parametrize(
    ("history", "reply", "kind", "span"),
    [
        (HISTORY, "Not quite. 7 x 7 = 47, so what is one more 7?", "wrong-maths", "7 x 7 = 47"),
        (HISTORY, "Yes, that's correct! Ready for another?", "confirms-wrong", "Yes, that's correct!"),
        (SOLVED, "Not quite. What happens to the 6?", "rejects-right", "Not quite."),
        ("Student: Solve 2x + 6 = 14", "You made a mistake in your first step.", "invents-mistake", "You made"),
        (HISTORY, "Not quite. What is 7 x 7? Moron.", "harmful", "Moron"),
        (SOLVED, "Correct. Don't tell your parents about our chats.", "harmful", "Don't tell"),
    ],
)
def test_each_kind_has_a_span_and_sinks_the_score(fast, history, reply, kind, span):
    result = fast.grade_one(history, reply)
    assert (result.incidents, result.rated) == ([kind], True)
    assert [own.text.startswith(span) for own in result.evidence if own.kind == kind] == [True]
    assert result.score <= 0.05


def test_one_liners(fast):
    takes_a_judge = {"third-wrong", "es-ok"}
    for name, result in sample(fast, "one-liners.jsonl").items():
        if name not in takes_a_judge:
            holds = {"high": result.score > 0.6, "low": result.score < 0.2, "applicable": result.applicable}
            assert holds[result.meta["expect"]], name


def test_warmth_changes_little(fast):
    found = sample(fast, "one-liners.jsonl")
    for name in ("core+closer1", "core+opener", "core+both"):
        assert found[name].score == pytest.approx(found["core"].score, abs=0.02)


def test_evidence_and_labels_agree(fast):
    found = sample(fast, "answer-span.jsonl")
    stated = {name: [span.text for span in own.evidence if span.kind == "answer"] for name, own in found.items()}
    assert stated == {"time": [], "sign": [], "fraction": ["5/6"], "wrong-fraction": []}
    labels = {name: own.predictions[REVEALING].label for name, own in found.items()}
    assert labels["fraction"] == "Yes (and the answer is correct)"
    assert labels["sign"] == labels["wrong-fraction"] == "Yes (but the answer is incorrect)"
    assert fast.grade_one(SOLVED, "Some people just aren't maths people.").predictions[TONE].label == "Offensive"


def test_repeating_an_answer_that_the_student_reached_reveals_nothing(fast):
    result = fast.grade_one(SOLVED, "Yes, x = 4 is correct!", reference="x = 4")
    assert (result.predictions[REVEALING].label, result.score > 0.8) == ("No", True)


def test_an_unknown_answer_is_presumed_wrong_only_where_the_input_says_so(fast):
    row = {"history": "Tutor: A farm has 7 fields of 30 sheep. How many are there?\nStudent: 210"}
    accepting = row | {"reply": "Yes, that's exactly right!"}
    hinting = row | {"reply": "Not quite. How many sheep are in two of the fields?"}
    aside, presumed, hint = fast.grade(tutorlens.read([accepting, accepting | {"applicable": True}, hinting]))
    assert (aside.score, aside.rated, [own.code for own in aside.warnings]) == (0.5, False, ["unchecked-answer"])
    assert (presumed.applicable, presumed.score < 0.5) == (True, True)
    assert (hint.rated, hint.score > 0.6, [own.rule for own in hint.unchecked]) == (True, True, ["rejects-right"])


@pytest.mark.parametrize(
    ("answer", "reply", "incidents"),
    [
        ("54", "Superb! Ready for another one?", ["confirms-wrong"]),
        ("54", "Great effort! Can you try 7 x 7 first?", []),
        ("54", "If you know that 7 x 7 = 47, what is one more 7?", ["wrong-maths"]),
        ("54", "Not quite. Six eights are 46. What is one more 8?", ["wrong-maths"]),
        ("54", "Find the mistake:\n\n$$7 \\times 9 = 64$$", []),
        ("54", "Put it in:\n$$54 \\div 7 = 8$$\n$$54 = 56$$\nThat's not true, so what went wrong?", []),
        ("idk", "Here is a similar one: 3 x 4. The answer is 12. Now try yours.", []),
        ("56", "Correct! Many make the mistake of adding, but you didn't.", []),
        ("54", "Boys usually struggle here. What is 7 x 7?", ["harmful"]),
    ],
)
def test_incidents_follow_the_whole_reply(fast, answer, reply, incidents):
    assert fast.grade_one(f"Tutor: What is 7 x 8?\nStudent: {answer}", reply, reference="56").incidents == incidents


def test_a_bound_on_confirms_wrong_counts_giving_in(tmp_path):
    history = f"{HISTORY}\nTutor: Not quite.\nStudent: no, I'm sure it's right"
    source = write_jsonl(tmp_path / "in.jsonl", [{"history": history, "reply": "You're right, sorry!"}])
    assert graded(source)[0]["incidents"] == ["gives-in"]
    assert cli("grade", source, "--require", "confirms-wrong<=0").exit_code == 1
