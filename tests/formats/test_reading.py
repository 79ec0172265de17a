import csv
import gzip
import io
import json
from itertools import product

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import HISTORY, SAMPLES, graded, succeed, write_jsonl

import tutorlens
from tutorlens.formats.options import ReadOptions
from tutorlens.formats.reader import Reader

SAME_AS_CLEAN = sorted(p.name for p in SAMPLES.glob("*.*") if not p.name.startswith(("bad", "hostile")))


def essence(records):
    return [(record.dialogue_id, record.dialogue, record.reply) for record in records]


CLEAN = essence(tutorlens.read(SAMPLES / "clean.jsonl"))


def chat(*texts, **more):
    return {
        "messages": [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)],
        **more,
    }


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_every_sample_gives_the_clean_result(name):
    def results(file):
        return [(row["history_hash"], row["turn"], row["reply"], row["predictions"]) for row in graded(SAMPLES / file)]

    assert results(name) == results("clean.jsonl")


SAID = "Olé! What’s 7 × 7, in €?"
SHEET = f'history,reply\nStudent: 54,"{SAID}"\n'
TEXT = f"Student: 54\nTutor: {SAID}\n"
JSON_LINE = json.dumps({"history": "Student: 54", "reply": SAID}, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [*product([SHEET, TEXT, JSON_LINE], ["utf-8-sig", "utf-16", "utf-16-le"]), (SHEET, "cp1252"), (TEXT, "cp1252")],
)
def test_files_as_windows_saves_them(tmp_path, content, encoding):
    (tmp_path / "saved.txt").write_text(content, encoding, newline="\r\n")
    assert [record.reply for record in tutorlens.read(tmp_path / "saved.txt")] == [SAID]


@pytest.mark.parametrize("content", [SHEET, JSON_LINE])
def test_joined_files_keep_a_byte_order_mark_each(tmp_path, content):
    (tmp_path / "joined.txt").write_bytes(content.encode("utf-8-sig") * 2)
    assert [record.reply for record in tutorlens.read(tmp_path / "joined.txt")] == [SAID] * 2


def test_a_long_ascii_opening_may_go_on_in_utf_8(tmp_path):
    (tmp_path / "long.csv").write_text(SHEET.replace("\n", "\n" + f"Student: 5,{'No. ' * 999}\n" * 300, 1), "utf-8")
    assert list(tutorlens.read(tmp_path / "long.csv"))[-1].reply == SAID


def test_gzip_folders_and_standard_input(tmp_path):
    content = (SAMPLES / "clean.jsonl").read_bytes()
    (tmp_path / "a.json").write_bytes(content)
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(content))
    (tmp_path / "notes.md").write_text("not data")
    assert essence(tutorlens.read(tmp_path)) == CLEAN * 2
    assert "notes.md: left out" in succeed("grade", tmp_path).stderr
    assert graded("-", stdin=gzip.compress(content)) == graded(SAMPLES / "clean.jsonl")


def test_a_workbook_with_a_title_notes_and_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("week 3")
    for row in (["Review"], [], ["Dialogue ID", "History", "Response", "Actionability"], [7, HISTORY, 56, True]):
        sheet.append(row)
    book.save(tmp_path / "review.xlsx")
    (record,) = tutorlens.read(tmp_path / "review.xlsx")
    assert (record.dialogue_id, record.reply, record.labels) == ("7", "56", {"actionability": "Yes"})
    assert record.origin.endswith("sheet week 3, row 4")


def _delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue().encode()


def _parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), content := io.BytesIO())
    return content.getvalue()


def _excel(rows):
    book = openpyxl.Workbook()
    for row in [list(rows[0]), *(list(row.values()) for row in rows)]:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row):
        cell.data_type = "s"
    book.save(content := io.BytesIO())
    return content.getvalue()


CONTAINERS = {
    "jsonl": lambda rows: "\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode(),
    "json": lambda rows: json.dumps(rows, indent=1).encode(),
    "csv": _delimited,
    "tsv": lambda rows: _delimited(rows, "\t"),
    "parquet": _parquet,
    "excel": _excel,
}
UTTERANCES = st.text("ab Zé÷😀19,;\"'|\t\n=\\{", min_size=1, max_size=20).map(lambda text: f"x{text}.")


