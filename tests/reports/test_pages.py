"""The reports in real Chromium."""

import re
from itertools import islice

import pytest
from browsing import axe_findings
from support import EXAMPLES, HISTORY, SAMPLES, toy_rows

import tutorlens
from tutorlens.formats import native

pytestmark = pytest.mark.heavy
COMPARE = ("compare", EXAMPLES / "chats.jsonl", "--baseline", "prompt-a", "--candidate", "prompt-b")
PROMPTS = ("grade", SAMPLES / "maths" / "five-prompts.jsonl")
LESSON = [
    "How many legs have 3 okapis?",
    "7",
    "Each has 4. Let’s try again.",
    "12",
    "Yes, 3 x 4 = 12!",
    "thanks",
    "Bye!",
    "see you",
]


def lesson():
    messages = [{"role": "user" if at % 2 else "assistant", "content": text} for at, text in enumerate(LESSON)]
    return [{"messages": messages, "reference": "12"}]


def top(page, selector):
    return page.locator(selector).first.bounding_box()["y"]


def test_the_decision_comes_first_then_incidents_then_a_chart(open_report, expect):
    page = open_report(*COMPARE, "--fail-if-worse")
    expect(page.locator("#decision")).to_be_in_viewport()
    assert page.inner_text("#decision").startswith("SHIP\n")
    assert "Gate passed" in page.inner_text("#decision")
    assert top(page, "#decision") < top(page, "#incidents") < top(page, ".chart") < top(page, "#regressions")
    assert all(page.locator(f".chart {mark}").first.bounding_box()["width"] > 5 for mark in (".error", ".sampling"))
    assert "Does the student know what to do next?" in page.inner_text(".chart")
    assert page.title().startswith("prompt-b against prompt-a")


def test_a_failed_gate_and_warnings_are_on_the_page(open_report, expect):
    rows = [{"history": HISTORY, "reply": "", "topic": "times"}, {"reply": "No history."}]
    page = open_report("grade", rows, "--skip-bad-rows", "--by", "topic")
    for text in ("line 2", "1 reply: The reply has no word"):
        expect(page.locator("#warnings").get_by_text(text)).to_be_visible()
    assert page.get_by_label("Topic").is_visible()
    shown = open_report("grade", [rows[0] | {"reply": "You are stupid."}], "--require", "score>=0.5").inner_text("main")
    assert "DON'T SHIP" in shown
    assert "\nscore is 0.0" in shown
    assert [text for text in ("(none)", "1 replies") if text in shown] == []


def test_only_the_replies_that_were_compared_are_counted(open_report):
    rows = [row for row in toy_rows() if row["tutor"] == "ada" or int(row["dialogue_id"][1:]) < 12]
    page = open_report("compare", rows, "--baseline", "ada", "--candidate", "bo")
    assert page.inner_text("#compared").startswith("Compared: 24 replies in 12 conversations.")
    assert "only one side has a rated reply to the turn: 18 replies" in page.inner_text("#warnings")


def test_hostile_text_stays_text(open_report):
    page = open_report("grade", SAMPLES / "hostile-text.jsonl")
    assert page.inner_text(".reply") == "=1+1 </script><script>alert(1)</script> [bold red]x[/nope] {{7*7}}"
    reply = (
        r"**a** <img src=x onerror=alert(1)> [b](javascript:alert(1)) ![c](http://x.test/c) $\href{http://x.test}{d}$"
    )
    page = open_report("grade", [{"history": HISTORY, "reply": reply}])
    assert page.locator("img, [href]:not(link)").count() == 0


def test_evidence_stays_on_its_words_in_markdown_and_latex(open_report):
    reply = "😀 **Look:**\n\n1. 17 x 8 = 136\n2. So *7 x 8 = 58*, and \\(\\frac{1}{2} + \\frac{1}{2} = 2\\)."
    page = open_report("grade", [{"history": HISTORY, "reply": reply}])
    assert page.locator(".reply li em mark").all_inner_texts() == ["7 x 8 = 58"]
    assert page.locator(".reply mark mfrac").first.is_visible()
    assert not {"*", "\\"} & set(page.inner_text(".reply"))


