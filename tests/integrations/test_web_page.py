"""The server's page in real Chromium."""

import pytest
from browsing import axe_findings, is_drawn, watch
from support import EXAMPLES, HISTORY, SAMPLES, graded, serving

pytestmark = pytest.mark.heavy
INPUTS = SAMPLES / "inputs"
EXPORTS = SAMPLES / "exports"


@pytest.fixture(scope="module")
def url():
    with serving() as (_, address):
        yield address


@pytest.fixture
def page(browser, url, expect):
    page = browser.new_page()
    faults = watch(page, "http://127.0.0.1")
    page.goto(url)
    expect(page.locator("#verdict")).to_have_text("Reply A scores higher.")
    yield page
    page.context.close()
    assert not faults


def report(page):
    return page.frame_locator("#report")


def test_grades_as_you_type(page, expect):
    expect(page.get_by_text("Single grades are often wrong")).to_be_visible()
    page.fill("#reply-a", "<img src=x> Lovely, 6 + 12 = 19!")
    expect(page.locator("#grades .reply mark").first).to_have_text("6 + 12 = 19")
    assert page.locator("#grades img").count() == 0
    assert axe_findings(page) == []


def test_back_grades_the_text_that_is_shown(page, url, expect):
    page.fill("#reply-b", "Count the pencils in one box.")
    page.goto(f"{url}/healthz")
    page.go_back()
    expect(page.locator("#reply-b")).to_have_value("Count the pencils in one box.")
    expect(page.locator("#grades .reply").nth(1)).to_have_text("Count the pencils in one box.")


def test_a_pasted_chat_asks_for_the_tutor_and_drops_the_example_s_answer(page, expect):
    page.fill("#history", (INPUTS / "pasted-chat.txt").read_text())
    expect(page.locator("#reference")).to_have_value("")
    page.get_by_label("Ms Lee", exact=True).check()
    expect(page.locator("#grades .speaker")).to_have_text(["Tutor", "Student", "Tutor"])
    page.get_by_text("Grade that turn as reply A").click()
    expect(page.locator("#grades .reply")).to_have_text(["Does each box hold 12? What would two boxes hold?"])


def test_a_hung_request_is_marked_and_then_given_up(page, expect):
    page.route("**/page/try", lambda route: None)
    page.fill("#reply-a", "Hmm.")
    expect(page.locator("#verdict")).to_have_text("Grading…")
    assert "blur" in page.evaluate("getComputedStyle(document.getElementById('grades')).filter")
    expect(page.locator("#trouble")).to_contain_text("did not answer in time", timeout=40_000)
    expect(page.locator("#grades")).to_be_hidden()


def test_a_proxy_s_502_can_be_tried_again(page, expect):
    page.route("**/page/try", lambda route: route.fulfill(status=502, body="<html>Bad gateway</html>"), times=1)
    page.fill("#reply-a", "Hmm.")
    expect(page.locator("#trouble")).to_contain_text("could not answer (502)")
    page.get_by_text("Try again").click()
    expect(page.locator("#grades .reply").first).to_have_text("Hmm.")


def test_a_stopped_server(page, expect):
    with serving() as (_, other):
        page.goto(other)
    page.set_input_files("#file", SAMPLES / "table.csv")
    expect(page.locator("#file-trouble")).to_contain_text("table.csv can't be graded. The server can't be reached.")


def test_one_file_is_dropped_and_then_another(page, expect):
    drop = "([text, name]) => { const data = new DataTransfer(); data.items.add(new File([text], name)); return data; }"
    for name in ("clean.jsonl", "table.csv"):
        transfer = page.evaluate_handle(drop, [(SAMPLES / name).read_text("utf-8"), name])
        page.dispatch_event("#drop", "drop", {"dataTransfer": transfer})
        expect(report(page).locator(".kicker")).to_contain_text(name)
        page.locator("#report").scroll_into_view_if_needed()
        assert is_drawn(report(page).locator("h1"))
    with page.expect_download() as download:
        page.click("#download-results")
    assert str(graded(SAMPLES / "table.csv")[0]["score"]) in download.value.path().read_text("utf-8")
    with page.expect_popup() as popup:
        page.click("#open-report")
    expect(popup.value.locator("#count")).to_have_text("Showing 2 of 2.")
    assert axe_findings(page) == []


def test_a_mended_file_is_read_again(page, expect, tmp_path):
    (path := tmp_path / "log.csv").write_text(f'history,reply\n"{HISTORY}",Well, no.\n')
    page.set_input_files("#file", path)
    expect(page.locator("#file-trouble")).to_contain_text("log.csv, line 2")
    assert page.input_value("#file") == ""
    path.write_text(f'history,reply\n"{HISTORY}","Well, no."\n')
    page.set_input_files("#file", path)
    expect(report(page).locator(".reply")).to_have_text("Well, no.")


def test_columns_are_picked(page, expect):
    page.set_input_files("#file", INPUTS / "other-column-names.csv")
    for control, column in (("Dialogue so far", "Conversation so far"), ("Tutor's reply", "Bot answer")):
        expect(page.locator("#file-trouble")).to_contain_text(f"Choose the column under “{control}”")
        page.get_by_label(control).select_option(column)
    expect(page.locator("#reading")).to_contain_text("4 replies in 2 dialogues")
    page.get_by_label("Tutor's name").select_option("Variant")
    page.locator("#which").get_by_text("v1").click()
    expect(report(page).locator("h1")).to_contain_text("v2")
    expect(page.locator("#baseline")).to_have_value("v1")


