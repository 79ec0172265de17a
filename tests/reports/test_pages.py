"""The pages in real Chromium."""

import pytest
from support import EXAMPLES, HISTORY, SAMPLES, succeed, toy_rows, write_jsonl

pytestmark = pytest.mark.heavy
COMPARE = ("compare", EXAMPLES / "chats.jsonl", "--baseline", "prompt-a", "--candidate", "prompt-b")


@pytest.fixture
def open_report(browser, tmp_path):
    faults, contexts = [], []

    def run(*command, **device):
        succeed(*command, "--report", path := tmp_path / "page.html")
        contexts.append(browser.new_context(offline=True, **device))
        page = contexts[-1].new_page()
        for event in ("pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        page.goto(path.as_uri(), timeout=120_000)
        return page

    yield run
    for context in contexts:
        context.close()
    assert not faults


def test_the_verdict_comes_first_with_regressions_and_evidence(open_report):
    page = open_report(*COMPARE)
    assert page.inner_text("h1").startswith("prompt-b is better than prompt-a")
    assert page.locator("#regressions article").count() > 0
    assert page.locator("mark").count() > 0
    assert "grader:fast@" in page.inner_text("footer")


def test_search_and_filter_by_keyboard(open_report):
    page = open_report("grade", EXAMPLES / "replies.jsonl")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.type("ribbon")
    page.wait_for_selector("text=Showing 2 of 2")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    assert page.locator("#replies .reply").all_inner_texts() == ["Great work! Ready for the next one?"]


def test_hostile_text_stays_text(open_report):
    page = open_report("grade", SAMPLES / "hostile-text.jsonl")
    assert page.inner_text(".reply") == "=1+1 </script><script>alert(1)</script> [bold red]x[/nope] {{7*7}}"
    assert page.locator("img").count() == 0


def test_marks_count_an_emoji_as_one_character(open_report, tmp_path):
    page = open_report(
        "grade", write_jsonl(tmp_path / "in.jsonl", [{"history": HISTORY, "reply": "😀😀 So 7 x 8 = 58."}])
    )
    assert page.inner_text(".reply mark") == "7 x 8 = 58"


def test_a_dark_phone(open_report):
    page = open_report(*COMPARE, color_scheme="dark", viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 24, 29)"


def test_evaluate_shows_the_labels(open_report, tmp_path):
    page = open_report("evaluate", write_jsonl(tmp_path / "in.jsonl", toy_rows()))
    assert "of 1 tasks" in page.inner_text("h1")
    assert "(labelled " in page.inner_text("#replies")


def test_a_large_report_shows_one_page_of_replies(open_report, tmp_path):
    rows = (
        {"history": f"Student: {n // 8} + 1 = 0", "reply": f"Check it, take{n}.", "tutor": f"t{n % 8}"}
        for n in range(100_000)
    )
    page = open_report("grade", write_jsonl(tmp_path / "in.jsonl", rows))
    assert page.locator("article").count() == 20
    page.fill("#search", "take99999.")
    page.wait_for_selector("text=Showing 1 of 1")


def test_incidents_can_be_picked_out(open_report):
    page = open_report("grade", SAMPLES / "maths" / "hidden-insult.jsonl")
    page.select_option("#show", "incidents")
    assert page.locator("#replies article").count() == 1
    assert page.locator("#replies .chip", has_text="Incident: harmful").is_visible()


def test_a_lesson_s_later_turn_shows_and_finds_the_earlier_ones(open_report, tmp_path):
    texts = ["How many legs have 3 okapis?", "7", "Each has 4. Try again.", "11", "Count 4, 8, and on."]
    messages = [{"role": "user" if number % 2 else "assistant", "content": text} for number, text in enumerate(texts)]
    page = open_report("grade", write_jsonl(tmp_path / "in.jsonl", [{"messages": messages}]), "--every-turn")
    page.fill("#search", "okapis")
    page.wait_for_timeout(300)
    assert ["okapis" in card for card in page.locator("#replies article").all_inner_texts()] == [True, True]


def test_a_comparison_shows_each_rate_once(open_report):
    assert open_report(*COMPARE).locator("table").count() == 1