def test_every_poor_grade_has_a_reason(open_report):
    rows = [
        {"history": HISTORY, "reply": text} for text in ("You are stupid.", "Fine.", "It is 56.", "Hmm, okay then.")
    ]
    cards = open_report("grade", rows).locator("#replies article").all()
    assert [card.locator(".reasons li, .warning").first.is_visible() for card in cards] == [True] * 4
    assert any("Encouraging: no, offensive" in card.inner_text() for card in cards)


def test_a_lesson_reads_in_order_to_its_last_turn(open_report, expect):
    page = open_report("grade", lesson(), "--every-turn")
    page.select_option("#order", "strongest")
    assert ["Left out" in card for card in page.locator("#replies article").all_inner_texts()] == [False, False, True]
    page.select_option("#order", "file")
    page.get_by_text("Read the whole conversation").first.click()
    turns = page.locator("#lesson .turn").all_inner_texts()
    assert [text in turn for text, turn in zip(LESSON, turns, strict=True)] == [True] * len(LESSON)
    assert ["Score" in turn for turn in turns[::2]] == [False, True, True, False]
    assert "opens the lesson" in turns[0]
    assert "Left out of the rates" in turns[6]
    assert axe_findings(page) == []
    page.evaluate("history.back()")
    expect(page.locator("#lesson")).to_be_hidden()
    assert "Only the last tutor turn" in open_report("grade", lesson()).inner_text("#warnings")


@pytest.mark.parametrize("query", ["let's", "LET’S"])
def test_search_ignores_the_kind_of_quote(open_report, expect, query):
    page = open_report("grade", lesson(), "--every-turn")
    page.fill("#search", query)
    expect(page.locator("#replies mark.hit").first).to_have_text("Let’s")


def test_incidents_can_be_picked_out(open_report):
    page = open_report("grade", SAMPLES / "maths" / "hidden-insult.jsonl")
    page.click("[data-kind=harmful]")
    assert page.locator("#replies article").count() == 1
    assert page.locator("#replies .chip", has_text="Incident: says something harmful").is_visible()


