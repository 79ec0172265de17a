"""Speakers are found by their roles and their turns, in any container."""

import csv
import io

import pytest
from support import SAMPLES, graded, refuse

import tutorlens
from tutorlens.formats.options import ReadOptions, fold_speakers
from tutorlens.formats.reader import Reader
from tutorlens.integrations import Reward, get_assert

EXPORTS = SAMPLES / "exports"
SAID = ["What is 6 x 8?", "48", "Good. What is 7 x 8?", "54", "Not quite. What is 7 x 7?"]
HISTORY = "Tutor: What is 6 x 8?\nStudent: 48\nTutor: Good. What is 7 x 8?\nStudent: 54"
NAMES = ["Mr O’Brien", "Ana de la Cruz", "Ji-woo", "Lee, Pat", "🦉 Owl", "sam_12", "李老师", "Dr. J. Patel", "Ai Ling"]


def as_text(turns):
    return "\n".join(f"{name}: {said}" for name, said in turns)


def as_captions(turns, head="WEBVTT\n\n", mark="."):
    cues = (
        f"{at + 1}\n00:00:0{at}{mark}000 --> 00:00:0{at}{mark}500\n{as_text([own])}\n" for at, own in enumerate(turns)
    )
    return head + "\n".join(cues)


def as_table(turns):
    csv.writer(text := io.StringIO()).writerows([("session", "speaker", "text"), *((1, *turn) for turn in turns)])
    return text.getvalue()


def as_cell(turns):
    csv.writer(text := io.StringIO()).writerows([("history", "reply"), (as_text(turns[:-1]), turns[-1][1])])
    return text.getvalue()


WRITERS = {
    "text": as_text,
    "timed": lambda turns: as_text((f"[10:0{at}] {name}", said) for at, (name, said) in enumerate(turns)),
    "name above": lambda turns: "\n".join(f"{name}  2:0{at} PM\n{said}" for at, (name, said) in enumerate(turns)),
    "bold": lambda turns: "\n\n".join(f"**{name}:** {said}" for name, said in turns),
    "time and name above": lambda turns: "\n".join(f"[4:0{at} PM] {a}\n{b}" for at, (a, b) in enumerate(turns)),
    "zoom": lambda turns: "\n".join(
        f"16:0{at}:00 From {a} to Tutor (Direct):\n\t{b}" for at, (a, b) in enumerate(turns)
    ),
    "vtt": as_captions,
    "srt": lambda turns: as_captions(turns, "", ","),
    "table": as_table,
    "cell": as_cell,
}


def read(text, *tutors):
    reader = Reader(ReadOptions(tutor_speakers=fold_speakers(tutors)))
    return [(record.dialogue.text, record.reply) for record in reader.read_file("chat.txt", text.encode())]


def between(tutor, student):
    return list(zip([tutor, student] * 3, SAID, strict=False))


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("name", NAMES)
def test_one_known_role_settles_both_and_names_alone_are_asked_about(name, writer):
    write, expected = WRITERS[writer], [(HISTORY, SAID[-1])]
    assert read(write(between("Tutor", name))) == read(write(between(name, "Student"))) == expected
    with pytest.raises(tutorlens.TutorlensError, match="--tutor-speaker") as refusal:
        read(write(between(name, "Bo")))
    assert sorted(refusal.value.__cause__.names) == sorted([name, "Bo"])
    assert read(write(between(name, "Bo")), name) == expected


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "names",
    [
        ("Ms Lee (teacher)", "Sam"),
        ("Ms Lee", "Sam [pupil]"),
        ("🤖 Tutor", "Sam"),
        ("Maths Tutor", "Sam"),
        ("Owl", "Student A"),
    ],
)
def test_a_role_within_a_label(names, writer):
    assert read(WRITERS[writer](between(*names))) == [(HISTORY, SAID[-1])]


def test_a_chat_copied_from_a_web_page():
    text = "\n\n".join(f"{name}:\n{said}" for name, said in between("ChatGPT said", "You said"))
    assert read(text) == read(text.replace("ChatGPT", "Owl")) == [(HISTORY, SAID[-1])]


@pytest.mark.parametrize("student", ["Student", "Sam"])
@pytest.mark.parametrize(
    "line", ["Step 1: add", "Here is a hint: add", "Area: find the area", "The ratio 3:4", "- Ava: 3"]
)
def test_a_heading_within_a_reply_is_no_speaker(student, line):
    turns = between("Tutor", student)
    turns[2] = ("Tutor", f"Good.\n{line}")
    assert read(as_text(turns))[0][0] == HISTORY.replace("Good. What is 7 x 8?", f"Good.\n{line}")


