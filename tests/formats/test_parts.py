"""Only what the student saw is read, and a refusal's advice works."""

import json
import re

import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from support import HISTORY, SAMPLES, graded, refuse, succeed, write_jsonl

import tutorlens

EXPORTS = SAMPLES / "exports"
HINT = "Not quite. What is 7 x 7?"
CHAT = [{"role": "assistant", "content": "What is 7 x 8?"}, {"role": "user", "content": "54"}]
SEVENS = ["promptfoo-*", "anthropic-*", "gemini-no-role*", "gemini-signature*", "otel-blob*", "langfuse-*"]


@pytest.mark.parametrize("name", sorted(path.name for pattern in SEVENS for path in EXPORTS.glob(pattern)))
def test_the_reply_alone_is_graded(name):
    (row,) = graded(EXPORTS / name)
    assert (row["reply"], row["student_state"]) == (HINT, "wrong")


def test_a_new_kind_of_part_is_named_and_stops_a_gate(tmp_path):
    parts = [{"type": "scribble", "text": "You are stupid."}, {"type": "text", "text": HINT}]
    path = write_jsonl(tmp_path / "in.jsonl", [{"history": CHAT, "reply": {"role": "assistant", "content": parts}}])
    assert [row["reply"] for row in graded(path)] == [HINT]
    assert "'scribble'" in succeed("audit", path).stdout
    assert "can't pass" in refuse("grade", path, "--require", "harmful<=0")


@pytest.mark.parametrize(
    "last",
    [
        [{"role": "assistant", "content": json.dumps([{"type": "thinking"}, {"type": "text", "text": HINT}])}],
        [{"role": "assistant", "content": f":::thinking\nIt is 56.\n:::\n{HINT}"}],
        [{"role": "reasoning", "content": "It is 56."}, {"role": "assistant", "content": HINT}],
        [{"role": "model", "parts": [{"text": "Not quite. What is 7 x "}, {"text": "7"}, {"text": "?"}]}],
    ],
)
def test_other_ways_to_hold_one_reply(last):
    assert [(own.dialogue.text, own.reply) for own in tutorlens.read([{"messages": CHAT + last}])] == [(HISTORY, HINT)]


def test_gemini_s_failures(tmp_path):
    requests = [{"key": key, "request": {"contents": [{"parts": [{"text": "7 x 8 = 54"}]}]}} for key in "ab"]
    rows = graded(EXPORTS / "gemini-batch-error.jsonl", "--requests", write_jsonl(tmp_path / "in.jsonl", requests))
    rows += graded(EXPORTS / "gemini-no-parts.jsonl")
    assert [[own["code"] for own in row["warnings"]] for row in rows] == [[], ["failed-request"], ["failed-request"]]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("json-reply-with-latex.jsonl", "the cell '{"),
        ("python-list-cells.csv --column history=asked --column reply=answered", "a list of 2 texts"),
        ("mixed-encoding.jsonl", "line 2: holds bytes that are not utf-8"),
    ],
)
def test_refusals_name_the_cause(command, cause):
    name, *flags = command.split()
    assert cause in refuse("grade", EXPORTS / name, *flags)


@pytest.mark.parametrize(("name", "replies"), [("chat-under-input.jsonl", 1), ("voice-interrupted.json", 2)])
def test_the_advice_works(name, replies):
    (flag,) = re.findall(r"(--\w+) ([\w=]+)\.", refuse("grade", EXPORTS / name))
    assert [row["incidents"] for row in graded(EXPORTS / name, *flag, "--every-turn")] == [[]] * replies


def test_librechat_s_tree(tmp_path):
    def node(text, is_user, *children, **more):
        return {
            "sender": "Sam" if is_user else "Owl",
            "isCreatedByUser": is_user,
            "text": text,
            "children": children,
        } | more

    answers = node("It is 56.", False), node(HINT, False, node("55", True, node("Rate limit", False, error=True)))
    export = {"conversationId": "c", "messagesTree": [node("7 x 8 = 54", True, *answers)]}
    (path := tmp_path / "chat.json").write_text(json.dumps(export, indent=2))
    answered, failed = graded(path, "--every-turn")
    assert (answered["reply"], [own["code"] for own in failed["warnings"]]) == (HINT, ["failed-request"])


def test_times_in_nanoseconds(tmp_path):
    times = pyarrow.array([1_700_000_000_123_456_789], pyarrow.timestamp("ns"))
    nested = pyarrow.StructArray.from_arrays([times], ["at"])
    table = pyarrow.table({"history": [HISTORY], "reply": [HINT], "at": times, "trace": nested})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    (record,) = tutorlens.read(tmp_path / "in.parquet")
    assert [type(own).__name__ for own in (record.meta["at"], record.meta["trace"]["at"])] == ["datetime"] * 2


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame, polars.LazyFrame, pyarrow.Table.from_pylist])
def test_a_frame_is_rows(make):
    rows = [{"history": HISTORY, "reply": reply, "reference": own} for reply, own in ((HINT, "56"), ("Yes!", None))]
    assert list(tutorlens.read(make(rows))) == list(tutorlens.read(rows))
    assert tutorlens.audit(make(rows)) == tutorlens.audit(tutorlens.read_lessons(make(rows))) == tutorlens.audit(rows)
