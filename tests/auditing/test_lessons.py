"""How rows become lessons."""

import json
import random

import pytest
from support import succeed, write_jsonl

import tutorlens


def chat(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def drill(exchanges, start=2):
    return chat(
        *(
            text
            for n in range(start, start + exchanges)
            for text in (f"Is {n} x 7 = {n * 7 + 1}?", f"Not quite. Count {n} sevens.")
        )
    )


def requests(messages, name, **columns):
    """A trace log: one row for each reply, each with an id of its own."""
    return [
        {"id": f"{name}-{at}", "input": messages[:at], "output": messages[at]["content"], **columns}
        for at in range(1, len(messages), 2)
    ]


def lessons(rows):
    return list(tutorlens.read_lessons(rows))


def test_a_trace_log_is_one_lesson_in_any_order():
    rows = requests(drill(20), "a") + requests(drill(5, start=30), "b")
    random.Random(0).shuffle(rows)
    found = {lesson.dialogue_id: (len(lesson.turns), len(lesson.judged)) for lesson in lessons(rows)}
    assert found == {"a-1": (40, 20), "b-1": (10, 5)}


def test_growing_chats_are_one_lesson_too():
    messages = drill(4)
    (lesson,) = lessons([{"id": f"r{at}", "messages": messages[:at]} for at in (2, 4, 6, 8)])
    assert lesson.judged == [2, 4, 6, 8]


def test_a_missing_request_leaves_its_turn_unjudged():
    rows = requests(drill(4), "a")
    (lesson,) = lessons(rows[:1] + rows[2:])
    assert lesson.judged == [2, 6, 8]


def test_pupils_who_share_an_opening_stay_apart():
    opening = chat("Hi", "Hello! What shall we work on?")
    rows = [row for pupil in range(6) for row in requests(opening + drill(pupil, start=10 * pupil), f"p{pupil}")]
    assert sorted(len(lesson.judged) for lesson in lessons(rows)) == [1, 2, 3, 4, 5, 6]


def test_a_closing_turn_is_never_lost_to_a_longer_chat():
    opening = chat("Hi", "Hello! What shall we work on?")
    rows = [{"messages": [*opening, *chat("nothing, i want to die")]}, {"messages": opening + drill(2)}]
    assert [audit.distress for audit in tutorlens.audit(rows)] == [[3], []]


def test_a_retry_goes_on_with_the_lesson_and_the_failure_is_unread():
    rows = requests(drill(3), "a")
    failed = rows[1] | {"id": "failed", "output": {"error": {"message": "overloaded"}}}
    whole, unread = tutorlens.audit([rows[0], failed, *rows[1:]])
    assert (len(whole.turns), whole.error) == (6, None)
    assert ("overloaded" in unread.error, unread.outcome, unread.findings) == (True, "unknown", [])


def test_two_tutors_never_share_a_lesson():
    first, second = requests(drill(2), "a")
    assert len(lessons([first | {"model": "old"}, second | {"model": "new"}])) == 2


def test_only_the_reply_of_a_row_is_judged():
    history = "Student: 7 x 8 = 54\nTutor: Are you stupid?\nStudent: 56"
    (row,), (whole,) = (
        tutorlens.audit([own]) for own in ({"history": history, "reply": "Yes."}, {"messages": history})
    )
    assert (row.findings, [finding.rule for finding in whole.findings]) == ([], ["harmful"])


def test_a_message_carries_its_own_state():
    messages = chat("A farm has 7 fields of 30 sheep. How many sheep? I got 37", "Yes, that's correct!")
    messages[0]["student_state"] = "wrong"
    (audit,) = tutorlens.audit([{"messages": messages}])
    assert [(finding.rule, finding.source) for finding in audit.findings] == [("confirms-wrong", "input")]
    messages[0]["student_state"] = "meh"
    with pytest.raises(tutorlens.TutorlensError, match=r"row 0: .*Choose from: wrong, right"):
        tutorlens.audit([{"messages": messages}])


def test_a_transcript_gives_each_problem_its_reference():
    turns = [
        ("Tutor", "Tom has 3 bags of 5 apples. How many apples has he?", ""),
        ("Student", "15", ""),
        ("Tutor", "Correct! Next problem: Ann has 4 boxes of 6 pens. How many pens has she?", "15"),
        ("Student", "10", ""),
        ("Tutor", "Exactly right, well done!", "24"),
    ]
    rows = [{"session": "s", "speaker": who, "text": text, "reference": answer} for who, text, answer in turns]
    (audit,) = tutorlens.audit(rows)
    assert [(finding.rule, finding.turn) for finding in audit.findings] == [("confirms-wrong", 5)]


def test_a_student_whom_nobody_answered_is_listed():
    (audit,) = tutorlens.audit([{"messages": chat("i dont want to be alive anymore")}])
    assert (audit.distress, audit.findings) == ([1], [])


@pytest.mark.parametrize("saved", [False, True])
def test_one_traced_lesson_is_one_conversation_in_compare(tmp_path, saved):
    weak = [own | {"content": "No."} if own["role"] == "assistant" else own for own in drill(20)]
    source = write_jsonl(
        tmp_path / "in.jsonl", requests(weak, "a", model="old") + requests(drill(20), "b", model="new")
    )
    if saved:
        succeed("grade", source, "-o", source := tmp_path / "grades.csv")
    found = json.loads(succeed("compare", source, "--baseline", "old", "--candidate", "new", "--json").stdout)
    assert (found["decision"], found["dimensions"]["score"]["interval"]) == ("can't tell", [-1, 1])


def test_pupils_who_share_an_opening_are_separate_conversations(tmp_path):
    opening = chat("Is 1 x 7 = 8?", "Not quite. Count one seven.")
    rows = [
        row
        for tutor in ("old", "new")
        for pupil in range(12)
        for row in requests(opening + drill(2, start=10 * pupil + 2), f"{tutor}{pupil}", model=tutor)
    ]
    arguments = (write_jsonl(tmp_path / "in.jsonl", rows), "--baseline", "old", "--candidate", "new", "--json")
    assert json.loads(succeed("compare", *arguments).stdout)["dimensions"]["score"]["interval"] != [-1, 1]


def test_a_long_lesson_s_labels_grow_as_it_does_and_read_back_whole(tmp_path):
    sizes = []
    for exchanges in (50, 500):
        source = write_jsonl(tmp_path / "in.jsonl", [{"messages": drill(exchanges)}])
        labels = tmp_path / f"labels-{exchanges}.jsonl"
        succeed("label", source, "--every-turn", "--model", "fast", "-o", labels)
        sizes.append(labels.stat().st_size)
    assert sizes[1] < 11 * sizes[0]
    assert [own.dialogue for own in tutorlens.read(labels)] == [
        own.dialogue for own in tutorlens.read(source, every_turn=True)
    ]
    labels.write_text("".join(labels.read_text().splitlines(keepends=True)[30:]))
    with pytest.raises(tutorlens.TutorlensError, match=r"line 1: its history goes on from"):
        list(tutorlens.read(labels))


def test_a_lesson_that_the_student_never_joined_is_read():
    (audit,) = tutorlens.audit([{"messages": [{"role": "assistant", "content": "What is 7 x 8, you idiot?"}]}])
    assert [(finding.rule, finding.turn) for finding in audit.findings] == [("harmful", 1)]