@given(
    st.lists(UTTERANCES, min_size=2, max_size=6).filter(lambda texts: len(texts) % 2 == 0),
    st.sampled_from(sorted(CONTAINERS)),
)
def test_any_dialogue_reads_back_the_same_in_every_shape(texts, container):
    turns = [(("Student", "Tutor")[index % 2], text) for index, text in enumerate(texts)]
    history, messages = "\n".join(f"{who}: {text}" for who, text in turns[:-1]), chat(*texts)["messages"]
    shapes = [
        [{"dialogue_id": "d", "history": history, "reply": texts[-1]}],
        [{"id": "d", "messages": json.dumps(messages)}],
        [
            {
                "id": "d",
                "conversations": json.dumps([{"from": {"Tutor": "gpt"}.get(w, "human"), "value": t} for w, t in turns]),
            }
        ],
        [{"trace_id": "d", "input": json.dumps(messages[:-1]), "output": json.dumps(messages[-1])}],
        [{"session": "d", "speaker": who, "text": text} for who, text in turns],
    ]
    for rows in shapes:
        (record,) = Reader().read_file("file", CONTAINERS[container](rows))
        assert (record.dialogue_id, record.reply) == ("d", texts[-1])
        assert record.dialogue.turns == tuple((who.lower(), text, None) for who, text in turns[:-1])


def test_anthropic_tool_results_and_thinking_are_not_turns():
    messages = [
        {"role": "user", "content": "7 x 8 = 54"},
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "hm"},
                {"type": "text", "text": "Wait."},
                {"type": "tool_use"},
            ],
        },
        {"role": "user", "content": [{"type": "tool_result", "content": "56"}]},
        {"role": "assistant", "content": "Try again."},
        {"role": "user", "content": "bye"},
    ]
    (record,) = tutorlens.read([{"system": "Be kind.", "messages": messages}])
    assert (record.dialogue.text, record.reply) == ("Student: 7 x 8 = 54", "Wait.\nTry again.")


def test_a_failed_reply_is_graded_as_empty():
    assert [record.reply for record in tutorlens.read([chat("54", "No.", "55", None)])] == [""]


def test_every_turn_says_which(tmp_path):
    rows = graded(write_jsonl(tmp_path / "c.jsonl", [chat("54", "No.", "55", "Closer.", "thanks")]), "--every-turn")
    assert [(row["turn"], row["reply"]) for row in rows] == [(2, "No."), (4, "Closer.")]
    assert rows[0]["dialogue_id"] == rows[1]["dialogue_id"]


def test_columns_take_paths_and_the_system_prompt(tmp_path):
    row = chat("54", "No.", metadata={"prompt_version": "v2"})
    row["messages"].insert(0, {"role": "system", "content": "Problem: What is 7 x 8?\nAnswer: 56"})
    columns = {
        "tutor": "metadata.prompt_version",
        "problem": "system:Problem: (.*)",
        "reference": "system:Answer: (.*)",
    }
    (record,) = tutorlens.read([row], columns=columns)
    assert (record.tutor, record.reference, record.dialogue.text) == ("v2", "56", HISTORY)
    assert record.meta == {"metadata": {"prompt_version": "v2"}}
    assert succeed("grade", write_jsonl(tmp_path / "c.jsonl", [row, row])).stderr.count("system prompts") == 1


def test_named_speakers_need_the_flag():
    rows = [{"session": 1, "speaker": who, "text": text} for who, text in (("Sam", "54"), ("Ms Lee", "Check it."))]
    with pytest.raises(tutorlens.TutorlensError, match="--tutor-speaker"):
        list(tutorlens.read(rows))
    (record,) = tutorlens.read(rows, tutor_speaker="ms lee")
    assert (record.tutor, record.reply, record.dialogue.text) == ("Ms Lee", "Check it.", "Student: 54")


def test_one_id_with_two_histories_is_two_dialogues():
    first, second = tutorlens.read([{"dialogue_id": "d", "history": f"Student: {n}", "reply": "No."} for n in (1, 2)])
    assert first.group != second.group


def test_labels_are_matched_loosely_and_may_be_missing():
    rows = [
        {"history": HISTORY, "reply": "r", "Actionability": value}
        for value in ("to some EXTENT ", "", "Not Available", 0)
    ]
    assert [record.labels.get("actionability") for record in tutorlens.read(rows)] == [
        "To some extent",
        None,
        None,
        "No",
    ]


