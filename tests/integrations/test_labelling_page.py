"""The labelling page in real Chromium."""

import re
from contextlib import contextmanager

import openpyxl
import pytest
from browsing import axe_findings
from support import read_jsonl, saved_by_libreoffice, spawn, succeed, write_jsonl

from tutorlens.core.tasks import CORE

pytestmark = pytest.mark.heavy
WIDE = "$$" + " + ".join(f"{number}x" for number in range(60)) + "$$"
RUBRIC = '[tasks.clarity]\nlabels = [5, 4, 3, 2, 1]\nquestion = "How clear is it?"\n[tasks.coherence]\n'


@pytest.fixture
def source(tmp_path):
    opening = "Tutor: Go on.\nStudent: OK\n" * 40
    rows = [
        {
            "history": f"{opening}Tutor: What is {at} x 8?\nStudent: 3",
            "reply": f"No. {WIDE}",
            "reference": "$\\frac{80}{1}$",
        }
        for at in range(10, 20)
    ]
    return write_jsonl(tmp_path / "in.jsonl", [row | {"student_state": "wrong"} for row in rows])


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "labels.jsonl"


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 390, "height": 700}) as page:
        yield page


@pytest.fixture
def labelling(source, labels):
    @contextmanager
    def run(*flags):
        with spawn("label", source, "-o", labels, *flags, text=True) as process:
            try:
                yield re.search(r"http://\S+", process.stderr.readline())[0]
            finally:
                process.kill()

    return run


def start(page, expect, url, place="Reply 1 of 3"):
    page.goto(url)
    expect(page.locator("#place")).to_have_text(place)


def test_every_change_can_be_taken_back(page, expect, labelling, labels):
    with labelling("--sample", 3) as url:
        start(page, expect, url)
        assert axe_findings(page) == []
        page.keyboard.type("11231" + "22222")
        for key in ("ArrowLeft", "ArrowLeft", "n"):
            page.keyboard.press(key)
        expect(page.locator("#done")).to_have_text("1 of 3 labelled.")
        page.keyboard.press("Backspace")
        expect(page.locator("#done")).to_have_text("2 of 3 labelled.")
        expect(page.locator("#saving")).to_have_text("Saved.")
    first, second, _ = read_jsonl(labels)
    assert [first[task] for task in CORE] == ["Yes", "Yes", "To some extent", "No"]
    assert {second[task] for task in CORE} == {"To some extent"}


@pytest.mark.parametrize("is_closed", [False, True])
def test_no_answer_is_lost_while_the_program_is_stopped(page, expect, labelling, labels, is_closed):
    with labelling("--sample", 3, "--task", "coherence") as url:
        start(page, expect, url)
    page.keyboard.type("123")
    expect(page.get_by_text("not saved")).to_be_in_viewport()
    expect(page.locator("#done")).to_be_in_viewport()
    if is_closed:
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("about:blank")
    with labelling() as again:
        assert again == url
        if is_closed:
            page.goto(url)
        expect(page.locator("#finished")).to_be_in_viewport()
    assert [row["coherence"] for row in read_jsonl(labels)] == ["Yes", "To some extent", "No"]


def test_a_rubric_is_asked_whole_by_its_own_keys_and_on_resuming(page, expect, labelling, labels, source, tmp_path):
    (rubric := tmp_path / "rubric.toml").write_text(RUBRIC)
    with labelling("--sample", 3, "--rubric", rubric) as url:
        start(page, expect, url)
        page.keyboard.type("51")
        expect(page.locator("#saving")).to_have_text("Saved.")
    with labelling() as url:
        start(page, expect, url, "Reply 2 of 3")
        expect(page.locator("legend")).to_have_text(["How clear is it?", re.compile("Does it follow")])
    assert [read_jsonl(labels)[0][task] for task in ("clarity", "coherence")] == ["5", "Yes"]
    assert "questions" not in succeed("grade", source, "--labels", labels, "--rubric", rubric).output


def test_a_double_click_is_one_answer_and_a_skipped_reply_can_be_found(page, expect, labelling):
    with labelling("--sample", 3, "--task", "coherence") as url:
        start(page, expect, url)
        page.locator(".choice").first.dblclick()
        expect(page.locator("#done")).to_have_text("1 of 3 labelled.")
        page.keyboard.press("ArrowRight")
        page.keyboard.type("1")
        page.get_by_text("Go to the first one skipped").click()
        expect(page.locator("#place")).to_have_text("Reply 2 of 3")


def test_a_wide_formula_scrolls_by_keyboard(page, expect, labelling):
    with labelling("--sample", 3) as url:
        start(page, expect, url)
        expect(page.locator("#material mfrac")).to_be_visible()
        page.locator(".reply [tabindex]").press("ArrowRight")
        expect(page.locator(".reply [tabindex]")).not_to_have_js_property("scrollLeft", 0)
        expect(page.locator("#place")).to_have_text("Reply 1 of 3")


def test_libreoffice_makes_no_date_of_a_sheet_s_fraction(tmp_path):
    rows = [{"history": f"Student: 1/2 + 1/3 = 2/{at}", "reply": "3/6", "reference": "5/6"} for at in range(7, 17)]
    source = write_jsonl(tmp_path / "in.jsonl", rows)
    succeed("label", source, "-o", sheet := tmp_path / "sheet.csv")
    # With "detect special numbers", as Excel always does.
    book = openpyxl.load_workbook(saved_by_libreoffice(sheet, "xlsx", "--infilter=CSV:44,34,76,1,,1033,false,true"))
    assert [cell.value for cell in book.active[2][1:3]] == ["Answer: 5/6", "'3/6"]
    for row in book.active.iter_rows(min_row=2):
        row[3].value = "y"
    book.save(filled := tmp_path / "filled.xlsx")
    assert "match no" not in succeed("grade", source, "--labels", saved_by_libreoffice(filled, "csv")).output