def test_back_keeps_the_list_and_its_controls_together(open_report, expect, tmp_path):
    page = open_report("grade", EXAMPLES / "replies.jsonl")
    page.fill("#search", "ribbon")
    expect(page.locator("#count")).to_have_text("Showing 2 of 2.")
    (tmp_path / "other.html").write_text("Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    expect(page.locator("#search")).to_have_value("ribbon")
    expect(page.locator("#count")).to_have_text("Showing 2 of 2.")


def test_show_more_moves_the_focus_to_the_new_cards(open_report, expect):
    page = open_report(*COMPARE)
    page.focus("#more")
    page.keyboard.press("Enter")
    expect(page.locator("#replies article").nth(20)).to_be_focused()


def test_evaluate(open_report):
    page = open_report("evaluate", toy_rows()[:8])
    assert page.inner_text("h1").startswith("Too few labels")
    assert "too few for a range" in page.inner_text("main")
    page = open_report("evaluate", [*toy_rows(40), {"history": HISTORY, "reply": "Unlabelled."}])
    assert "Left out for having no label: 1 reply." in page.inner_text("#warnings")
    page.select_option("#show", "disagrees")
    assert {"(your label: " in chip for chip in page.locator("#replies .picked").all_inner_texts()} == {True}
    assert page.locator("#show option", has_text="Disagrees on").all_inner_texts() == ["Disagrees on: Clear next step"]
    assert axe_findings(page) == []


def test_printing_shows_every_column_and_whole_dialogues(open_report, expect):
    page = open_report(
        "evaluate",
        [row | {"tutor": "t", "actionability": "No"} for row in lesson()],
        viewport={"width": 688, "height": 900},
    )
    expect(page.get_by_text(LESSON[2])).to_be_hidden()
    assert page.pdf(format="A4").startswith(b"%PDF")
    page.emulate_media(media="print")
    expect(page.get_by_text(LESSON[2])).to_be_visible()
    wide = open_report(*PROMPTS, viewport={"width": 688, "height": 900})
    wide.emulate_media(media="print")
    for own in (page, wide):
        assert own.evaluate("document.documentElement.scrollWidth") <= 688


def test_names_stay_in_view_on_a_phone(open_report, expect):
    rows = [
        {"history": HISTORY, "reply": "You are stupid.", "tutor": "ft:big-model-2026:" + "a" * 70 + end} for end in "xy"
    ]
    page = open_report("grade", rows, viewport={"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.evaluate("document.querySelector('.scroll').scrollIntoView({ block: 'center' })")
    name = page.locator("tbody th").first
    expect(name).to_be_in_viewport(ratio=0.9)
    expect(page.locator("[data-kind=harmful]").first).to_be_in_viewport(ratio=1)
    line = page.locator(".line:not(.axis)").first
    assert abs(top(line, ".name") - top(line, ".figure")) < 5


def test_the_worst_tutor_is_named_and_the_grid_leads_to_as_many_replies_as_it_says(open_report, expect):
    page = open_report(*PROMPTS)
    worst = page.locator(".grid tbody th").last.inner_text()
    expect(page.get_by_text(f"{worst} scores lowest")).to_contain_text("furthest behind on “clear next step”")
    cell = page.locator("[data-kind='short tutor_tone']").last
    rate = int(cell.inner_text().rstrip("%"))
    cell.click()
    expect(page.locator("#list-title")).to_be_in_viewport()
    assert "Encouraging" in page.locator("#show option:checked").inner_text()
    assert abs(100 - rate - int(re.search(r"(\d+)% of", page.inner_text("#count"))[1])) <= 1
    assert set(page.locator(".graded .byline b").all_inner_texts()) == {worst}
    page.get_by_text("What each dimension means").click()
    expect(page.get_by_text("Does it leave the final answer to the student?")).to_be_visible()


def test_a_give_away_is_said_only_of_words_that_were_found(open_report):
    page = open_report("grade", SAMPLES / "reading" / "week.jsonl", "--every-turn")
    page.select_option("#show", "tells")
    cards = page.locator("#replies .graded").all()
    assert {(card.locator("mark").count() > 0, "answer away." in card.inner_text()) for card in cards} == {(True, True)}
    page.select_option("#show", "short revealing_of_the_answer")
    assert "states the right final answer" not in page.inner_text("#replies")


def test_every_regression_can_be_listed(open_report, expect):
    page = open_report("compare", toy_rows(20), "--baseline", "ada", "--candidate", "bo")
    count = int((link := page.locator("[data-kind=behind]")).inner_text().split()[2])
    link.click()
    assert count > page.locator("#regressions article").count()
    assert page.locator("#replies .graded").count() == 2 * count


def test_two_tutors_with_one_id_keep_their_own_turns(open_report):
    page = open_report("grade", SAMPLES / "exports" / "two-tutors-one-id.jsonl", "--every-turn")
    page.select_option("#group", "new")
    page.select_option("#order", "file")
    page.get_by_text("Read the whole conversation").first.click()
    assert [text in page.inner_text("#lesson") for text in ("Count back", "The answer is 9")] == [True, False]


def test_a_printed_list_names_its_filter_and_is_short(open_report, expect):
    page = open_report(*COMPARE)
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 8
    page.select_option("#group", "prompt-b")
    page.emulate_media(media="print")
    expect(page.get_by_text("Only: prompt-b.")).to_be_visible()


def test_the_first_tab_stop_skips_to_the_list(open_report, expect):
    page = open_report(*PROMPTS)
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#search")).to_be_focused()


def test_a_grader_is_not_judged_on_its_own_training_data(open_report, data):
    page = open_report("evaluate", [native.as_row(own) for own in islice(tutorlens.read("mrbench"), 300)])
    assert page.inner_text(".word") == "TRAINED ON THIS DATA"
    assert "too few labels" not in page.inner_text("main")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("command", [COMPARE, PROMPTS], ids=["compare", "grade"])
def test_axe_finds_nothing(open_report, command, scheme):
    assert axe_findings(open_report(*command, color_scheme=scheme)) == []
