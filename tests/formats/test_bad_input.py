import gzip
import json

import pytest
from support import HISTORY, SAMPLES, cli, refuse, succeed, write_jsonl

from tutorlens.core import limits

GOOD = json.dumps({"history": HISTORY, "reply": "No."}).encode() + b"\n"
TIMES = GOOD.decode().replace("7 x 8", "7 × 8")
CASES = {
    "empty": (b"", "is empty"),
    "empty list": (b"[]", "has no rows"),
    "binary": (bytes(range(256)) * 8, "binary"),
    "missing field": (GOOD + b'{"history": "Student: 5"}', "line 2: there is no 'reply'"),
    "unknown label": (GOOD + GOOD[:-2] + b', "actionability": "Maybe"}', "line 2: unknown actionability label 'Maybe'"),
    "code fence": (b"```json\n" + GOOD + b"```", "line 1: is not valid JSON"),
    "not an object": (GOOD + b"5", "line 2: is 5, not an object"),
    "repeated key": (GOOD[:-2] + b', "reply": "Yes."}', "line 1: the key 'reply' occurs twice"),
    "half an emoji": (GOOD + GOOD.replace(b"No.", b"\\ud83d"), "line 2: holds half of an escaped character"),
    "mixed encodings": (TIMES.encode() + TIMES.encode("cp1252"), "line 2: holds bytes that are not utf-8"),
    "JSON in Windows-1252": (b"[\n" + TIMES.encode("cp1252") + b"]", "line 2: holds bytes that are not utf-8"),
    "late stray byte": (
        b"history,reply\n" + b"Student: 5,No%4000s\n" % b"." * 300 + b"\xd7,No",
        "line 302: holds bytes",
    ),
    "only a byte order mark": ("\r\n".encode("utf-16"), "has no rows"),
    "absurd nesting": (GOOD + b"[" * 100_000, "line 2: is nested"),
    "deep meta": (GOOD[:-2] + b', "a": ' + b"[" * 80 + b"]" * 80 + b"}", "line 1: is nested"),
    "long reply": (GOOD.replace(b"No.", b"a" * (limits.REPLY_CHARS + 1)), "line 1: the reply has 100,001 characters"),
    "long line": (GOOD + GOOD.replace(b"No.", b"a" * limits.LINE_CHARS), "line 2: is longer than the limit"),
    "empty history": (b'{"history": " ", "reply": "No."}', "the history is empty"),
    "cut array": (b"[\n" + GOOD.strip() + b",\n" + GOOD[:20], "line 3: is not valid JSON"),
    "cut gzip": (gzip.compress(GOOD * 50)[:-12], "cut off"),
    "unclosed quote": (b'history,reply\nStudent: 5,"No\nStudent: 6,No\n', "line 2: a quote is unclosed"),
    "unquoted comma": (b"history,reply\nStudent: 5,No, try again\n", "line 2: has 3 cells"),
    "ambiguous columns": (b"history,response,tutor_reply\nStudent: 5,a,b\n", "--column reply=NAME"),
    "scattered turns": (
        b"session,speaker,text\na,Student,5\na,Tutor,No\nb,Student,6\nb,Tutor,No\na,Student,7\n",
        "line 6",
    ),
    "fake workbook": (b"PK\x03\x04 nothing", "not a readable workbook"),
    "fake parquet": (b"PAR1 nothing", "not a readable Parquet"),
}


@pytest.fixture(scope="module")
def earlier():
    return succeed("grade", SAMPLES / "clean.jsonl", "-o", "-").stdout


@pytest.mark.parametrize("case", CASES)
def test_bad_input_is_named_and_the_output_is_kept(tmp_path, case, earlier):
    content, expected = CASES[case]
    (tmp_path / "in.txt").write_bytes(content)
    (tmp_path / "out.jsonl").write_text(earlier)
    message = refuse("grade", tmp_path / "in.txt", "-o", tmp_path / "out.jsonl")
    assert "in.txt" in message
    assert expected in message
    assert message.count("\n") == 1
    assert (tmp_path / "out.jsonl").read_text() == earlier
    assert len(list(tmp_path.iterdir())) == 2


def test_skipping_counts_and_names_the_row():
    path = SAMPLES / "bad-cut-off-line.jsonl"
    assert "line 2" in refuse("grade", path)
    done = cli("grade", path, "--skip-bad-rows", "-o", "-")
    assert (done.exit_code, len(done.stdout.splitlines())) == (0, 2)
    assert "line 2" in done.stderr
    assert "skipped 1 bad row" in done.stderr


def test_a_missing_column_names_the_others_and_the_flag():
    message = refuse("grade", SAMPLES / "bad-no-reply-column.csv", "--skip-bad-rows")
    assert all(part in message for part in ("'reply'", "history, notes", "--column reply="))


def test_a_column_that_finds_nothing_is_an_error():
    assert "finds nothing" in refuse("grade", SAMPLES / "clean.jsonl", "--column", "reply=replay")
    assert "unknown field" in refuse("grade", SAMPLES / "clean.jsonl", "--column", "answer=reply")


def test_a_compression_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100_000)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(GOOD + (b" " * 9999 + b"\n") * 500))
    assert "expands to over" in refuse("grade", tmp_path / "bomb.gz")


def test_the_input_is_never_the_output(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"history": HISTORY, "reply": "No."}])
    assert "also an input" in refuse("grade", path, "-o", path)
    assert "unknown extension" in refuse("grade", path, "-o", tmp_path / "a.txt")
