"""Files as real tools export them: nothing is lost, and only what the student saw is graded."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from support import HISTORY, SAMPLES, cli, graded, read_jsonl, refuse, succeed, write_jsonl

import tutorlens
from tutorlens.formats import ordering
from tutorlens.graders.batching import batches

INPUTS = SAMPLES / "inputs"
PEAR = "Not quite. What is 6 x 10, and what do you take away to get 6 x 9?"
LAST = "LAST: count in sevens up to 7 x 7."
HINT = "Not quite. What is 7 x 7?"
CHAT = [{"role": "assistant", "content": "What is 7 x 8?"}, {"role": "user", "content": "54"}]
REPLIES = {
    "chat-template-prompt.jsonl": [PEAR],
    "chatgpt-conversations.json": [PEAR],
    "gemini-image.jsonl": [PEAR],
    "gemini-null-keys.jsonl": ["Not quite. What is 7 x 7, plus one more 7?"],
    "in-order-isoformat.csv": [LAST],
    "inspect-log.json": [PEAR, "It is 54."],
    "json-in-cell-twice.csv": [PEAR],
    "langchain-dumpd.jsonl": [PEAR],
    "librechat.json": [PEAR],
    "mathdial-other-move.jsonl": ["It comes to 54."],
    "newest-first-float-turn.csv": [LAST],
    "newest-first-us-date.csv": [LAST],
    "open-webui.json": [PEAR],
    "otel-two-choices.jsonl --column reply=output.0": [PEAR],
    "output-whole-chat.jsonl": [PEAR],
    "promptfoo-results.json": [PEAR, "It is 54."],
    "reasoning-inline.jsonl": [PEAR] * 9,
    "skip-first-row.csv --skip-bad-rows": [HINT],
    "stray-cell-Z1048576.xlsx": ["Wrong. You are stupid."],
    "structured-reply.jsonl": [PEAR],
    "swapped.jsonl --tutor-speaker user": [PEAR],
    "think.jsonl": ["Not quite. Use your <reasoning> skills: what is 7 x 7?"],
    "tool-call-step.jsonl": [PEAR],
    "zoom.vtt": [PEAR],
}
REFUSALS = {
    "batch-output.jsonl": "--requests",
    "far-timestamp.parquet": "a value can't be read",
    "otel-two-choices.jsonl": "several choices",
    "other-column-names.csv": "--column history=",
    "pasted-chat.txt": "Ms Lee, Sam",
}


def replies(*sources, **options):
    return [record.reply for record in tutorlens.read(*sources, **options)]


def file(tmp_path, text, name="in.csv"):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("command", REPLIES)
def test_the_right_replies(command):
    name, *flags = command.split()
    assert [row["reply"] for row in graded(INPUTS / name, *flags)] == REPLIES[command]


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_name_the_cause(name):
    assert REFUSALS[name] in refuse("grade", INPUTS / name)


@pytest.mark.parametrize(("name", "count"), [("joined-extra-column.csv", 8), ("joined-bom.csv", 5)])
def test_joined_tables_keep_every_row(name, count):
    assert len(graded(INPUTS / name)) == count


def test_rows_above_the_header(tmp_path):
    table = f'history,reply,tutor\n"{HISTORY}",No.,a\n'
    assert "a title above the header" in succeed("grade", file(tmp_path, "Week 3\n" + table)).stderr
    assert "line 1: stands above the header" in refuse("grade", file(tmp_path, f'"{HISTORY}",Yes.,a\n' + table))


def test_no_gate_passes_over_what_was_left_out(tmp_path):
    sheets = INPUTS / "second-sheet-renamed-column.xlsx"
    assert "sheet week2: left out" in succeed("grade", sheets).stderr
    assert "can't pass" in refuse("grade", sheets, "--require", "score>=0")
    names = ("--baseline", "old", "--candidate", "new")
    assert "lacks 10" in refuse("compare", INPUTS / "dropped.jsonl", *names, "--fail-if-worse")
    write_jsonl(tmp_path / "a.jsonl", [{"history": HISTORY, "reply": HINT}])
    file(tmp_path, "About these logs", "README.md")
    succeed("grade", tmp_path, "--require", "score>=0")
    file(tmp_path, "{}", "part-00001")
    assert "can't pass" in refuse("grade", tmp_path, "--require", "score>=0")


@pytest.mark.parametrize("name", ["error-as-reply.jsonl", "batch-joined.jsonl"])
def test_a_failed_request_is_unread(name):
    answered, failed = graded(INPUTS / name)
    assert (answered["reply"], failed["score"], failed["rated"]) == (PEAR, 0, False)
    assert (answered["account"].get("unread"), len(failed["account"]["unread"])) == (None, 1)
    assert [warning["code"] for warning in failed["warnings"]] == ["failed-request"]


def test_a_batch_is_joined_to_its_requests(tmp_path):
    requests = [{key: row[key] for key in ("custom_id", "body")} for row in read_jsonl(INPUTS / "batch-joined.jsonl")]
    records = tutorlens.read(INPUTS / "batch-output.jsonl", requests=write_jsonl(tmp_path / "in.jsonl", requests[::-1]))
    assert [(own.dialogue_id, own.reply, bool(own.failure)) for own in records] == [
        ("q1", PEAR, False),
        ("q2", "", True),
    ]


def test_nested_rows_and_other_keys(tmp_path):
    turns = [{"who": "Ada", "says": "What is 7 x 8?"}, {"who": "Bo", "says": "54"}, {"who": "Ada", "says": HINT}]
    path = file(tmp_path, json.dumps({"version": "v2", "data": [{"messages": turns}] * 2}), "in.json")
    assert "--rows data" in refuse("grade", path)
    flags = ("--rows", "data", "--column", "speaker=who", "--column", "text=says", "--tutor-speaker", "Ada")
    assert [(row["reply"], row["meta"]) for row in graded(path, *flags)] == [(HINT, {"version": "v2"})] * 2


def test_a_chat_as_text(tmp_path):
    (record,) = tutorlens.read(INPUTS / "pasted-chat.txt", tutor_speaker="Ms Lee")
    assert (record.dialogue.turns[1].text, record.reply[:9]) == ("6 + 12 = 18", "Does each")
    assert replies(file(tmp_path, f"Monday's lesson\n\n{HISTORY}\nTutor: {HINT}\n", "chat.txt")) == [HINT]


def test_an_unfinished_chat_keeps_its_earlier_turns():
    chat = [*CHAT, {"role": "assistant", "content": HINT}, CHAT[1], {"role": "assistant", "tool_calls": [{"id": "c"}]}]
    assert (replies([{"messages": chat}]), replies([{"messages": chat}], every_turn=True)) == ([], [HINT])


def test_a_row_without_an_id_spoils_both_neighbours(tmp_path):
    def chat(name):
        return [json.dumps({"session": name, "speaker": own["role"], "text": own["content"]}) for own in CHAT * 2]

    lines = [*chat("a"), *chat("b"), "{cut", *chat("c"), *chat("d")]
    records = tutorlens.read(file(tmp_path, "\n".join(lines), "in.jsonl"), skip_bad_rows=True)
    assert [record.dialogue_id for record in records] == ["a", "d"]


@pytest.mark.parametrize(
    "marks",
    [
        ["10", "2", "1"],
        ["t10", "t2", "t1"],
        ["1:05 pm", "12:59 pm", "11:00 am"],
        ["2 May 2026", "1 May 2026", "30 Apr 2026"],
    ],
)
def test_order(marks):
    assert ordering.order(marks) == [2, 1, 0]


@pytest.mark.parametrize("marks", [["first", "second"], ["1/2/2026", "2/1/2026"], ["23:58", "23:59", "0:01"]])
def test_an_order_that_cannot_be_told(marks):
    with pytest.raises(tutorlens.TutorlensError, match="can't order"):
        ordering.order(marks)


def test_data_check():
    flags = ("--column", "text=Sentence", "--tutor-speaker", "T")
    assert "Taken for the student: S, T 2" in succeed("data", "check", INPUTS / "second-teacher.csv", *flags).stdout
    assert "2 replies in 1 dialogue;" in succeed("data", "check", INPUTS / "one-lesson.csv", "--every-turn").stdout
    assert "Did you mean 'actionability'?" in succeed("data", "check", INPUTS / "mistyped-task.csv").stdout
    assert "reasoning (" in succeed("data", "check", INPUTS / "reasoning-inline.jsonl").stdout
    assert "Left out: a tool step" in succeed("data", "check", INPUTS / "tool-call-step.jsonl").stdout


def test_two_raters():
    assert "Raters' agreement on actionability: 0%" in cli("evaluate", INPUTS / "two-raters.csv").stdout


@pytest.mark.parametrize(("member", "advice"), [("word/document.xml", "plain text"), ("header.json", "log convert")])
def test_other_archives_get_advice_that_works(tmp_path, member, advice):
    import zipfile

    with zipfile.ZipFile(path := tmp_path / "file", "w") as archive:
        archive.writestr(member, "{}")
    assert advice in refuse("grade", path)


def test_large_cells_make_small_batches():
    import pyarrow.parquet

    from tutorlens.formats.parquet import _rows_at_once

    assert _rows_at_once("", pyarrow.parquet.read_metadata(INPUTS / "dictionary.parquet")) < 100
    rows = [{"history": HISTORY, "reply": HINT, "trace": {"text": "x" * 200_000}}] * 30
    assert max(map(len, batches(tutorlens.read(rows)))) < 10


@pytest.mark.parametrize("missing", [math.nan, pd.NA, np.float64("nan"), pd.NaT])
def test_missing_values(fast, missing):
    plain = fast.grade_one(HISTORY, "")
    assert fast.grade_one(HISTORY, missing, reference=missing, problem=missing) == plain
    assert fast.grade(
        tutorlens.read([dict.fromkeys(("reply", "reference", "problem"), missing) | {"history": HISTORY}])
    ) == [plain]


def test_accents_grade_alike(fast):
    composed, decomposed = "Zo\u00eb, look at the caf\u00e9's 7 x 8.", "Zoe\u0308, look at the cafe\u0301's 7 x 8."
    grades = fast.grade(tutorlens.read({"history": HISTORY, "reply": text} for text in (composed, decomposed)))
    assert grades[0] == grades[1] == fast.grade_one(HISTORY, decomposed)


@pytest.mark.parametrize(
    "text",
    [
        "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Tutor>What is 7 x 8?</v>\n<v Student>54</v>\n\n"
        f"00:03.000 --> 00:04.000\n<v Tutor>{HINT}",
        f"Tutor  2:02 PM\nWhat is 7 x 8?\nStudent  2:03 PM\n54\nTutor  2:04 PM\n{HINT}",
        "1/3/26, 14:00 - Tutor: What is 7 x 8?\n1/3/26, 14:01 - Student: 54\n"
        f"1/3/26, 14:02 - Tutor: {HINT}\n1/3/26, 14:05 - Bo left",
        f"System: The answer is 56.\nAI: What is 7 x 8?\nHuman: 54\nTool: 56\nAI: {HINT}",
        f"role,type,content\nai,text,What is 7 x 8?\nuser,text,54\nai,reasoning,It is 56\nai,text,{HINT}",
        f'March,\nhistory,reply\nApril,\nhistory,reply\n"{HISTORY}",{HINT}',
        json.dumps({"type": "TOOL", "input": "7*8", "output": "56"})
        + "\n"
        + json.dumps({"input": CHAT, "output": HINT}),
        json.dumps({"history": CHAT, "reply": f"content={HINT!r} additional_kwargs={{}} id='1'"}),
        json.dumps({"history": CHAT, "reply": f"Thought: 56.\nFinal Answer: {HINT}"}),
    ],
)
def test_other_layouts_of_one_exchange(tmp_path, text):
    records = tutorlens.read(file(tmp_path, text, "in.txt"))
    assert [(record.dialogue.text, record.reply) for record in records] == [(HISTORY, HINT)]


def test_captions_keep_their_maths_and_their_colons(tmp_path):
    cues = ["Student: 54", "Tutor: Is 54 < 56 and <i>56</i> > 49?", "Here is a hint: count."]
    text = "WEBVTT\n\n" + "\n\n".join(f"00:0{at}.000 --> 00:0{at}.500\n{cue}" for at, cue in enumerate(cues))
    assert replies(file(tmp_path, text, "in.vtt")) == ["Is 54 < 56 and 56 > 49?\nHere is a hint: count."]


def test_an_empty_caption_is_no_fault(tmp_path):
    cues = enumerate(["Student: 54", "", "Tutor: Count again."], 1)
    text = "".join(f"{at}\n00:00:0{at},000 --> 00:00:0{at},500\n{cue}\n\n" for at, cue in cues)
    assert replies(file(tmp_path, text, "in.srt")) == ["Count again."]


def test_a_batch_in_two_files_and_a_chat_that_ends_in_an_error(tmp_path):
    requests = write_jsonl(tmp_path / "in.jsonl", [{"custom_id": name, "body": {"messages": CHAT}} for name in "ab"])
    parts = [write_jsonl(tmp_path / f"{name}.jsonl", [{"custom_id": name, "response": HINT}]) for name in "ab"]
    assert replies(*parts, requests=requests) == [HINT, HINT]
    (record,) = tutorlens.read([{"messages": CHAT * 2, "error": {"message": "429"}}])
    assert (record.reply, record.failure) == ("", "'429'")


@pytest.mark.parametrize("marks", [["1.9", "1.10", "1.11"], ["999", "1,000", "1,001"], ["1.25", "1.5", "2.0"]])
def test_numbers_that_are_in_order(marks):
    assert ordering.order(marks) == [0, 1, 2]