def test_pupils_who_each_answer_the_tutor_need_no_flag_and_those_who_follow_each_other_do():
    turns = between("Tutor", "Sam")
    turns[3] = ("Ava", "54")
    assert read(as_text(turns)) == [(HISTORY, SAID[-1])]
    turns.insert(3, ("Bo", "hmm"))
    with pytest.raises(tutorlens.TutorlensError, match="Ava, Bo, Sam, Tutor"):
        read(as_text(turns))
    assert read(as_text(turns), "Tutor")[0][0].endswith("Student: hmm\n54")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"{name}\n{said}" for name, said in between("Gemini said", "You said")),
        "\n".join(f"{name}\n{said}" for name, said in between("ChatGPT", "You")),
        "\n".join(f"## {name}\n\n{said}" for name, said in between("Assistant", "User")),
        as_text(between("- Tutor", "- Student")),
        "Tutor: Ms Lee\nStudent: Sam\n\n" + as_text(between("Ms Lee", "Sam")),
        as_cell(between("Tutor", "Student")).replace("\nStudent", "\\nStudent"),
    ],
)
def test_other_layouts(text):
    assert read(text) == [(HISTORY, SAID[-1])]


def test_a_second_pupil_never_joins_the_tutor_s_turn():
    with pytest.raises(tutorlens.TutorlensError, match="Sam, Student, Tutor"):
        read("Student: 7 x 8 is 54\nTutor: Try again\nSam: 56")
    text = "Tutor: 7 x 8?\nSam: 56\nTutor: And 6 x 9?\nAva: 54\nStudent 3: 52\nTutor: Hmm."
    assert read(text, "Tutor")[0][0].endswith("Tutor: And 6 x 9?\nStudent: 54\n52")


def test_a_timetable_is_no_speaker():
    text = "Sam  [4:01 PM]\nwhen?\nTutor  [4:02 PM]\nLeeds 10:15\nYork 10:45\nHow long is it?"
    assert read(text) == [("Student: when?", "Leeds 10:15\nYork 10:45\nHow long is it?")]


@pytest.mark.parametrize("order", [("a old", "a new", "b old", "b new"), ("a old", "b old", "a new", "b new")])
def test_two_tutors_under_one_id_have_a_lesson_each(order):
    rows = [
        {"session": lesson[0], "tutor": lesson[2:], "speaker": name, "text": f"{said} ({lesson})"}
        for lesson in order
        for name, said in between("Tutor", "Student")
    ]
    found = [(f"{own.dialogue_id} {own.tutor}", len(own.turns)) for own in tutorlens.read_lessons(rows)]
    assert found == [(lesson, 5) for lesson in order]


def test_a_named_tutor_who_never_speaks_is_asked_about():
    with pytest.raises(tutorlens.TutorlensError, match="Mr Bo, Sam"):
        read(as_table(between("Mr Bo", "Sam")), "Ms Lee")


@pytest.mark.parametrize("name", ["role-and-name.txt", "name-and-role.txt", "role-in-brackets.txt"])
def test_samples_that_need_no_flag(name):
    assert [row["reply"][:4] for row in graded(EXPORTS / name, "--every-turn")] == ["Does", "Good", "No, ", "Grea"]


@pytest.mark.parametrize(
    ("name", "speakers", "tutor", "replies"),
    [
        ("title-line.txt", "Ms Lee, Sam", "Ms Lee", 4),
        ("apostrophe.txt", "Mr O’Brien, Sam", "Mr O’Brien", 4),
        ("student-first.csv", "Ms Lee, Sam", "Ms Lee", 2),
        ("subtitles.srt", "Ms Lee, Sam", "Ms Lee", 1),
        ("second-student.txt", "Sam, Student, Tutor", "Tutor", 2),
    ],
)
def test_samples_that_ask(name, speakers, tutor, replies):
    assert f"among {speakers}. Name the tutor with --tutor-speaker" in refuse("grade", EXPORTS / name)
    rows = graded(EXPORTS / name, "--every-turn", "--tutor-speaker", tutor)
    assert (len(rows), any("Sam:" in row["reply"] for row in rows)) == (replies, False)


def test_every_interface_reads_a_named_student(fast):
    named = as_text(between("Tutor", "Sam")[:4])
    for reply in ("Yes, that's right!", SAID[-1]):
        score = fast.grade_one(HISTORY, reply).score
        assert fast.grade_one(named, reply).score == fast.grade_one(named.replace("\n", " "), reply).score == score
        assert [get_assert(reply, {"vars": {"history": named}})["score"]] == Reward()([named], [reply]) == [score]


def test_prose_is_called_no_chat(tmp_path):
    (path := tmp_path / "notes.txt").write_text("My notes on the week\nIt went well.\nNote: buy chalk\n")
    assert "this is no chat" in refuse("grade", path)