def test_a_transcript_says_which_turns_were_graded(page, expect):
    page.set_input_files("#file", INPUTS / "one-lesson.csv")
    expect(report(page).locator("h1")).to_contain_text("1 lesson")
    page.select_option("#turns", "last")
    expect(report(page).locator("#warnings")).to_contain_text("Only the last tutor turn")
    assert "--" not in report(page).locator("main").inner_text()
    page.select_option("#turns", "every")
    expect(report(page).locator("#count")).to_have_text("Showing 2 of 2.")


def test_a_named_tutor_is_ticked(page, expect):
    page.set_input_files("#file", INPUTS / "pasted-chat.txt")
    page.get_by_label("Ms Lee", exact=True).check()
    expect(report(page).locator(".reply")).to_contain_text("Does each box")


def test_a_few_dialogues_give_no_winner_and_two_files_are_compared(page, expect, tmp_path):
    lines = (EXAMPLES / "chats.jsonl").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "few.jsonl").write_text("".join(lines[:16]), encoding="utf-8")
    page.set_input_files("#file", tmp_path / "few.jsonl")
    page.locator("#which").get_by_text("prompt-a").click()
    expect(report(page).locator(".word")).to_have_text("Can't tell")
    for name in ("old.csv", "new.csv"):
        (tmp_path / name).write_text(f'history,reply\n"{HISTORY}",No.\n')
    page.set_input_files("#file", [tmp_path / "old.csv", tmp_path / "new.csv"])
    expect(page.locator("#which")).to_contain_text("which is the baseline")
    page.locator("#which").get_by_text("new.csv").click()
    expect(report(page).locator("#changes")).to_have_text("What changed from new.csv to old.csv")
    page.click("#swap")
    expect(report(page).locator("#changes")).to_have_text("What changed from old.csv to new.csv")


def test_a_log_of_lessons_is_audited_and_its_reviews_outlast_a_change(page, expect):
    page.set_input_files("#file", EXAMPLES / "lessons.jsonl")
    expect(report(page).locator("#distress")).to_contain_text("1 lesson")
    report(page).locator("#lessons .link").nth(1).click()
    page.keyboard.press("d")
    expect(report(page).locator("#lesson .save")).to_have_text("Save 1 review")
    page.locator("#which").get_by_text("prompt-a").click()
    expect(report(page).locator("#changes")).to_be_visible()
    with page.expect_download() as download:
        report(page).locator(".save").first.click()
    assert download.value.path().read_text().endswith(",dismissed\n")


def test_another_file_of_the_same_name_is_asked_about_again(page, expect, tmp_path):
    for tutor, pupil in (("Ali", "Bo"), ("Bo", "Ali")):
        (path := tmp_path / "chat.txt").write_text(f"{tutor}: What is 7 x 8?\n{pupil}: 54\n{tutor}: Not quite.\n")
        page.set_input_files("#file", path)
        expect(page.locator("#file-trouble")).to_contain_text("Tick the tutor")
        expect(page.locator("#file-speakers input:not(:checked)")).to_have_count(2)
        page.get_by_label(tutor, exact=True).check()
        expect(report(page).locator(".reply")).to_have_text("Not quite.")


def test_a_refusal_names_only_a_control_that_is_there(page, expect, tmp_path):
    page.set_input_files("#file", EXPORTS / "student-first.csv")
    expect(page.locator("#file-speakers label")).to_have_text([" Sam", " Ms Lee"])
    (path := tmp_path / "chat.txt").write_text("Tutor: What is 7 x 8?\nStudent: 54\n")
    page.set_input_files("#file", path)
    expect(report(page).locator("h1")).to_contain_text("1 lesson")
    page.select_option("#turns", "last")
    expect(page.locator("#file-trouble")).to_contain_text("Who is the tutor?")
    expect(page.locator("#file-speakers")).to_be_visible()


def test_teachers_sheets(page, expect):
    page.set_input_files("#file", EXPORTS / "question-answer-feedback.csv")
    expect(report(page).locator("#count")).to_have_text("Showing 4 of 4.")
    page.set_input_files("#file", EXPORTS / "column-per-tutor.csv")
    page.get_by_label("Dialogue so far").select_option("Chat so far")
    for name in ("Old bot", "New bot"):
        page.locator("#tutor-columns").get_by_label(name).check()
    expect(page.locator("#which button")).to_have_text(["Old bot", "New bot"])


def test_the_last_turn_of_one_line_moves(page, expect):
    page.fill("#history", "Tutor: What is 7 x 8? Student: 54 Tutor: Not quite.")
    page.get_by_text("Grade that turn as reply A").click()
    expect(page.locator("#history")).to_have_value(HISTORY)
    expect(page.locator("#reply-a")).to_be_focused()
    expect(page.get_by_text("marks a fault")).to_be_visible()


def test_a_judge_grades_on_the_page(llm, page, expect):
    with serving("--model", "judge:mock") as (_, other):
        page.goto(other)
        expect(page.get_by_text("Text goes through this server to")).to_be_visible()
        expect(page.locator("#grades").get_by_text("The judge:")).to_have_count(2)