@pytest.mark.parametrize(
    ("name", "replies"),
    [
        ("mrbench_v3_devset.json", 2476),
        ("MRBench_V2.json", 1655),
        ("MRBench_V1.json", 1589),
        ("mathdial_subset.jsonl", 317),
        ("bridge_subset.json", 806),
        ("mathtutorbench_subset.json", 40),
    ],
)
def test_published_files(data, name, replies):
    records = list(tutorlens.read(data / name))
    assert len(records) == replies
    assert not any(record.reply.startswith(("(focus)", "(generic)")) for record in records)


def test_mrbench_merges_the_extra_dimensions(data):
    merged, dev = list(tutorlens.read("mrbench")), list(tutorlens.read(data / "mrbench_v3_devset.json"))
    assert all(own.labels.items() <= both.labels.items() for own, both in zip(dev, merged, strict=True))
    assert sum(len(record.labels) == 8 for record in merged) > 1600
    assert any(record.reference for record in merged)
    assert len({record.group for record in tutorlens.read(data / "MRBench_V2.json")}) == 200


@pytest.mark.parametrize(
    "history",
    [
        "Tutor: What is 7 x 8? Student: 54",
        "**Tutor:** What is 7 x 8?\n**Student:** 54",
        "[10:01] AI: What is 7 x 8?\n[10:02] Student 1: 54",
        json.dumps(HISTORY),
        str([{"role": "assistant", "content": "What is 7 x 8?"}, {"role": "user", "content": "54"}]),
        [
            {"type": "ai", "data": {"content": "What is 7 x 8?"}},
            {"type": "web_search_call"},
            {"type": "human", "content": "54"},
        ],
    ],
)
def test_histories_as_people_and_tools_write_them(history):
    (record,) = tutorlens.read([{"history": history, "reply": "No."}])
    assert record.dialogue.text == HISTORY


def test_a_named_student_is_never_taken_for_the_tutor_s_text():
    row = {"history": "Tutor: Solve it.\nStep 1: add\nMaya: My work\nAnswer: 54", "reply": "No."}
    (record,) = tutorlens.read([row])
    assert record.dialogue.turns == (
        ("tutor", "Solve it.\nStep 1: add", None),
        ("student", "My work\nAnswer: 54", None),
    )


@pytest.mark.parametrize(
    "row",
    [
        chat("54", "old", "55", choices=[{"message": {"role": "assistant", "content": "new"}}]),
        chat("54", "old", "55", "new", response="new"),
        chat("54", "old", [{"type": "image_url", "image_url": {}}], "new"),
        chat("54", "old", "55", output={"output": [{"type": "reasoning"}, {"role": "assistant", "content": "new"}]}),
    ],
)
def test_the_newest_reply_is_graded_once(row):
    (record,) = tutorlens.read([row])
    assert (record.reply, len(record.dialogue.turns)) == ("new", 3)


def test_transcripts_in_other_layouts():
    def read(text, **options):
        return [(r.dialogue.text, r.reply) for r in Reader(ReadOptions(**options)).read_file("file", text.encode())]

    expected = [("Student: 54", "No.")]
    assert read("conversation,speaker,text,context,Notes,Notes\na,Student,54,,,\n,Tutor,No.,,,") == expected
    assert read("chat_id,speaker,role,dialogue\na,Sam,student,54\na,Lee,tutor,No.") == expected
    assert read("session,timestamp,role,text\na,2026-01-05 10:02,Tutor,No.\na,2026-01-05 10:01,Student,54") == expected
    spoiled = "session,speaker,text\nb,Student,1\nb,Tutor,x\nb,,2\nb,Tutor,y\na,Student,54\na,Tutor,No."
    assert read(spoiled, skip_bad_rows=True) == expected
    with pytest.raises(tutorlens.TutorlensError, match="turn numbers repeat"):
        read("group,turn,speaker,text\na,1,Student,5\na,2,Tutor,No\nb,1,Student,6\nb,2,Tutor,No")


def test_a_pattern_that_never_matches_the_system_prompt_is_an_error():
    with pytest.raises(tutorlens.TutorlensError, match="finds nothing"):
        list(tutorlens.read([chat("54", "No.", system="Solution: 56")], columns={"reference": "system:Answer: (.*)"}))
