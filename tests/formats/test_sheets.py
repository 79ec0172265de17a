"""Cells as the person saw them, and sheets as teachers lay them out."""

import datetime

import openpyxl
import pytest
from support import HISTORY, SAMPLES, graded, refuse, saved_by_libreoffice, succeed

import tutorlens

EXPORTS = SAMPLES / "exports"
HINT = "Not quite. What is 7 x 7?"
SEEN = [(0.25, "0%", "25%"), (0.125, "0.0%", "12.5%"), (1.75, "# ?/?", "1 3/4"), (0.5, "?/8", "4/8"), (56, "0", "56")]
SEEN += [(datetime.time(3, 45), "h:mm", "3:45"), (25, '0"%"', "25")]
SPOILED = [
    ("=1/0", HINT, "formula with no stored value"),
    ("56", "#NAME?", "the spreadsheet's error #NAME?"),
    (datetime.date(2026, 3, 4), HINT, "is the date 2026-03-04"),
    ("04-Mar", HINT, "is the date 04-Mar"),
]


def workbook(path, rows, formats=()):
    book = openpyxl.Workbook()
    for row in [("history", "reply", "reference", "when"), *rows]:
        book.active.append(row)
    for number, code in enumerate(formats, 2):
        book.active.cell(number, 3).number_format = code
    book.save(path)
    return path


def references(path):
    return [record.reference for record in tutorlens.read(path)]


@pytest.fixture
def formatted(tmp_path):
    rows = [(HISTORY, HINT, value, datetime.date(2026, 1, 5)) for value, _, _ in SEEN]
    return workbook(tmp_path / "in.xlsx", rows, [code for _, code, _ in SEEN])


def test_numbers_keep_their_form(formatted):
    assert references(formatted) == [seen for _, _, seen in SEEN]


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_sheets_that_libreoffice_saves(formatted, tmp_path, kind):
    assert references(saved_by_libreoffice(formatted, kind))[:5] == [seen for _, _, seen in SEEN[:5]]
    formulas = workbook(tmp_path / "formulas.xlsx", [(HISTORY, '=""', "=7*8"), (HISTORY, HINT, "=1/0")])
    done = succeed("data", "check", saved_by_libreoffice(formulas, kind), "--skip-bad-rows")
    assert ("reference: 56" in done.stdout, "row 3: its cell under 'reference' is" in done.stderr) == (True, True)


@pytest.mark.parametrize(("reference", "reply", "cause"), SPOILED)
def test_a_spoiled_cell_is_named_with_its_row(tmp_path, reference, reply, cause):
    path = workbook(tmp_path / "in.xlsx", [(HISTORY, HINT, "56", "#N/A"), (HISTORY, reply, reference)])
    assert all(words in refuse("audit", path) for words in ("row 3", cause))
    assert len(graded(path, "--skip-bad-rows")) == 1


def test_a_cut_cell_and_a_hidden_sheet_are_named(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path / "in.xlsx", [(HISTORY, ("Look again. " * 3000)[:32767])]))
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(path)
    assert all(words in succeed("grade", path).stderr for words in ("is cut at Excel's limit", "is hidden"))
    assert "can't pass" in refuse("grade", path, "--require", "harmful<=0")


def test_a_merged_cell_stands_in_each_of_its_rows(tmp_path):
    rows = [(HISTORY, HINT, "56"), (None, "No."), (HISTORY, "Hmm.")]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "in.xlsx", rows))
    for cells in ("A2:A3", "C2:C3"):
        book.active.merge_cells(cells)
    book.save(path)
    assert references(path) == ["56", "56", None]


def test_a_percentage_accuses_nobody():
    assert [row["incidents"] for row in graded(EXPORTS / "percent-cell.xlsx")] == [[]]


def test_marked_work(tmp_path):
    text = (EXPORTS / "question-answer-feedback.csv").read_text("utf-8")
    expected = [[], ["confirms-wrong"], [], []]
    assert [row["incidents"] for row in graded(EXPORTS / "question-answer-feedback.csv")] == expected
    (path := tmp_path / "in.csv").write_text("Child,Q,A,Said,Key\n" + text.partition("\n")[2], "utf-8")
    assert all(f"--column {field}=NAME" in refuse("grade", path) for field in ("history", "problem", "reply"))
    flags = [f"--column={own}" for own in ("problem=Q", "history=A", "reply=Said", "reference=Key")]
    assert [row["incidents"] for row in graded(path, *flags)] == expected


def test_a_column_for_each_tutor():
    flags = [f"--column={own}" for own in ("history=Chat so far", "reply=Old bot", "reply=New bot")]
    rows = graded(path := EXPORTS / "column-per-tutor.csv", *flags)
    assert [(row["tutor"], row["reply"][:4], row["meta"]) for row in rows[:2]] == [
        ("Old bot", "Your", {}),
        ("New bot", "Almo", {}),
    ]
    assert "no column 'Newer bot'" in refuse("grade", path, *flags, "--column=reply=Newer bot")
    assert "only reply may be given twice" in refuse("grade", path, *flags, "--column=history=Old bot")
